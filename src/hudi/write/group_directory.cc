#include "hudi/write/group_directory.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "hudi/write/group_files.h"

namespace aglet::hudi {

int64_t GroupDirectory::Group::spilled_bytes() const {
  int64_t bytes = 0;
  for (const Spilled& each : spilled) bytes += each.ticket.bytes;
  return bytes;
}

Result<bool> GroupDirectory::Advance(const Table& table, std::string_view own_instant) {
  const auto writes = WritesBetween(std::exchange(table_, table), table);
  bool keys_changed = !writes;
  std::set<std::string> compacted;
  for (const Instant& instant : writes.value_or(std::vector<Instant>{})) {
    if (instant.time == own_instant) continue;
    keys_changed = keys_changed || instant.action != Action::kCompaction;
    if (keys_changed) break;
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
    for (const WriteStat& stat : metadata->stats) compacted.insert(stat.partition);
  }
  if (keys_changed) {
    *this = GroupDirectory(table, threads_, blank_);
    return true;
  }
  std::erase_if(compacted, [&](const std::string& partition) { return blank_ || !IsListed(partition); });
  ARROW_RETURN_NOT_OK(Refresh(compacted));
  return false;
}

GroupNumber GroupDirectory::Put(FileSlice slice) {
  const auto [entry, is_new] = numbers_[slice.partition].try_emplace(slice.file_id, groups_.size());
  if (is_new) groups_.emplace_back();
  groups_[entry->second].slice = std::move(slice);
  groups_[entry->second].is_planned = false;
  return entry->second;
}

GroupNumber GroupDirectory::Plan(const std::string& partition) {
  const GroupNumber number = Put({.partition = partition, .file_id = NewFileId()});
  groups_[number].is_planned = groups_[number].indexed = true;
  return number;
}

Status GroupDirectory::Refresh(const std::set<std::string>& partitions) {
  if (partitions.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(auto slices, table_.SnapshotOf(partitions));
  for (FileSlice& slice : slices) Put(std::move(slice));
  listed_.insert(partitions.begin(), partitions.end());
  return Status::OK();
}

Status GroupDirectory::List(std::set<std::string> partitions) {
  std::erase_if(partitions, [&](const std::string& partition) { return blank_ || IsListed(partition); });
  return Refresh(partitions);
}

Result<std::vector<GroupNumber>> GroupDirectory::InPartition(const std::string& partition) {
  ARROW_RETURN_NOT_OK(List({partition}));
  const auto numbers = numbers_[partition] | std::views::values;
  return std::vector(numbers.begin(), numbers.end());
}

Result<std::vector<GroupNumber>> GroupDirectory::All() {
  if (!blank_ && !all_listed_) {
    ARROW_ASSIGN_OR_RAISE(auto slices, table_.Snapshot(threads_));
    for (FileSlice& slice : slices) {
      if (!listed_.contains(slice.partition)) Put(std::move(slice));
    }
    all_listed_ = true;
  }
  const auto numbers = std::views::iota(GroupNumber{0}, static_cast<GroupNumber>(groups_.size()));
  return std::vector(numbers.begin(), numbers.end());
}

void GroupDirectory::AddFiles(std::span<const WriteStat> stats) {
  for (const WriteStat& stat : stats) {
    const auto& numbers = numbers_[stat.partition];
    std::optional<LogFile> log = ParseLogFileName(FileNameOf(stat));
    if (!log) {
      const auto known = numbers.find(stat.file_id);
      if (known == numbers.end() || groups_[known->second].is_planned) Put(SliceOfBaseFile(stat));
      continue;
    }
    log->size = stat.file_size;
    FileSlice& slice = groups_[numbers.at(stat.file_id)].slice;
    if (log->instant < slice.base_instant || std::ranges::count(slice.log_files, *log) > 0) continue;
    slice.log_files.push_back(*std::move(log));
  }
}

void GroupDirectory::SetBaseFile(GroupNumber number, const WriteStat& stat) {
  auto& numbers = numbers_[stat.partition];
  numbers.erase(groups_[number].slice.file_id);
  numbers[stat.file_id] = number;
  groups_[number].slice = SliceOfBaseFile(stat);
}

}  // namespace aglet::hudi
