#include "connectors/kafka/itinerary.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/outage.h"
#include "base/quantity_text.h"

namespace aglet::kafka {
namespace {

// Partitions that began closer together than this were there from the start.
constexpr int64_t kSameMomentMs = 20;
constexpr size_t kMostCutsOfTopic = 8;

void AddPartitions(const std::string& topic, int32_t first, int32_t end, std::vector<Partition>& partitions) {
  for (int32_t number = first; number < end; ++number) partitions.push_back({topic, number});
}

bool IsAnother(const Topic& known, const Topic& found) {
  return known.id.empty() || found.id.empty() ? found.partitions < known.partitions : known.id != found.id;
}

std::string MadeAnew(const std::string& topic) {
  return "the topic " + topic + " has been deleted and made anew, so its stored offsets mean nothing";
}

// The times at which a topic may have grown, in their order: those at which its last partitions began, if others had
// begun before. `first_times` has the time of each partition's first message.
std::set<int64_t> GrowthTimes(std::span<const Partition> partitions, const Offsets& first_times) {
  std::set<int64_t> times;
  int64_t earliest = INT64_MAX;
  for (auto partition = partitions.rbegin(); partition != partitions.rend(); ++partition) {
    const auto time = first_times.find(*partition);
    if (time == first_times.end() || time->second >= earliest) continue;
    if (earliest != INT64_MAX && earliest - time->second > kSameMomentMs) times.insert(earliest);
    earliest = time->second;
  }
  while (times.size() > kMostCutsOfTopic) times.erase(times.begin());
  return times;
}

// Adds a leg for each time at which one of these topics may have grown.
Status AddCuts(Client& client, const Survey& survey, const Offsets& ends, const Patience& patience,
               std::vector<Offsets>& legs) {
  std::vector<Partition> all;
  for (const auto& [name, topic] : survey.topics) {
    if (topic.partitions > 1) AddPartitions(name, 0, topic.partitions, all);
  }
  ARROW_ASSIGN_OR_RAISE(const Client::Found firsts, client.FindOffsets(all, 0, patience));
  for (const auto& [name, topic] : survey.topics) {
    std::vector<Partition> partitions;
    AddPartitions(name, 0, topic.partitions, partitions);
    // Topics do not depend on each other, so they share legs.
    size_t leg = 0;
    for (const int64_t time : GrowthTimes(partitions, firsts.timestamps)) {
      ARROW_ASSIGN_OR_RAISE(Client::Found cut, client.FindOffsets(partitions, time, patience));
      if (leg == legs.size()) legs.emplace_back();
      for (const Partition& partition : partitions) {
        const int64_t end = ends.at(partition);
        legs[leg][partition] = std::min(cut.offsets.try_emplace(partition, end).first->second, end);
      }
      ++leg;
    }
  }
  return Status::OK();
}

class BacklogPlanner {
 public:
  BacklogPlanner(Client& client, const Settings& settings, const Survey& survey)
      : client_(client), settings_(settings), survey_(survey) {
    for (const auto& [name, topic] : survey.topics) AddPartitions(name, 0, topic.partitions, partitions_);
  }

  Result<Itinerary> Plan(const std::optional<Position>& stored) {
    ARROW_ASSIGN_OR_RAISE(earliest_, OffsetsAt(Client::kEarliest));
    ARROW_ASSIGN_OR_RAISE(latest_, OffsetsAt(Client::kLatest));
    Itinerary itinerary;
    ARROW_ASSIGN_OR_RAISE(itinerary.starts, stored ? Resume(*stored) : Start());
    ARROW_ASSIGN_OR_RAISE(Offsets ends, settings_.end ? Locate(*settings_.end, std::nullopt) : latest_);

    Survey unread = survey_;
    std::erase_if(unread.topics, [&](const auto& topic) {
      int with_messages = 0;
      for (Partition it{topic.first}; it.number < topic.second.partitions; ++it.number) {
        with_messages += itinerary.starts.at(it) < ends.at(it) ? 1 : 0;
      }
      return with_messages < 2;
    });
    ARROW_RETURN_NOT_OK(AddCuts(client_, unread, ends, {}, itinerary.legs));
    itinerary.legs.push_back(std::move(ends));
    return itinerary;
  }

 private:
  Result<Offsets> OffsetsAt(int64_t time_ms, bool with_open = false) {
    ARROW_ASSIGN_OR_RAISE(Client::Found found, client_.FindOffsets(partitions_, time_ms, {}, with_open));
    return std::move(found.offsets);
  }

  // `fallback` is for the partitions in which the group has no offset.
  Result<Offsets> Locate(const Mark& mark, std::optional<Mark::Kind> fallback) {
    using enum Mark::Kind;
    Offsets offsets;
    if (mark.kind == kTimestamp) {
      ARROW_ASSIGN_OR_RAISE(offsets, OffsetsAt(mark.timestamp_ms));
      fallback = kLatest;
    } else if (mark.kind == kGroup || (mark.kind == kSpecific && !settings_.group.empty())) {
      ARROW_ASSIGN_OR_RAISE(offsets, client_.GroupOffsets(settings_.group, partitions_));
    }
    if (mark.kind == kEarliest || mark.kind == kLatest) fallback = mark.kind;
    if (mark.kind == kSpecific) fallback = kEarliest;
    for (const auto& [number, offset] : mark.offsets) {
      const Partition partition{settings_.topics[0], number};
      if (!latest_.contains(partition)) return Status::Invalid("there is no ", partition.ToString());
      offsets[partition] = offset;
    }
    for (const Partition& partition : partitions_) {
      if (offsets.contains(partition)) continue;
      if (!fallback) {
        return Status::Invalid("the group ", settings_.group, " has no offset in ", partition.ToString(),
                               &mark == &settings_.start ? "; set 'scan.startup.mode' = 'earliest-offset', or "
                                                           "'properties.auto.offset.reset'"
                                                         : ", at which to end");
      }
      offsets[partition] = (fallback == kEarliest ? earliest_ : latest_).at(partition);
    }
    return offsets;
  }

  // Why the broker cannot go on from there. Empty if it can.
  Result<std::string> FaultOf(const Partition& partition, int64_t offset) {
    if (const int64_t first = earliest_.at(partition); offset < first) {
      return fmt::format("offset {} of {} has expired: it now begins at {}, so up to {} cannot be read", offset,
                         partition.ToString(), first, CountText(first - offset, "message"));
    }
    if (offset <= latest_.at(partition)) return "";
    if (ends_with_open_.empty()) {
      ARROW_ASSIGN_OR_RAISE(ends_with_open_, OffsetsAt(Client::kLatest, /*with_open=*/true));
    }
    const int64_t end = ends_with_open_.at(partition);
    if (offset <= end) return "";
    return fmt::format("offset {} of {} lies past its end, which is {}", offset, partition.ToString(), end);
  }

  Result<Offsets> Start() {
    const bool by_group = settings_.start.kind == Mark::Kind::kGroup;
    std::optional<Mark::Kind> reset = by_group ? settings_.start_without_group_offset : std::nullopt;
    ARROW_ASSIGN_OR_RAISE(Offsets starts, Locate(settings_.start, reset));
    if (settings_.skip_lost) reset = Mark::Kind::kEarliest;
    for (auto& [partition, offset] : starts) {
      ARROW_ASSIGN_OR_RAISE(const std::string fault, FaultOf(partition, offset));
      if (fault.empty()) continue;
      if (!reset) return Status::Invalid("at the start, ", fault, ". ", WayPastLoss());
      offset = (reset == Mark::Kind::kEarliest ? earliest_ : latest_).at(partition);
      Log(LogLevel::kWarning, fmt::format("{}; starting at {}", fault, offset));
    }
    return starts;
  }

  Status Lose(const std::string& fault) const {
    if (!settings_.skip_lost) return Status::Invalid(fault, ". ", WayPastLoss());
    Log(LogLevel::kWarning, fault + "; going on from the earliest message that is left");
    return Status::OK();
  }

  // Partitions and topics that have come since are read from their start.
  Result<Offsets> Resume(const Position& stored) {
    Offsets starts = earliest_;
    for (const auto& [name, topic] : survey_.topics) {
      const auto place = stored.topics.find(name);
      if (place == stored.topics.end()) continue;
      const auto& [id, offsets] = place->second;
      if (IsAnother({id, static_cast<int32_t>(offsets.size())}, topic)) {
        ARROW_RETURN_NOT_OK(Lose(MadeAnew(name)));
        continue;
      }
      // A topic never loses partitions, so this broker has yet to hear of some.
      if (std::ssize(offsets) > topic.partitions) return Outage("the broker does not list all partitions of " + name);
      for (Partition partition{name}; partition.number < std::ssize(offsets); ++partition.number) {
        ARROW_ASSIGN_OR_RAISE(const std::string fault, FaultOf(partition, offsets[partition.number]));
        if (!fault.empty()) ARROW_RETURN_NOT_OK(Lose("the stored " + fault));
        if (fault.empty()) starts[partition] = offsets[partition.number];
      }
    }
    return starts;
  }

  Client& client_;
  const Settings& settings_;
  const Survey& survey_;
  std::vector<Partition> partitions_;
  Offsets earliest_;
  Offsets latest_;
  Offsets ends_with_open_;  // asked for when first needed
};

}  // namespace

Result<Itinerary> PlanBacklog(Client& client, const Settings& settings, const Survey& survey,
                              const std::optional<Position>& stored) {
  return BacklogPlanner(client, settings, survey).Plan(stored);
}

Result<Itinerary> PlanGrowth(Client& client, const Survey& known, const Survey& survey, const Patience& patience) {
  if (survey.cluster != known.cluster) {
    return Status::Invalid("another Kafka cluster, ", survey.cluster, ", now answers at ", client.servers());
  }
  std::vector<Partition> added;
  std::vector<Partition> of_grown;
  Survey grown;
  for (const auto& [name, topic] : survey.topics) {
    const auto before = known.topics.find(name);
    const int32_t known_partitions = before == known.topics.end() ? 0 : before->second.partitions;
    if (known_partitions > 0 && IsAnother(before->second, topic))
      return Status::Invalid(MadeAnew(name), ". ", WayPastLoss());
    if (topic.partitions <= known_partitions) continue;
    AddPartitions(name, known_partitions, topic.partitions, added);
    AddPartitions(name, 0, topic.partitions, of_grown);
    grown.topics[name] = topic;
  }
  Itinerary itinerary;
  ARROW_ASSIGN_OR_RAISE(Client::Found starts, client.FindOffsets(added, Client::kEarliest, patience));
  itinerary.starts = std::move(starts.offsets);
  ARROW_ASSIGN_OR_RAISE(const Client::Found ends, client.FindOffsets(of_grown, Client::kLatest, patience));
  ARROW_RETURN_NOT_OK(AddCuts(client, grown, ends.offsets, patience, itinerary.legs));
  // Likewise if the new partitions are still empty.
  if (!added.empty()) itinerary.legs.push_back(ends.offsets);
  return itinerary;
}

}  // namespace aglet::kafka
