#include "hudi/format/partitions.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "hudi/format/file_names.h"
#include "hudi/format/own_folders.h"
#include "hudi/format/properties.h"

namespace aglet::hudi {
namespace {

Status ListEach(Storage& storage, int threads, std::vector<PartitionListing>& folders) {
  return ParallelFor(storage.Threads(threads), folders.size(),
                     [&](size_t i) { return storage.List(folders[i].path).Value(&folders[i].files); });
}

bool IsOtherTable(const PartitionListing& folder) { return !folder.path.empty() && IsTableRoot(folder.files); }

}  // namespace

Status EnsurePartition(Storage& storage, std::string_view partition, std::string_view instant) {
  const std::string path = JoinPath(partition, kPartitionMetadataName);
  ARROW_ASSIGN_OR_RAISE(const bool exists, storage.Exists(path));
  if (exists) return Status::OK();
  const auto depth = partition.empty() ? 0 : std::ranges::count(partition, '/') + 1;
  const Properties content = {{"commitTime", std::string(instant)}, {"partitionDepth", std::to_string(depth)}};
  const Status status = storage.CreateIfAbsent(path, FormatProperties(content), Durability::kSynced);
  return status.IsAlreadyExists() ? Status::OK() : status;
}

Result<std::vector<PartitionListing>> ListPartitions(Storage& storage, int threads, const FolderFilter& filter) {
  std::vector<PartitionListing> partitions;
  for (std::vector<PartitionListing> level(1); !level.empty();) {
    ARROW_RETURN_NOT_OK(ListEach(storage, threads, level));
    std::vector<PartitionListing> next_level;
    for (PartitionListing& folder : level) {
      const auto has = [&](std::string_view prefix) {
        return std::ranges::any_of(folder.files, [&](const FileEntry& file) { return file.name.starts_with(prefix); });
      };
      if (IsOtherTable(folder)) continue;
      for (const FileEntry& entry : folder.files) {
        if (!entry.is_folder || entry.name == kMetaFolder) continue;
        std::string path = JoinPath(folder.path, entry.name);
        if (!filter || filter(path)) next_level.push_back({.path = std::move(path)});
      }
      // The name may end in the base files' extension.
      if (!has(kPartitionMetadataName)) continue;
      std::erase_if(folder.files, [](const FileEntry& entry) { return entry.is_folder; });
      partitions.push_back(std::move(folder));
    }
    level = std::move(next_level);
  }
  std::ranges::sort(partitions, {}, &PartitionListing::path);
  return partitions;
}

Result<std::vector<PartitionListing>> ListThese(Storage& storage, int threads, const std::set<std::string>& paths) {
  std::vector<PartitionListing> partitions;
  ARROW_ASSIGN_OR_RAISE(const std::set<std::string> own, OwnFolders(storage, paths));
  partitions.reserve(own.size());
  for (const std::string& path : own) partitions.push_back({.path = path});
  ARROW_RETURN_NOT_OK(ListEach(storage, threads, partitions));
  std::erase_if(partitions, IsOtherTable);
  return partitions;
}

}  // namespace aglet::hudi
