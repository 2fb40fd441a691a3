#include "hudi/services/clustering.h"

#include <arrow/type.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/budget.h"
#include "base/make_ahead.h"
#include "base/parallel.h"
#include "base/team.h"
#include "hudi/format/plans.h"
#include "hudi/format/slice_json.h"
#include "hudi/services/backlog.h"
#include "hudi/services/row_sorter.h"
#include "hudi/write/delegation.h"
#include "hudi/write/group_files.h"

namespace aglet::hudi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusteringGroup, slices, output_files)

namespace {

int64_t GroupBytes(const ClusteringGroup& group) {
  int64_t bytes = 0;
  for (const FileSlice& slice : group.slices) bytes += SliceBytes(slice);
  return bytes;
}

bool IsOverwrite(const Table& table, const Instant& replace) {
  if (!replace.completed()) return false;
  const auto metadata = table.Metadata(replace);
  return metadata.ok() && !KeepsRows(replace, **metadata);
}

Result<std::vector<int>> SortColumns(const arrow::Schema& schema, const std::vector<std::string>& names) {
  std::vector<int> columns;
  for (const std::string& name : names) {
    const int column = columns.emplace_back(schema.GetFieldIndex(name));
    if (column < 0 || ComparatorFor(*schema.field(column)->type()) == nullptr) {
      return Status::Invalid("the sort column '", name, "' is not a column of a scalar type in the table");
    }
  }
  return columns;
}

ClusteringPlan MakePlan(const Table& table, const std::vector<FileSlice>& slices, const ClusteringOptions& options,
                        Backlog& backlog) {
  std::map<std::string, std::vector<FileSlice>> small;
  for (const FileSlice& slice : slices) {
    if (IsInPlan(table, slice)) backlog.Keep(slice.partition);
    if (SliceBytes(slice) < options.small_file_bytes && !IsInPlan(table, slice))
      small[slice.partition].push_back(slice);
  }
  const size_t least_files = options.sort_columns.empty() ? options.least_files : 1;
  ClusteringPlan plan{.sort_columns = options.sort_columns};
  for (auto& [partition, candidates] : small) {
    if (candidates.size() < least_files) continue;
    // Oldest first keeps rows that arrived together in one file.
    std::ranges::stable_sort(candidates, {}, &FileSlice::base_instant);
    int64_t bytes = options.target_file_bytes;
    for (FileSlice& slice : candidates) {
      if (bytes + SliceBytes(slice) > options.target_file_bytes) {
        plan.groups.emplace_back();
        bytes = 0;
      }
      bytes += SliceBytes(slice);
      plan.groups.back().slices.push_back(std::move(slice));
    }
  }
  if (options.sort_columns.empty())
    std::erase_if(plan.groups, [](const auto& group) { return group.slices.size() < 2; });
  for (const ClusteringGroup& group : plan.groups) backlog.Keep(group.slices[0].partition);
  // Those with the most files come first, or the same partitions would fill every plan.
  std::ranges::stable_sort(plan.groups, std::greater{}, [](const auto& group) { return group.slices.size(); });
  plan.groups.resize(std::min<size_t>(plan.groups.size(), options.most_groups));
  return plan;
}

// Half of the memory merges logs, and half sorts.
Status SortSlices(FileTarget& target, const ClusteringGroup& group, const std::vector<int>& sort_columns,
                  SliceRead read, const std::function<Status(const RecordBatchPtr&)>& write) {
  // Shorter runs would be too many to merge.
  constexpr int64_t kLeastRunBytes = int64_t{48} << 20;
  const int threads = Team::ThreadsFor(GroupBytes(group));
  const int64_t readers = std::clamp<int64_t>(read.memory_bytes / 2 / kLeastRunBytes, 1,
                                              std::min<int64_t>(threads, std::ssize(group.slices)));
  read.memory_bytes /= 2 * readers;
  RowSorter sorter(read.wanted, sort_columns, read.memory_bytes);
  ARROW_RETURN_NOT_OK(ParallelFor(threads, readers, group.slices.size(), [&](size_t index) {
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          SliceReader::Open(target.table(), target.schema(), group.slices[index], read));
    return ForEachBatch(*rows, [&](const RecordBatchPtr& batch) { return sorter.Add(batch); });
  }));
  return MakeAhead(GroupBytes(group), [&] { return sorter.Next(); }, write);
}

Status RewriteGroup(FileTarget& target, const ClusteringGroup& group, const std::vector<int>& sort_columns,
                    FileOptions options, const SliceRead& read) {
  if (group.slices.empty()) return Status::OK();
  const std::string& partition = group.slices[0].partition;
  if (std::ranges::count(group.slices, partition, &FileSlice::partition) < std::ssize(group.slices))
    return Status::NotImplemented("the plan has a group that spans partitions");
  options.max_file_bytes = group.output_files > 1 ? GroupBytes(group) / group.output_files * 11 / 10 : INT64_MAX;
  NewGroupWriter writer(target, partition, options);
  const auto write = [&](const RecordBatchPtr& rows) { return writer.Write(ToStoredRows(*rows, *target.schema())); };
  if (sort_columns.empty()) {
    for (const FileSlice& slice : group.slices) {
      ARROW_ASSIGN_OR_RAISE(const auto rows, SliceReader::Open(target.table(), target.schema(), slice, read));
      ARROW_RETURN_NOT_OK(MakeAhead(SliceBytes(slice), [&] { return rows->Next(); }, write));
    }
  } else {
    ARROW_RETURN_NOT_OK(SortSlices(target, group, sort_columns, read, write));
  }
  return writer.Close();
}

Status Cluster(FileTarget& target, const ClusteringPlan& plan, const FileOptions& options, const Runtime& runtime,
               const std::stop_token& stop) {
  if (plan.groups.empty()) return Status::OK();
  SliceRead read{.wanted = RewriteColumns(*target.schema()), .stop = stop};
  ARROW_ASSIGN_OR_RAISE(const auto sort_columns, SortColumns(*read.wanted, plan.sort_columns));
  // Rows take a few times as much in memory as in Parquet, and only half of it is for sorting.
  constexpr int64_t kSortingGrowth = 6;
  int64_t largest = 0;
  int64_t most_held = 0;
  for (const ClusteringGroup& group : plan.groups) {
    largest = std::max(largest, GroupBytes(group));
    for (const FileSlice& slice : group.slices) most_held = std::max(most_held, LogBytes(slice));
  }
  if (!sort_columns.empty()) most_held = largest * kSortingGrowth;
  MergeBudget budget(runtime, most_held);
  const int64_t at_once = std::min<int64_t>(budget.threads, std::ssize(plan.groups));
  read.memory_bytes = runtime.merge_bytes() / at_once;
  budget.expected_bytes_each = std::min(most_held * 3 / 2, read.memory_bytes);
  ARROW_ASSIGN_OR_RAISE(const Turn turn,
                        Turn::Await(Turn::For::kService, budget.BytesFor(at_once, largest), runtime, stop));
  return ParallelFor(runtime.threads, at_once, plan.groups.size(), [&](size_t index) {
    return RewriteGroup(target, plan.groups[index], sort_columns, options, read);
  });
}

}  // namespace

bool IsClusteringDue(const Table& table, const ClusteringOptions& options) {
  int64_t commits = 0;
  for (const Instant& instant : table.timeline().instants() | std::views::reverse) {
    if (instant.is_replace() && !IsOverwrite(table, instant)) break;
    commits += instant.is_completed_write() ? 1 : 0;
  }
  return commits >= options.delta_commits;
}

Result<std::optional<std::string>> ScheduleClustering(Committer& committer, const ClusteringOptions& options) {
  std::optional<std::string> time;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    ARROW_RETURN_NOT_OK(committer.RollBackAbandoned());
    const Table& table = committer.table();
    Backlog backlog(table, "clustering", options.only_changed_partitions);
    ARROW_ASSIGN_OR_RAISE(const auto slices, backlog.Snapshot(committer.runtime().threads));
    const ClusteringPlan plan = MakePlan(table, slices, options, backlog);
    ARROW_RETURN_NOT_OK(backlog.Save());
    if (plan.groups.empty()) return Status::OK();
    if (std::ranges::all_of(slices, LooksLikeBucket, &FileSlice::file_id)) {
      return Status::NotImplemented("a table with a bucket index cannot be clustered: each bucket is one file group");
    }
    ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr schema, table.Schema());
    ARROW_RETURN_NOT_OK(SortColumns(*RewriteColumns(*schema), options.sort_columns));
    ARROW_ASSIGN_OR_RAISE(const std::string content, EncodeClusteringPlan(table.storage(), plan));
    return committer.Request(Action::kClustering, content).Value(&time);
  }));
  return time;
}

Result<std::optional<CommitSummary>> RunClustering(Committer& committer, const std::string& time,
                                                   const FileOptions& options, const std::stop_token& stop,
                                                   const Fleet* fleet) {
  ARROW_ASSIGN_OR_RAISE(const auto transaction, Transaction::Claim(committer, time));
  if (!transaction) return std::nullopt;
  const Table& table = transaction->table();
  ARROW_ASSIGN_OR_RAISE(auto plan, ReadClusteringPlan(table.timeline(), *table.timeline().Find(time)));
  std::set<FileGroupId> replaced;
  for (const ClusteringGroup& group : plan->groups) {
    for (const FileSlice& slice : group.slices) replaced.insert({slice.partition, slice.file_id});
  }
  // A writer that ignored the plan may have added to its groups, so their latest slices are what is rewritten.
  ARROW_ASSIGN_OR_RAISE(const auto latest, table.SlicesOf(replaced));
  for (const auto& [group, slice] : latest) transaction->Replace(group);
  for (ClusteringGroup& group : plan->groups) {
    for (const FileSlice& planned : std::exchange(group.slices, {})) {
      const auto found = latest.find({planned.partition, planned.file_id});
      if (found != latest.end()) group.slices.push_back(found->second);
    }
  }
  if (fleet != nullptr) {
    std::vector<nlohmann::json> tasks = fleet->Pack("groups", plan->groups, GroupBytes);
    for (nlohmann::json& task : tasks) task["sort_columns"] = plan->sort_columns;
    ARROW_RETURN_NOT_OK(Delegate(*transaction, *fleet, kClusterTasks, std::move(tasks)));
  } else {
    ARROW_RETURN_NOT_OK(Cluster(*transaction, *plan, options, committer.runtime(), stop));
  }
  return transaction->Commit({});
}

Status RunClusterTask(FileTarget& target, const nlohmann::json& task, const FileOptions& options,
                      const Runtime& runtime) {
  return Cluster(target, {task.at("groups"), task.at("sort_columns")}, options, runtime, {});
}

}  // namespace aglet::hudi
