#include "hudi/read/table.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>

#include "hudi/format/base_file.h"
#include "hudi/format/group_states.h"
#include "hudi/format/inventory.h"
#include "hudi/format/log_file.h"
#include "hudi/format/plans.h"
#include "hudi/read/live_files.h"

namespace aglet::hudi {
namespace {

// Above Hudi's usual active timeline, and a bound on the cost of reading one that has grown long.
constexpr size_t kRecentCommits = 64;

// The instants that group states are made from.
std::vector<Instant> StateInstants(const Timeline& timeline) {
  std::vector<Instant> instants;
  std::ranges::copy_if(timeline.instants(), std::back_inserter(instants), [](const Instant& instant) {
    return instant.is_replace() || (instant.action == Action::kCompaction && !instant.completed());
  });
  return instants;
}

// A plan may be carried out and archived between the listing and its reading. Then `timeline` is listed again.
Result<GroupStates> StatesOfLatest(Timeline& timeline,
                                   const std::function<Result<GroupStates>(const Timeline&)>& load) {
  while (true) {
    Result<GroupStates> states = load(timeline);
    if (!states.status().IsKeyError()) return states;
    ARROW_ASSIGN_OR_RAISE(Timeline newer, timeline.Reload());
    if (newer.instants() == timeline.instants()) return states;
    timeline = std::move(newer);
  }
}

Result<std::optional<Table::Sample>> SampleFile(const Table& table, const WriteStat& stat) {
  const auto wanted = arrow::schema({arrow::field(std::string(kRecordKeyColumn), arrow::utf8())});
  Table::Sample sample{.file_id = stat.file_id};
  std::unique_ptr<BatchStream> rows;
  if (ParseBaseFileName(FileNameOf(stat))) {
    ARROW_ASSIGN_OR_RAISE(const auto file, BaseFileReader::Open(table.storage(), stat.path));
    ARROW_ASSIGN_OR_RAISE(sample.avro_schema, file->AvroSchema());
    ARROW_ASSIGN_OR_RAISE(rows, file->ReadAll(wanted));
  } else {
    ARROW_ASSIGN_OR_RAISE(const auto blocks,
                          ScanLogFiles(table.storage(), {&stat.path, 1}, [&](std::string_view instant) {
                            return table.timeline().IsCommitted(instant);
                          }));
    const auto block = std::ranges::find_if(blocks, [](const auto& b) { return !b.is_delete() && !b.is_partial(); });
    if (block == blocks.end()) return std::nullopt;
    sample.avro_schema = block->avro_schema();
    ARROW_ASSIGN_OR_RAISE(rows, block->ReadRows(wanted));
  }
  ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr batch, rows->Next());
  if (batch) sample.keys = std::static_pointer_cast<arrow::StringArray>(batch->column(0));
  return sample;
}

Result<std::vector<FileGroup>> GroupsIn(const Table& table, const std::vector<PartitionListing>& partitions) {
  std::vector<FileGroup> all;
  for (const PartitionListing& partition : partitions) {
    ARROW_ASSIGN_OR_RAISE(auto groups,
                          BuildFileGroups(table.timeline(), table.states(), partition.path, partition.files));
    std::ranges::move(groups, std::back_inserter(all));
  }
  return all;
}

}  // namespace

struct Table::MetadataCache {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const CommitMetadata>> by_time;
  // Of the archived commits, and of the active ones before the recent.
  Inventory inventory;
  std::string first_active_write;  // when the inventory was loaded
  LiveFiles live_files;
};

// Which partitions have been listed: those named, or else those that the filter lets through.
struct Table::Listed {
  const std::set<std::string>* named = nullptr;
  FolderFilter filter;

  bool Has(const std::string& partition) const {
    return named != nullptr ? named->contains(partition) : partition.empty() || !filter || filter(partition);
  }
};

Table::Table(Timeline timeline, std::shared_ptr<const GroupStates> states, std::shared_ptr<MetadataCache> cache)
    : timeline_(std::move(timeline)), states_(std::move(states)), cache_(std::move(cache)) {}

Result<Table> Table::Open(std::shared_ptr<Storage> storage) {
  ARROW_ASSIGN_OR_RAISE(TableConfig config, LoadTableConfig(*storage));
  ARROW_ASSIGN_OR_RAISE(Timeline timeline, Timeline::Load(std::move(storage), std::move(config)));
  ARROW_ASSIGN_OR_RAISE(GroupStates states, StatesOfLatest(timeline, LoadGroupStates));
  return Table(std::move(timeline), std::make_shared<GroupStates>(std::move(states)),
               std::make_shared<MetadataCache>());
}

Result<Table> Table::Reload() const {
  ARROW_ASSIGN_OR_RAISE(Timeline timeline, timeline_.Reload());
  if (StateInstants(timeline) == StateInstants(timeline_)) return Table(std::move(timeline), states_, cache_);
  ARROW_ASSIGN_OR_RAISE(GroupStates states, StatesOfLatest(timeline, [&](const Timeline& newer) {
                          return UpdateGroupStates(newer, timeline_, *states_);
                        }));
  return Table(std::move(timeline), std::make_shared<GroupStates>(std::move(states)), cache_);
}

const GroupState& Table::StateOf(const FileGroupId& group) const {
  static const GroupState nothing;
  const auto found = states_->find(group);
  return found == states_->end() ? nothing : found->second;
}

Result<std::shared_ptr<const CommitMetadata>> Table::Metadata(const Instant& instant) const {
  const std::lock_guard lock(cache_->mutex);
  if (const auto found = cache_->by_time.find(instant.time); found != cache_->by_time.end()) return found->second;
  ARROW_ASSIGN_OR_RAISE(CommitMetadata read, ReadCommitMetadata(timeline_, instant));
  auto metadata = std::make_shared<const CommitMetadata>(std::move(read));
  cache_->by_time.emplace(instant.time, metadata);
  if (cache_->by_time.size() > kRecentCommits) cache_->by_time.erase(cache_->by_time.begin());
  return metadata;
}

Result<std::optional<Table::Sample>> Table::ReadSample() const {
  const std::vector<Instant> writes = timeline_.CompletedWrites();
  for (const Instant& instant : writes | std::views::reverse) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, Metadata(instant));
    for (const WriteStat& stat : metadata->stats) {
      if (stat.num_writes == 0) continue;
      Result<std::optional<Sample>> sample = SampleFile(*this, stat);
      // The cleaner may have taken it.
      if (sample.ok() ? sample->has_value() : !sample.status().IsKeyError()) return sample;
    }
  }
  if (writes.empty()) return std::nullopt;
  // Every active commit may be empty, or all deletes.
  ARROW_ASSIGN_OR_RAISE(const auto groups, AllGroups(1));
  for (const FileGroup& group : groups) {
    const auto slice = SnapshotSlice(config(), group);
    if (!slice || (!slice->base_file && slice->log_files.empty())) continue;
    const std::string& name = slice->base_file ? slice->base_file->name : slice->log_files.back().name;
    ARROW_ASSIGN_OR_RAISE(auto sample,
                          SampleFile(*this, {.file_id = group.file_id, .path = JoinPath(group.partition, name)}));
    if (sample) return sample;
  }
  return std::nullopt;
}

Result<TableSchemaPtr> Table::Schema(std::string_view as_of) const {
  ARROW_ASSIGN_OR_RAISE(const std::string text, ReadTableSchema(timeline_, as_of));
  ARROW_ASSIGN_OR_RAISE(const auto sample, ReadSample());
  TableSchemaPtr in_file;
  if (sample) {
    ARROW_ASSIGN_OR_RAISE(in_file, TableSchema::FromAvro(sample->avro_schema));
  }
  if (text.empty()) return in_file;
  return TableSchema::FromAvro(text, in_file && in_file->has_operation());
}

KeyOptions Table::key_options() const {
  KeyOptions options{.key_fields = config().record_key_fields,
                     .partition_fields = config().partition_fields,
                     .generator = config().key_generator_class,
                     .hive_style = config().hive_style_partitioning,
                     .url_encode = config().url_encode_partitions,
                     .table_version = config().version};
  options.properties.insert(config().properties.begin(), config().properties.end());
  return options;
}

Result<std::vector<FileGroup>> Table::Groups(std::string_view partition) const {
  ARROW_ASSIGN_OR_RAISE(const auto listed, ListThese(storage(), 1, {std::string(partition)}));
  return GroupsIn(*this, listed);
}

Result<std::vector<FileGroup>> Table::AllGroups(int threads, const FolderFilter& filter) const {
  ARROW_ASSIGN_OR_RAISE(const auto partitions, ListPartitions(storage(), threads, filter));
  return GroupsIn(*this, partitions);
}

Result<std::vector<FileSlice>> Table::Snapshot(int threads, std::string_view as_of, const FolderFilter& filter) const {
  ARROW_ASSIGN_OR_RAISE(const auto groups, as_of.empty() && !filter ? cache_->live_files.AllGroups(*this, threads)
                                                                    : AllGroups(threads, filter));
  return CheckedSlices(groups, as_of, {.filter = filter});
}

Result<std::vector<FileSlice>> Table::SnapshotOf(const std::set<std::string>& partitions,
                                                 std::string_view as_of) const {
  std::vector<FileGroup> groups;
  if (as_of.empty()) {
    ARROW_ASSIGN_OR_RAISE(groups, cache_->live_files.GroupsOf(*this, partitions));
  } else {
    ARROW_ASSIGN_OR_RAISE(const auto listed, ListThese(storage(), 1, partitions));
    ARROW_ASSIGN_OR_RAISE(groups, GroupsIn(*this, listed));
  }
  return CheckedSlices(groups, as_of, {.named = &partitions});
}

Result<std::map<FileGroupId, FileSlice>> Table::SlicesOf(const std::set<FileGroupId>& groups,
                                                         std::string_view as_of) const {
  std::set<std::string> partitions;
  for (const FileGroupId& group : groups) partitions.insert(group.partition);
  ARROW_ASSIGN_OR_RAISE(auto all, SnapshotOf(partitions, as_of));
  std::map<FileGroupId, FileSlice> slices;
  for (FileSlice& slice : all) {
    if (FileGroupId id{slice.partition, slice.file_id}; groups.contains(id))
      slices.emplace(std::move(id), std::move(slice));
  }
  return slices;
}

Result<std::vector<FileSlice>> Table::CheckedSlices(const std::vector<FileGroup>& groups, std::string_view as_of,
                                                    const Listed& listed) const {
  std::vector<FileSlice> slices;
  for (const FileGroup& group : groups) {
    if (auto slice = SnapshotSlice(config(), group, as_of)) slices.push_back(*std::move(slice));
  }
  ARROW_RETURN_NOT_OK(CheckFiles(slices, as_of, listed));
  return slices;
}

Status Table::CheckFiles(const std::vector<FileSlice>& slices, std::string_view as_of, const Listed& listed) const {
  std::map<FileGroupId, const FileSlice*> by_group;
  for (const FileSlice& slice : slices) by_group[{slice.partition, slice.file_id}] = &slice;
  const auto visible = [&](std::string_view time) { return !time.empty() && (as_of.empty() || time <= as_of); };
  const FileSlice no_files;

  const auto check = [&](const FileGroupId& group, const std::string& name, const Inventory::File& written) {
    if (written.size <= 0 || visible(StateOf(group).replaced_by)) return Status::OK();
    const auto found = by_group.find(group);
    const FileSlice& slice = found == by_group.end() ? no_files : *found->second;
    // From version 8 on, logs that have lost the files before them pass for a slice of their own.
    const std::string_view begun =
        slice.base_file || !config().has_timeline_v2() ? slice.base_instant : std::string_view();
    int64_t size = kUnknownSize;
    if (const auto base = ParseBaseFileName(name); base && base->instant >= begun) {
      if (slice.base_file && slice.base_file->instant == base->instant) size = slice.base_file->size;
    } else if (const auto log = ParseLogFileName(name); log && !log->is_cdc && log->instant >= begun) {
      const auto file = std::ranges::find(slice.log_files, name, &LogFile::name);
      if (file != slice.log_files.end()) size = file->size;
    } else {
      return Status::OK();
    }
    if (size >= written.size) return Status::OK();
    return Status::IOError(storage().Describe(JoinPath(group.partition, name)),
                           size == kUnknownSize ? " is missing" : " is truncated", ": commit ", written.instant,
                           " wrote ", written.size, " bytes to it");
  };

  const std::vector<Instant> writes = timeline_.CompletedWrites();
  if (writes.empty()) return Status::OK();
  std::vector<Instant> unread(writes.end() - std::min(writes.size(), kRecentCommits), writes.end());
  {
    const std::lock_guard lock(cache_->mutex);
    std::erase_if(unread,
                  [&](const Instant& write) { return !visible(write.time) || cache_->by_time.contains(write.time); });
  }
  timeline_.Prefetch(unread);
  for (const Instant& instant : writes | std::views::reverse | std::views::take(kRecentCommits)) {
    if (!visible(instant.time)) continue;
    ARROW_ASSIGN_OR_RAISE(const auto metadata, Metadata(instant));
    for (const WriteStat& stat : metadata->stats) {
      if (!listed.Has(stat.partition)) continue;
      ARROW_RETURN_NOT_OK(check({stat.partition, stat.file_id}, FileNameOf(stat), {instant.time, stat.file_size}));
    }
  }

  const std::lock_guard lock(cache_->mutex);
  if (cache_->first_active_write != writes.front().time) {
    ARROW_RETURN_NOT_OK(cache_->inventory.Load(timeline_));
    cache_->first_active_write = writes.front().time;
  }
  const size_t older = writes.size() - std::min(writes.size(), kRecentCommits);
  ARROW_RETURN_NOT_OK(cache_->inventory.Add(timeline_, std::span(writes).first(older)));
  const Inventory::Groups& groups = cache_->inventory.groups();
  for (auto entry = groups.begin(); entry != groups.end();) {
    const auto& [group, files] = *entry++;
    if (listed.Has(group.partition)) {
      for (const auto& [name, file] : files) {
        if (visible(file.instant) && timeline_.IsCommitted(file.instant)) ARROW_RETURN_NOT_OK(check(group, name, file));
      }
    } else if (listed.named != nullptr) {
      const auto next = listed.named->upper_bound(group.partition);
      entry = next == listed.named->end() ? groups.end() : groups.lower_bound({*next, ""});
    }
  }
  return Status::OK();
}

Result<std::string> Table::EarliestRetained() const {
  for (const Instant& instant : timeline_.instants() | std::views::reverse) {
    if (instant.action != Action::kClean) continue;
    ARROW_ASSIGN_OR_RAISE(const CleanPlan clean, instant.completed() ? ReadCleanMetadata(timeline_, instant)
                                                                     : ReadCleanPlan(timeline_, instant));
    return clean.earliest_retained;
  }
  return "";
}

Result<bool> IsPlannedService(const Timeline& timeline, const Instant& instant) {
  if (!instant.is_replace()) return instant.action == Action::kCompaction || instant.action == Action::kLogCompaction;
  ARROW_ASSIGN_OR_RAISE(const auto plan, ReadClusteringPlan(timeline, instant));
  return plan.has_value();
}

bool IsInPlan(const Table& table, const FileSlice& slice) {
  const GroupState& state = table.StateOf({slice.partition, slice.file_id});
  return !state.pending_compaction.empty() || !state.pending_clustering.empty();
}

std::set<FileGroupId> TouchedGroups(const CommitMetadata& metadata) {
  std::set<FileGroupId> groups;
  for (const WriteStat& stat : metadata.stats) groups.insert({stat.partition, stat.file_id});
  for (const auto& [partition, file_ids] : metadata.replaced_file_ids) {
    for (const std::string& file_id : file_ids) groups.insert({partition, file_id});
  }
  return groups;
}

bool LogsHistory(const Table& table, const TableSchema& schema) {
  return table.merge_on_read() && schema.has_operation();
}

bool KeepsRows(const Instant& instant, const CommitMetadata& metadata) {
  return instant.action == Action::kCompaction || instant.action == Action::kLogCompaction || metadata.compacted ||
         metadata.operation == "CLUSTER";
}

std::optional<std::vector<Instant>> WritesBetween(const Table& older, const Table& newer) {
  return WritesBetween(older.timeline(), newer.timeline());
}

std::string FileNameOf(const WriteStat& stat) { return std::string(SplitPath(stat.path).second); }

int64_t BaseBytes(const FileSlice& slice) { return slice.base_file ? std::max<int64_t>(slice.base_file->size, 0) : 0; }

int64_t LogBytes(const FileSlice& slice) {
  int64_t bytes = 0;
  for (const LogFile& log : slice.log_files) bytes += std::max<int64_t>(log.size, 0);
  return bytes;
}

}  // namespace aglet::hudi
