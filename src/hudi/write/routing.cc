#include "hudi/write/routing.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_join.h>
#include <arrow/array.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/distribute.h"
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
// Fewer bytes of new rows are not worth a file while more may follow, and gather in a planned group until it is full.
constexpr int64_t kLeastFileBytes = int64_t{1} << 20;
constexpr int64_t kMostPlannedBytes = int64_t{32} << 20;
// Roughly what Parquet makes of rows in memory or in a log.
constexpr int64_t kParquetShrinkage = 2;

// Numbers below a limit, which several threads may mark at once.
class Marks {
 public:
  explicit Marks(size_t limit) : marks_(limit) {}

  bool operator[](size_t number) const { return marks_[number].load(std::memory_order_relaxed); }
  void Set(size_t number) {
    if (!(*this)[number]) marks_[number].store(true, std::memory_order_relaxed);
  }

  std::vector<uint32_t> All() const {
    std::vector<uint32_t> all;
    for (uint32_t number = 0; number < marks_.size(); ++number) {
      if ((*this)[number]) all.push_back(number);
    }
    return all;
  }

 private:
  std::vector<std::atomic<bool>> marks_;
};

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
    lost_ = Filled<uint8_t>(context_.threads, changes_.size(), 0);
    const bool is_ordered = !ordering.empty() && !context_.plan.mirrors;
    if (is_ordered) ARROW_RETURN_NOT_OK(DropLateRemovals());
    ARROW_RETURN_NOT_OK(ChooseTargets());
    if (!ordering.empty() && context_.plan.mirrors) ARROW_RETURN_NOT_OK(CheckNoneIsLost());
    ARROW_RETURN_NOT_OK(context_.index.Move(changes_.hashes(), stored_, target_));

    LogsHistory(table_, *context_.plan.schema) ? CollectHistory(is_ordered) : CollectLatest();
    for (const auto& [number, changes] : routes_.existing) {
      const FileSlice& slice = context_.groups[number].slice;
      ARROW_RETURN_NOT_OK(context_.transaction.CheckChangeable({slice.partition, slice.file_id}));
    }
    return std::move(routes_);
  }

 private:
  // From several threads.
  template <typename Visit>
  void ForEachKey(Visit visit) const {
    ForEachStretch(context_.threads, changes_.size(), [&](size_t begin, size_t end) {
      for (Id id = begin; id < end; ++id) visit(id);
    });
  }

  // Puts each key's latest row in the list numbered list_of(id), if there is one. The lists were empty.
  template <typename ListOf, typename List>
  void ListRows(size_t lists, ListOf list_of, List list) const {
    const auto make_room = [&](size_t number, size_t size) {
      list(number).resize(size);
      return list(number).data();
    };
    Distribute(
        context_.threads, changes_.size(), lists, list_of, [&](Id id) { return changes_.latest(id).row; }, make_room);
  }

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
    ForEachKey([&](Id id) { stored_[id] = by_destination[changes_.latest(id).tag]; });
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
    if (ThreadsForItems(context_.threads, changes_.size()) == 1) return;
    for (GroupNumber number = 0; number < group_partitions_.size(); ++number) PartitionOf(number);
  }

  int32_t NumberOf(const std::string& partition) {
    return partition_numbers_.try_emplace(partition, partition_numbers_.size()).first->second;
  }

  int32_t PartitionOf(GroupNumber number) {
    int32_t& partition = group_partitions_[number];
    if (partition == kUnnumbered) partition = NumberOf(context_.groups[number].slice.partition);
    return partition;
  }

  bool Fits(const ChangeSet::Version& version, GroupNumber number) {
    return number != kNoGroup && PartitionOf(number) == tag_partitions_[version.tag];
  }

  // Whether the change takes its key out of the group that holds it.
  bool Removes(Id id) {
    const ChangeSet::Version& latest = changes_.latest(id);
    return stored_[id] != kNoGroup && (IsRetraction(latest.kind) || !Fits(latest, stored_[id]));
  }

  // The groups that group_of(id) names, and `more`.
  template <typename GroupOf>
  std::vector<GroupNumber> GroupsOfKeys(GroupOf group_of, std::span<const GroupNumber> more = {}) const {
    Marks marks(context_.groups.size());
    for (const GroupNumber number : more) marks.Set(number);
    ForEachKey([&](Id id) {
      if (const GroupNumber number = group_of(id); number != kNoGroup) marks.Set(number);
    });
    return marks.All();
  }

  // Other changes meet the stored row when they are merged. A delete or a move must meet it now.
  Status DropLateRemovals() {
    const auto sources = GroupsOfKeys([&](Id id) { return Removes(id) ? stored_[id] : kNoGroup; });
    if (sources.empty()) return Status::OK();
    // Removes has met every group by now, so several threads may call it.
    return context_.index
        .FindLosers(context_.transaction, changes_, sources, false,
                    [&](Id id, GroupNumber number) { return stored_[id] == number && Removes(id); })
        .Value(&lost_);
  }

  Status CheckNoneIsLost() {
    const bool logs_deletes = LogsHistory(table_, *context_.plan.schema);
    auto numbers = GroupsOfKeys([&](Id id) { return target_[id]; });
    if (logs_deletes) numbers = GroupsOfKeys([&](Id id) { return stored_[id]; }, numbers);
    ARROW_ASSIGN_OR_RAISE(const auto lost,
                          context_.index.FindLosers(context_.transaction, changes_, numbers, table_.merge_on_read(),
                                                    [&](Id id, GroupNumber number) {
                                                      return target_[id] == number ||
                                                             (logs_deletes && stored_[id] == number);
                                                    }));
    const auto first = std::ranges::find(lost, 1);
    if (first == lost.end()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto row, changes_.Gather({&changes_.latest(first - lost.begin()).row, 1}));
    return LostChangeError(table_, context_.plan, *row);
  }

  Status ChooseTargets() {
    target_.resize(changes_.size());
    deletes_from_ = Marks(context_.groups.size());
    Marks found_nothing(destinations_.size());
    ForEachKey([&](Id id) {
      const bool leaves = lost_[id] == 0 && Removes(id);
      target_[id] = leaves ? kNoGroup : stored_[id];
      if (leaves) deletes_from_.Set(stored_[id]);
      if (stored_[id] == kNoGroup && IsRetraction(changes_.latest(id).kind)) found_nothing.Set(changes_.latest(id).tag);
    });
    // A delete that finds nothing relies on that just as a new key does.
    for (const uint32_t tag : found_nothing.All())
      routes_.partitions_with_new_keys.insert(destinations_[tag].partition);

    const auto tag_if_homeless = [&](Id id) -> size_t {
      return target_[id] != kNoGroup || IsRetraction(changes_.latest(id).kind) ? SIZE_MAX : changes_.latest(id).tag;
    };
    ListRows(destinations_.size(), tag_if_homeless, [&](size_t tag) -> auto& { return routes_.new_groups[tag]; });
    for (size_t tag = 0; tag < destinations_.size(); ++tag) {
      HugeVector<RowRef>& rows = routes_.new_groups[tag];
      if (rows.empty()) continue;
      routes_.partitions_with_new_keys.insert(destinations_[tag].partition);
      ARROW_RETURN_NOT_OK(ReturnDeletedKeys(destinations_[tag], rows));
      if (rows.empty()) continue;
      ARROW_ASSIGN_OR_RAISE(const GroupNumber tail,
                            FindTail(destinations_[tag], rows.size() * changes_.bytes_per_row()));
      if (tail == kNoGroup) continue;
      routes_.existing[tail].inserts += rows.size();
      for (const RowRef row : std::exchange(rows, {})) target_[changes_.IdOf(row)] = tail;
    }
    return Status::OK();
  }

  // A key that a log has deleted goes back to that group, and out of `rows`. Java's indexes still find it in the base
  // file there, and would revive it beside a copy elsewhere.
  Status ReturnDeletedKeys(const Destination& destination, HugeVector<RowRef>& rows) {
    if (destination.bucket || !table_.merge_on_read()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool any, context_.index.LoadDeleted(context_.transaction, destination.partition));
    if (!any) return Status::OK();
    std::vector<KeyHash> keys(rows.size());
    std::ranges::transform(rows, keys.begin(), [&](RowRef row) { return changes_.hashes()[changes_.IdOf(row)]; });
    ARROW_ASSIGN_OR_RAISE(const auto homes, context_.index.LocateDeleted(destination.partition, std::move(keys)));
    for (size_t i = 0; i < rows.size(); ++i) target_[changes_.IdOf(rows[i])] = homes[i];
    std::erase_if(rows, [&](RowRef row) { return target_[changes_.IdOf(row)] != kNoGroup; });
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
    if (destination.bucket) return kNoGroup;
    if (!context_.is_only_flush) return FindPlanned(destination.partition, bytes);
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

  // Without this, each buffer of a load would leave a crumb in each of thousands of partitions.
  Result<GroupNumber> FindPlanned(const std::string& partition, int64_t bytes) {
    if (LogsHistory(table_, *context_.plan.schema)) return kNoGroup;
    const int64_t room = std::min(kMostPlannedBytes, context_.files.max_file_bytes / 2) - bytes;
    ARROW_ASSIGN_OR_RAISE(const auto numbers, context_.groups.InPartition(partition));
    for (const GroupNumber number : numbers) {
      if (context_.groups[number].is_planned && context_.groups[number].spilled_bytes() <= room) return number;
    }
    return context_.more_to_come && bytes < kLeastFileBytes && room >= 0 ? context_.groups.Plan(partition) : kNoGroup;
  }

  GroupChanges& ChangesTo(GroupNumber number) {
    if (by_number_[number] == nullptr) by_number_[number] = &routes_.existing[number];
    return *by_number_[number];
  }

  void CollectLatest() {
    const size_t groups = context_.groups.size();
    ListRows(
        groups, [&](Id id) { return lost_[id] == 0 ? target_[id] : kNoGroup; },
        [&](GroupNumber number) -> auto& { return routes_.existing[number].rows; });
    if (deletes_from_.All().empty()) return;
    ListRows(
        groups, [&](Id id) { return stored_[id] != target_[id] ? stored_[id] : kNoGroup; },
        [&](GroupNumber number) -> auto& { return routes_.existing[number].deletes; });
  }

  // Each group gets the versions that lay in its partition, and a key that leaves it ends there with a delete.
  void CollectHistory(bool is_ordered) {
    by_number_.resize(context_.groups.size());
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
  HugeVector<GroupNumber> stored_;
  HugeVector<GroupNumber> target_;
  HugeVector<uint8_t> lost_;

  Marks deletes_from_{0};  // by group
  std::vector<int32_t> tag_partitions_;
  // For a small commit, which one thread routes, only of those that are met.
  std::vector<int32_t> group_partitions_;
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
