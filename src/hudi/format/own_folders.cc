#include "hudi/format/own_folders.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/parallel.h"
#include "hudi/format/file_names.h"
#include "storage/location.h"

namespace aglet::hudi {

bool IsSafeFolder(std::string_view path) {
  for (const std::string_view name : absl::StrSplit(path, '/')) {
    if (name.empty() || IsHidden(name) || absl::StartsWithIgnoreCase(name, kMetaFolder)) return false;
  }
  return path.find('\0') == std::string_view::npos;
}

bool IsTableRoot(std::span<const FileEntry> entries) {
  return std::ranges::count(entries, kMetaFolder, &FileEntry::name) > 0;
}

Result<std::optional<std::string>> FindTableWithin(Storage& storage) {
  std::optional<std::string> found;
  std::mutex mutex;
  for (std::vector<std::string> next(1); !next.empty() && !found;) {
    const std::vector<std::string> level = std::exchange(next, {});
    ARROW_RETURN_NOT_OK(ParallelFor(storage.Threads(), level.size(), [&](size_t i) {
      ARROW_ASSIGN_OR_RAISE(const auto entries, storage.List(level[i]));
      const std::lock_guard lock(mutex);
      if (!level[i].empty() && IsTableRoot(entries)) found = level[i];
      for (const FileEntry& entry : entries) {
        if (entry.is_folder && entry.name != kMetaFolder) next.push_back(JoinPath(level[i], entry.name));
      }
      return Status::OK();
    }));
  }
  return found;
}

Result<std::set<std::string>> OwnFolders(Storage& storage, std::set<std::string> paths) {
  std::erase_if(paths, [](const std::string& path) { return !path.empty() && !IsSafeFolder(path); });
  std::set<std::string> distinct;
  for (const std::string& path : paths) {
    for (auto folder = SplitPath(path).first; !folder.empty(); folder = SplitPath(folder).first)
      distinct.emplace(folder);
  }
  const std::vector<std::string> above(distinct.begin(), distinct.end());
  std::mutex mutex;
  ARROW_RETURN_NOT_OK(ParallelFor(storage.Threads(), above.size(), [&](size_t i) {
    ARROW_ASSIGN_OR_RAISE(const bool is_table, storage.Exists(JoinPath(above[i], kMetaFolder)));
    const std::lock_guard lock(mutex);
    if (is_table) std::erase_if(paths, [&](const std::string& path) { return path.starts_with(above[i] + "/"); });
    return Status::OK();
  }));
  return paths;
}

}  // namespace aglet::hudi
