#include "hudi/read/live_files.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "hudi/format/archive.h"

namespace aglet::hudi {
namespace {

constexpr size_t kManySupersededFiles = 32;
// Reading more commits than these costs about as much as a listing.
constexpr size_t kMostCommits = 60;
// The key of a table whose only partition is its root. No partition has this path.
constexpr const char* kWholeTable = "/";

bool MayHaveArchivedWrites(const Timeline& timeline) {
  const auto archived = ReadArchive(timeline, "", ArchiveDetail::kInstants);
  return !archived.ok() || std::ranges::any_of(*archived, &Instant::is_completed_write, &ArchivedInstant::instant);
}

// Nothing if one is a log that Java may append to, or cancel by another that no commit names.
std::optional<std::vector<FileEntry>> LatestFiles(const TableConfig& config, std::span<const FileGroup> groups) {
  std::vector<FileEntry> files;
  for (const FileGroup& group : groups) {
    const std::optional<FileSlice> slice = SnapshotSlice(config, group);
    if (!slice) continue;
    if (slice->base_file) files.push_back({.name = slice->base_file->name, .size = slice->base_file->size});
    for (const LogFile& log : slice->log_files) {
      if (!WriterOf(config, log)) return std::nullopt;
      files.push_back({.name = log.name, .size = log.size});
    }
  }
  return files;
}

}  // namespace

std::optional<std::vector<Instant>> WritesBetween(const Timeline& older, const Timeline& newer) {
  auto known = older.instants() | std::views::filter(&Instant::is_completed_write);
  auto writes = newer.instants() | std::views::filter(&Instant::is_completed_write);
  // Archival goes oldest first, so nothing new has been archived while the last known write is still active.
  if (!known.empty() && newer.Find(known.back().time) == nullptr) return std::nullopt;
  if (known.empty() && !writes.empty() && (std::ranges::distance(writes) > 1 || MayHaveArchivedWrites(newer))) {
    return std::nullopt;
  }
  for (const Instant& pending : older.Pending()) {
    if (pending.is_write() && !known.empty() && newer.IsArchived(pending.time)) return std::nullopt;
  }
  std::vector<Instant> added;
  std::ranges::set_difference(writes, known, std::back_inserter(added), {}, &Instant::time, &Instant::time);
  return added;
}

Result<std::optional<PartitionListing>> LiveFiles::Recall(const Table& table, const std::string& key) {
  std::optional<Known> known;
  {
    const std::lock_guard lock(mutex_);
    if (auto node = known_.extract(key)) known = std::move(node.mapped());
  }
  if (!known) return std::nullopt;
  const auto writes = WritesBetween(known->as_of, table.timeline());
  const auto is_gone = [&](const Instant& old) {
    return old.is_completed_write() && !table.timeline().IsCommitted(old.time);
  };
  if (!writes || writes->size() > kMostCommits || std::ranges::any_of(known->as_of.instants(), is_gone)) {
    return std::nullopt;
  }
  PartitionListing listing{key == kWholeTable ? "" : key, std::move(known->files)};
  for (const Instant& write : *writes) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(write));
    for (const WriteStat& stat : metadata->stats) {
      if (stat.partition != listing.path && key != kWholeTable) continue;
      std::string name = FileNameOf(stat);
      if (stat.partition != listing.path || stat.file_size <= 0 || WriterOf(table.config(), name) != write.time) {
        return std::nullopt;
      }
      listing.files.push_back({.name = std::move(name), .size = stat.file_size});
    }
  }
  return listing;
}

Status LiveFiles::AddGroups(const Table& table, const PartitionListing& listing, const std::string& key, bool keep,
                            std::vector<FileGroup>& groups) {
  ARROW_ASSIGN_OR_RAISE(auto built, BuildFileGroups(table.timeline(), table.states(), listing.path, listing.files));
  if (keep || listing.files.size() >= built.size() + kManySupersededFiles) {
    auto latest = LatestFiles(table.config(), built);
    if (latest && (keep || listing.files.size() >= latest->size() + kManySupersededFiles)) {
      const std::lock_guard lock(mutex_);
      known_.insert_or_assign(key, Known{table.timeline(), *std::move(latest)});
    }
  }
  std::ranges::move(built, std::back_inserter(groups));
  return Status::OK();
}

void LiveFiles::ForgetOld(const Timeline& timeline) {
  const std::vector<Instant>& instants = timeline.instants();
  const std::lock_guard lock(mutex_);
  std::erase_if(known_, [&](const auto& entry) {
    const std::vector<Instant>& then = entry.second.as_of.instants();
    return then.empty() || instants.empty() ||
           then.back().time < instants[instants.size() - std::min(instants.size(), 2 * kMostCommits)].time;
  });
}

Result<std::vector<FileGroup>> LiveFiles::GroupsOf(const Table& table, const std::set<std::string>& partitions) {
  ForgetOld(table.timeline());
  std::vector<FileGroup> groups;
  std::set<std::string> unknown;
  for (const std::string& partition : partitions) {
    ARROW_ASSIGN_OR_RAISE(const auto recalled, Recall(table, partition));
    if (!recalled) unknown.insert(partition);
    if (recalled) ARROW_RETURN_NOT_OK(AddGroups(table, *recalled, partition, true, groups));
  }
  ARROW_ASSIGN_OR_RAISE(const auto listings, ListThese(table.storage(), 1, unknown));
  for (const PartitionListing& listing : listings) {
    ARROW_RETURN_NOT_OK(AddGroups(table, listing, listing.path, false, groups));
  }
  if (unknown.size() < partitions.size()) std::ranges::stable_sort(groups, {}, &FileGroup::partition);
  return groups;
}

Result<std::vector<FileGroup>> LiveFiles::AllGroups(const Table& table, int threads) {
  ForgetOld(table.timeline());
  std::vector<FileGroup> groups;
  ARROW_ASSIGN_OR_RAISE(const auto recalled, Recall(table, kWholeTable));
  if (recalled) {
    ARROW_RETURN_NOT_OK(AddGroups(table, *recalled, kWholeTable, true, groups));
    return groups;
  }
  ARROW_ASSIGN_OR_RAISE(const auto listings, ListPartitions(table.storage(), threads));
  const bool only_root = listings.size() == 1 && listings[0].path.empty();
  for (const PartitionListing& listing : listings) {
    ARROW_RETURN_NOT_OK(AddGroups(table, listing, only_root ? kWholeTable : listing.path, false, groups));
  }
  return groups;
}

}  // namespace aglet::hudi
