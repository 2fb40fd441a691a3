#include "hudi/write/routing.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_join.h>
#include <arrow/array.h>

#include <algorithm>
#include <utility>
#include "base/shell_word.h"

namespace aglet::hudi {
namespace {

using Id = ChangeSet::Id;

constexpr int32_t kUnnumbered = -1;

// A group takes new keys only while rewriting it is cheap. A larger one is still worth it for new rows that are not
// much smaller.
constexpr int64_t kTailBytes = int64_t{8} << 20;
constexpr int64_t kWorthwhileRewriteFactor = 4;
// With this many small groups in a partition, not adding another matters most.
constexpr size_t kManySmallGroups = 16;
// Roughly what Parquet makes of rows in memory or in a log.
constexpr int64_t kParquetShrinkage = 2;

class Router {
 public:
  Router(const RoutingContext& context, const ChangeSet& changes, std::span<const Destination> destinations)
      : context_(context), table_(context.transaction.table()), changes_(changes), destinations_(destinations) {}

  Result<Routes> Run() {
    routes_.new_groups.resize(destinations_.size());
    if (context_.plan.buckets || !context_.plan.global_index) {
      std::set<std::string> partitions;
      for (const Destination& destination : destinations_) partitions.insert(destination.partition);
      ARROW_RETURN_NOT_OK(context_.groups.List(std::move(partitions)));
    }
    ARROW_RETURN_NOT_OK(context_.plan.buckets ? LocateBuckets() : LocateKeys());
    NumberPartitions();
    ARROW_ASSIGN_OR_RAISE(const auto ordering, OrderingFields(table_.config(), *context_.plan.schema));
    lost_.resize(changes_.size());
    const bool is_ordered = !ordering.empty() && !context_.plan.mirrors;
    if (is_ordered) ARROW_RETURN_NOT_OK(DropLateRemovals());
    ARROW_RETURN_NOT_OK(ChooseTargets());
    if (!ordering.empty() && context_.plan.mirrors) ARROW_RETURN_NOT_OK(CheckNoneIsLost());
    ARROW_RETURN_NOT_OK(context_.index.Move(changes_.hashes(), stored_, target_));

    by_number_.resize(context_.groups.size());
    LogsHistory(table_, *context_.plan.schema) ? CollectHistory(is_ordered) : CollectLatest();
    for (const auto& [number, changes] : routes_.existing) {
      const FileSlice& slice = context_.groups[number].slice;
      ARROW_RETURN_NOT_OK(context_.transaction.CheckChangeable({slice.partition, slice.file_id}));
    }
    return std::move(routes_);
  }

 private:
  Status LocateBuckets() {
    std::vector<GroupNumber> by_destination(destinations_.size(), kNoGroup);
    std::map<Destination, GroupNumber> by_bucket;
    std::set<std::string> seen;
    for (size_t tag = 0; tag < destinations_.size(); ++tag) {
      const std::string& partition = destinations_[tag].partition;
      if (seen.insert(partition).second) {
        ARROW_ASSIGN_OR_RAISE(const auto numbers, context_.groups.InPartition(partition));
        for (const GroupNumber number : numbers) {
          const std::string& file_id = context_.groups[number].slice.file_id;
          const std::optional<int> bucket = BucketOfFileId(file_id);
          if (bucket && bucket < context_.plan.buckets->bucket_count() &&
              by_bucket.emplace(Destination{partition, bucket}, number).second) {
            continue;
          }
          return Status::Invalid("the file group ", table_.storage().Describe(JoinPath(partition, file_id)),
                                 " does not fit a bucket index of ", context_.plan.buckets->bucket_count(), " buckets");
        }
      }
      if (const auto found = by_bucket.find(destinations_[tag]); found != by_bucket.end())
        by_destination[tag] = found->second;
    }
    stored_.resize(changes_.size());
    for (Id id = 0; id < stored_.size(); ++id) stored_[id] = by_destination[changes_.latest(id).tag];
    return Status::OK();
  }

  Status LocateKeys() {
    std::vector<GroupNumber> candidates;
    if (context_.plan.global_index) {
      ARROW_ASSIGN_OR_RAISE(candidates, context_.groups.All());
    } else {
      for (const Destination& destination : destinations_) {
        ARROW_ASSIGN_OR_RAISE(const auto numbers, context_.groups.InPartition(destination.partition));
        candidates.insert(candidates.end(), numbers.begin(), numbers.end());
      }
    }
    return context_.index.Locate(context_.transaction, changes_, candidates, context_.more_to_come).Value(&stored_);
  }

  void NumberPartitions() {
    for (const Destination& destination : destinations_) tag_partitions_.push_back(NumberOf(destination.partition));
    group_partitions_.resize(context_.groups.size(), kUnnumbered);
  }

  int32_t NumberOf(const std::string& partition) {
    return partition_numbers_.try_emplace(partition, partition_numbers_.size()).first->second;
  }

  bool Fits(const ChangeSet::Version& version, GroupNumber number) {
    if (number == kNoGroup) return false;
    int32_t& partition = group_partitions_[number];
    if (partition == kUnnumbered) partition = NumberOf(context_.groups[number].slice.partition);
    return partition == tag_partitions_[version.tag];
  }

  // Whether the change takes its key out of the group that holds it.
  bool Removes(Id id) {
    const ChangeSet::Version& latest = changes_.latest(id);
    return stored_[id] != kNoGroup && (IsRetraction(latest.kind) || !Fits(latest, stored_[id]));
  }

  static std::vector<GroupNumber> Distinct(std::vector<GroupNumber> numbers) {
    const std::set<GroupNumber> distinct(numbers.begin(), numbers.end());
    numbers.assign(distinct.begin(), distinct.lower_bound(kNoGroup));
    return numbers;
  }

  // Other changes meet the stored row when they are merged. A delete or a move must meet it now.
  Status DropLateRemovals() {
    std::vector<GroupNumber> sources;
    for (Id id = 0; id < stored_.size(); ++id) {
      if (Removes(id)) sources.push_back(stored_[id]);
    }
    if (sources.empty()) return Status::OK();
    // Removes has met every group by now, so several threads may call it.
    return context_.index
        .FindLosers(context_.transaction, changes_, Distinct(std::move(sources)), false,
                    [&](Id id, GroupNumber number) { return stored_[id] == number && Removes(id); })
        .Value(&lost_);
  }

  Status CheckNoneIsLost() {
    const bool logs_deletes = LogsHistory(table_, *context_.plan.schema);
    std::vector<GroupNumber> numbers = target_;
    if (logs_deletes) numbers.insert(numbers.end(), stored_.begin(), stored_.end());
    ARROW_ASSIGN_OR_RAISE(const auto lost,
                          context_.index.FindLosers(context_.transaction, changes_, Distinct(std::move(numbers)),
                                                    table_.merge_on_read(), [&](Id id, GroupNumber number) {
                                                      return target_[id] == number ||
                                                             (logs_deletes && stored_[id] == number);
                                                    }));
    const auto first = std::ranges::find(lost, 1);
    if (first == lost.end()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto row, changes_.Gather({&changes_.latest(first - lost.begin()).row, 1}));
    return LostChangeError(table_, context_.plan, *row);
  }

  Status ChooseTargets() {
    target_ = stored_;
    deletes_from_.resize(context_.groups.size());
    std::vector<std::vector<Id>> new_keys(destinations_.size());
    for (Id id = 0; id < stored_.size(); ++id) {
      if (lost_[id] != 0 || (stored_[id] != kNoGroup && !Removes(id))) continue;
      target_[id] = kNoGroup;
      if (stored_[id] != kNoGroup) deletes_from_[stored_[id]] = true;
      const ChangeSet::Version& latest = changes_.latest(id);
      if (!IsRetraction(latest.kind)) new_keys[latest.tag].push_back(id);
      // A delete that finds nothing relies on that just as a new key does.
      if (stored_[id] == kNoGroup && IsRetraction(latest.kind)) {
        routes_.partitions_with_new_keys.insert(destinations_[latest.tag].partition);
      }
    }
    for (size_t tag = 0; tag < new_keys.size(); ++tag) {
      if (new_keys[tag].empty()) continue;
      routes_.partitions_with_new_keys.insert(destinations_[tag].partition);
      ARROW_RETURN_NOT_OK(ReturnDeletedKeys(destinations_[tag], new_keys[tag]));
      if (new_keys[tag].empty()) continue;
      ARROW_ASSIGN_OR_RAISE(const GroupNumber tail,
                            FindTail(destinations_[tag], new_keys[tag].size() * changes_.bytes_per_row()));
      if (tail != kNoGroup) routes_.existing[tail].inserts += new_keys[tag].size();
      if (tail == kNoGroup) routes_.new_groups[tag].reserve(new_keys[tag].size());
      for (const Id id : new_keys[tag]) {
        target_[id] = tail;
        if (tail == kNoGroup) routes_.new_groups[tag].push_back(changes_.latest(id).row);
      }
    }
    return Status::OK();
  }

  // A key that a log has deleted goes back to that group, and out of `ids`. Java's indexes still find it in the base
  // file there, and would revive it beside a copy elsewhere.
  Status ReturnDeletedKeys(const Destination& destination, std::vector<Id>& ids) {
    if (destination.bucket || !table_.merge_on_read()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool any, context_.index.LoadDeleted(context_.transaction, destination.partition));
    if (!any) return Status::OK();
    std::vector<KeyHash> keys(ids.size());
    std::ranges::transform(ids, keys.begin(), [&](Id id) { return changes_.hashes()[id]; });
    ARROW_ASSIGN_OR_RAISE(const auto homes, context_.index.LocateDeleted(destination.partition, std::move(keys)));
    for (size_t i = 0; i < ids.size(); ++i) target_[ids[i]] = homes[i];
    std::erase_if(ids, [&](Id id) { return target_[id] != kNoGroup; });
    return Status::OK();
  }

  // The groups that are small enough to take so many bytes of new rows, smallest first.
  Result<std::vector<GroupNumber>> SmallGroups(const std::string& partition, int64_t bytes) {
    const int64_t growth = bytes / kParquetShrinkage;
    const int64_t most_growth = bytes * 2;  // if nothing compresses, and the key is most of the row
    const int64_t limit =
        std::min(context_.files.max_file_bytes - most_growth,
                 context_.files.small_file_bytes.value_or(std::max(kTailBytes, growth * kWorthwhileRewriteFactor)));
    const auto size_of = [&](GroupNumber number) {
      const FileSlice& slice = context_.groups[number].slice;
      return BaseBytes(slice) + LogBytes(slice) / kParquetShrinkage;
    };
    ARROW_ASSIGN_OR_RAISE(auto numbers, context_.groups.InPartition(partition));
    std::erase_if(numbers, [&](GroupNumber number) { return size_of(number) >= limit; });
    std::ranges::stable_sort(numbers, {}, size_of);
    return numbers;
  }

  // The group that should take so many bytes of new rows, if any.
  Result<GroupNumber> FindTail(const Destination& destination, int64_t bytes) {
    const bool rewrites_logged_group = table_.merge_on_read() && !LogsHistory(table_, *context_.plan.schema);
    if (destination.bucket || !context_.is_only_flush) return kNoGroup;
    ARROW_ASSIGN_OR_RAISE(const auto small, SmallGroups(destination.partition, bytes));
    for (const GroupNumber number : small) {
      const FileSlice& slice = context_.groups[number].slice;
      if (!table_.StateOf({slice.partition, slice.file_id}).pending_clustering.empty()) continue;
      if (!rewrites_logged_group) return number;
      if (IsInPlan(table_, slice)) continue;
      // Flink's streaming reader would miss the deletes that a new base file has absorbed.
      const bool has_deletes = deletes_from_[number] || context_.groups[number].deletes.number;
      if (!has_deletes || small.size() >= kManySmallGroups) return number;
    }
    return kNoGroup;
  }

  GroupChanges& ChangesTo(GroupNumber number) {
    if (by_number_[number] == nullptr) by_number_[number] = &routes_.existing[number];
    return *by_number_[number];
  }

  void CollectLatest() {
    std::vector<size_t> counts(by_number_.size());
    for (const GroupNumber number : target_) {
      if (number != kNoGroup) ++counts[number];
    }
    for (Id id = 0; id < stored_.size(); ++id) {
      if (lost_[id] != 0) continue;
      const RowRef row = changes_.latest(id).row;
      if (stored_[id] != kNoGroup && stored_[id] != target_[id]) ChangesTo(stored_[id]).deletes.push_back(row);
      if (target_[id] == kNoGroup) continue;
      std::vector<RowRef>& rows = ChangesTo(target_[id]).rows;
      if (rows.empty()) rows.reserve(counts[target_[id]]);
      rows.push_back(row);
    }
  }

  // Each group gets the versions that lay in its partition, and a key that leaves it ends there with a delete.
  void CollectHistory(bool is_ordered) {
    const auto append = [&](GroupNumber number, RowRef row, RowKind kind) {
      ChangesTo(number).rows.push_back(row);
      ChangesTo(number).kinds.push_back(kind);
    };
    absl::flat_hash_map<Id, size_t> last_in_old_group;
    changes_.ForEachVersion([&](Id id, const ChangeSet::Version& version) {
      if (lost_[id] != 0) return;
      if (Fits(version, target_[id])) {
        append(target_[id], version.row, version.kind);
      } else if (Fits(version, stored_[id])) {
        last_in_old_group[id] = ChangesTo(stored_[id]).rows.size();
        append(stored_[id], version.row, version.kind);
      }
    });
    for (Id id = 0; id < stored_.size(); ++id) {
      if (stored_[id] == kNoGroup || stored_[id] == target_[id]) continue;
      const auto last = last_in_old_group.find(id);
      if (last != last_in_old_group.end() && IsRetraction(ChangesTo(stored_[id]).kinds[last->second])) {
        ChangesTo(stored_[id]).kinds[last->second] = RowKind::kDelete;
        // Only the latest version is known to beat the stored row.
        if (is_ordered) ChangesTo(stored_[id]).rows[last->second] = changes_.latest(id).row;
      } else {
        append(stored_[id], changes_.latest(id).row, RowKind::kDelete);
      }
    }
  }

  const RoutingContext& context_;
  const Table& table_;
  const ChangeSet& changes_;
  std::span<const Destination> destinations_;

  // By key: the group that holds it now, the one that will (kNoGroup for none or a new one), and whether its change
  // is too late to count.
  std::vector<GroupNumber> stored_;
  std::vector<GroupNumber> target_;
  std::vector<uint8_t> lost_;

  std::vector<bool> deletes_from_;  // by group
  std::vector<int32_t> tag_partitions_;
  std::vector<int32_t> group_partitions_;  // only for those that are met, so a small commit passes the others by
  absl::flat_hash_map<std::string_view, int32_t> partition_numbers_;
  Routes routes_;
  std::vector<GroupChanges*> by_number_;
};

}  // namespace

Result<Routes> Route(const RoutingContext& context, const ChangeSet& changes,
                     std::span<const Destination> destinations) {
  return Router(context, changes, destinations).Run();
}

Status LostChangeError(const Table& table, const WritePlan& plan, const arrow::RecordBatch& row) {
  ARROW_ASSIGN_OR_RAISE(const StringArrayPtr keys, plan.keys.RecordKeys(row));
  return Status::Invalid("the source's change to key ", keys->GetView(0),
                         " would be lost, because it lowers or clears ",
                         absl::StrJoin(table.config().ordering_fields, ", "),
                         ", the table's ordering field. To make the table follow its source's order, run: aglet reset ",
                         ShellWord(table.storage().location()), " --source-order");
}

}  // namespace aglet::hudi
