#include "connectors/kafka/position.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.h"

namespace aglet::kafka {
namespace {

constexpr int kVersion = 1;
constexpr std::string_view kNamePrefix = "kafka:";

bool ShareAddress(std::string_view left, std::string_view right) {
  const auto addresses = [](std::string_view list) -> std::vector<std::string_view> {
    return absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty());
  };
  const auto ours = addresses(left);
  return std::ranges::find_first_of(ours, addresses(right)) != ours.end();
}

// Without the cluster. '+' and '/' have meanings in the names of a job's positions.
std::string StemOf(const Settings& settings) {
  const std::string pattern = absl::StrReplaceAll(settings.pattern, {{"+", "%2B"}, {"/", "%2F"}});
  return absl::StrCat(kNamePrefix, absl::StrJoin(settings.topics, ","), pattern, "@");
}

}  // namespace

Result<Position> Position::FromJson(std::string_view text) try {
  const auto json = nlohmann::json::parse(text);
  if (json.at("version") != kVersion) return Status::NotImplemented("the stored Kafka position needs a newer Aglet");
  Position position{json.at("cluster"), json.at("servers")};
  for (const auto& [name, topic] : json.at("topics").items()) {
    const TopicPlace& place = position.topics[name] = {topic.at("id"), topic.at("offsets")};
    if (std::ranges::any_of(place.offsets, [](int64_t offset) { return offset < 0; })) {
      return Status::IOError("the stored Kafka position is damaged: an offset is negative");
    }
  }
  return position;
} catch (const nlohmann::json::exception& error) {
  return Status::IOError("the stored Kafka position is damaged: ", error.what());
}

std::string Position::ToJson() const {
  nlohmann::json json{
      {"version", kVersion}, {"cluster", cluster}, {"servers", servers}, {"topics", nlohmann::json::object()}};
  for (const auto& [name, place] : topics) json["topics"][name] = {{"id", place.id}, {"offsets", place.offsets}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Result<Resumed> FindPosition(const Positions& stored, const Settings& settings, const Survey& survey,
                             std::string_view servers) {
  const std::string stem = StemOf(settings);
  Resumed resumed{stem + survey.cluster};
  if (const auto own = stored.find(resumed.name); own != stored.end()) {
    ARROW_ASSIGN_OR_RAISE(resumed.position, Position::FromJson(own->second));
    return resumed;
  }
  std::optional<Position> elsewhere;
  for (const auto& [name, text] : stored) {
    if (!name.starts_with(kNamePrefix)) continue;
    ARROW_ASSIGN_OR_RAISE(Position position, Position::FromJson(text));
    const auto is_read = [&](const auto& topic) { return survey.topics.contains(topic.first); };
    if (!name.starts_with(stem) && std::ranges::none_of(position.topics, is_read)) continue;
    if (position.cluster == survey.cluster) {
      if (resumed.position) {
        return Status::Invalid("these topics were read under two positions, ", resumed.name, " and ", name,
                               "; read them with an INSERT each, as before");
      }
      resumed = {name, std::move(position)};
    } else if (!elsewhere || ShareAddress(position.servers, servers)) {
      elsewhere = std::move(position);
    }
  }
  if (resumed.position || !elsewhere) return resumed;
  if (ShareAddress(elsewhere->servers, servers)) {
    return Status::Invalid("the stored offsets are those of the Kafka cluster ", elsewhere->cluster, ", but ",
                           survey.cluster, " now answers at ", servers,
                           ". To start anew there by 'scan.startup.mode', forget them with `aglet reset PATH`");
  }
  Log(LogLevel::kWarning, absl::StrCat("the stored offsets are those of the Kafka cluster at ", elsewhere->servers,
                                       "; the one at ", servers, " is another, and is read by 'scan.startup.mode'"));
  return resumed;
}

std::string WayPastLoss() {
  return absl::StrCat("To go on from the earliest message that is left, run the script with '", kSkipLostOption,
                      "' = 'true' on this table");
}

}  // namespace aglet::kafka
