#include "hudi/format/file_slice.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

namespace aglet::hudi {
namespace {

struct GroupFiles {
  std::vector<BaseFile> base_files;
  std::vector<LogFile> log_files;
};

std::map<std::string, GroupFiles> ByFileId(std::span<const FileEntry> files) {
  std::map<std::string, GroupFiles> groups;
  for (const FileEntry& file : files) {
    if (file.is_folder) continue;
    if (auto base = ParseBaseFileName(file.name)) {
      base->size = file.size;
      groups[base->file_id].base_files.push_back(std::move(*base));
    } else if (auto log = ParseLogFileName(file.name)) {
      log->size = file.size;
      groups[log->file_id].log_files.push_back(std::move(*log));
    }
  }
  return groups;
}

// Sorts one group's files into slices.
class SliceBuilder {
 public:
  SliceBuilder(const Timeline& timeline, FileGroup& group) : timeline_(timeline), group_(group) {}

  Status Build(GroupFiles files) {
    for (BaseFile& base : files.base_files) AddBaseFile(std::move(base));
    if (!group_.state.pending_compaction.empty()) slices_[group_.state.pending_compaction];

    std::ranges::sort(files.log_files, LogOrder);
    std::vector<LogFile> unread;
    for (LogFile& log : files.log_files) {
      const std::optional<std::string> writer = WriterOf(timeline_.config(), log);
      if (log.is_cdc || (writer && !timeline_.IsCommitted(*writer))) {
        unread.push_back(std::move(log));
      } else {
        ARROW_RETURN_NOT_OK(AddLogFile(std::move(log)));
      }
    }
    for (LogFile& log : unread) {
      const auto slice = slices_.lower_bound(log.instant);
      if (slice != slices_.end()) slice->second.unread_files.push_back(std::move(log.name));
    }

    for (auto& [base_instant, slice] : slices_) {
      slice.partition = group_.partition;
      slice.file_id = group_.file_id;
      slice.base_instant = base_instant;
      group_.slices.push_back(std::move(slice));
    }
    return Status::OK();
  }

 private:
  void AddBaseFile(BaseFile base) {
    if (!timeline_.IsCommitted(base.instant) || timeline_.IsUndoneFile(base.name)) return;
    FileSlice& slice = slices_[base.instant];
    if (!slice.base_file) {
      slice.base_file = std::move(base);
      return;
    }
    // A Spark task that was tried again can leave a second, shorter file.
    if (base.size >= slice.base_file->size) std::swap(base, *slice.base_file);
    slice.unread_files.push_back(std::move(base.name));
  }

  Status AddLogFile(LogFile log) {
    std::string base_instant = log.instant;
    if (!timeline_.config().has_timeline_v2()) {
      if (!timeline_.IsCommitted(base_instant) && base_instant != group_.state.pending_compaction) return Status::OK();
    } else if (!slices_.empty()) {
      // The newest slice that began before the log's commit completed. Mostly it began before the commit did.
      auto slice = slices_.begin();
      if (log.instant < slice->first) {
        ARROW_ASSIGN_OR_RAISE(const std::string completion_time, timeline_.CompletionTime(log.instant));
        slice = slices_.lower_bound(completion_time);
      }
      if (slice != slices_.end()) base_instant = slice->first;
    }
    slices_[base_instant].log_files.push_back(std::move(log));
    return Status::OK();
  }

  const Timeline& timeline_;
  FileGroup& group_;
  std::map<std::string, FileSlice, std::greater<>> slices_;  // by base instant, newest first
};

bool HasFiles(const FileSlice& slice) { return slice.base_file || !slice.log_files.empty(); }

}  // namespace

Result<std::vector<FileGroup>> BuildFileGroups(const Timeline& timeline, const GroupStates& states,
                                               std::string_view partition, std::span<const FileEntry> files) {
  std::vector<FileGroup> groups;
  for (auto& [file_id, group_files] : ByFileId(files)) {
    FileGroup group{.partition = std::string(partition), .file_id = file_id};
    if (const auto state = states.find({group.partition, file_id}); state != states.end()) group.state = state->second;
    ARROW_RETURN_NOT_OK(SliceBuilder(timeline, group).Build(std::move(group_files)));
    if (std::ranges::any_of(group.slices, HasFiles)) groups.push_back(std::move(group));
  }
  return groups;
}

std::optional<FileSlice> SnapshotSlice(const TableConfig& config, const FileGroup& group, std::string_view as_of) {
  const auto has_happened = [&](std::string_view time) { return as_of.empty() || time <= as_of; };
  if (!group.state.replaced_by.empty() && has_happened(group.state.replaced_by)) return std::nullopt;
  const auto newest = std::ranges::find_if(group.slices, has_happened, &FileSlice::base_instant);
  if (newest == group.slices.end()) return std::nullopt;

  const bool spans_compaction =
      newest->base_instant == group.state.pending_compaction && std::next(newest) != group.slices.end();
  FileSlice slice = spans_compaction ? *std::next(newest) : *newest;
  if (spans_compaction) {
    std::ranges::copy(newest->log_files, std::back_inserter(slice.log_files));
    std::ranges::sort(slice.log_files, LogOrder);
  }
  if (!as_of.empty()) {
    std::erase_if(slice.log_files, [&](const LogFile& log) { return WriterOf(config, log).value_or("") > as_of; });
  }
  if (!HasFiles(slice)) return std::nullopt;
  return slice;
}

LogFile NextLogFile(const TableConfig& config, const FileSlice& slice, std::string_view instant,
                    std::string_view pending_compaction) {
  std::string_view named_instant = instant;
  if (!config.has_timeline_v2()) named_instant = pending_compaction.empty() ? slice.base_instant : pending_compaction;
  int version = 0;
  for (const LogFile& log : slice.log_files) {
    if (log.instant == named_instant) version = std::max(version, log.version);
  }
  return MakeLogFile(slice.file_id, named_instant, version + 1, instant);
}

}  // namespace aglet::hudi
