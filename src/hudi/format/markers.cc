#include "hudi/format/markers.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "hudi/format/file_names.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kMarkerInfix = ".marker.";
constexpr std::string_view kAppend = "APPEND";
constexpr std::string_view kListPrefix = "MARKERS";

// `marker` is relative to the instant's marker folder. Anything that is not a marker is ignored.
void AddMarkedFile(std::string_view marker, std::string_view instant, std::vector<MarkedFile>& files) {
  const size_t infix = marker.rfind(kMarkerInfix);
  if (infix == std::string_view::npos) return;
  const auto [partition, name] = SplitPath(marker.substr(0, infix));
  const auto base = ParseBaseFileName(name);
  const auto log = ParseLogFileName(name);
  if (!base && !log) return;
  MarkedFile file{.partition = std::string(partition), .file_id = base ? base->file_id : log->file_id};
  // An APPEND marker may spell the slice like a base file. Only Aglet's are sure to name a log that is wholly theirs.
  const bool is_own_log = log && *log == MakeLogFile(log->file_id, log->instant, log->version, instant);
  if (marker.ends_with(kAppend) && !is_own_log) {
    file.base_instant = base ? base->instant : log->instant;
  } else {
    file.name = name;
  }
  if (!file.name.empty() || std::ranges::find(files, file) == files.end()) files.push_back(std::move(file));
}

}  // namespace

Status WriteMarker(Storage& storage, const TableConfig& config, std::string_view instant, std::string_view partition,
                   std::string_view file_name) {
  const bool appends = !config.has_timeline_v2() && ParseLogFileName(file_name);
  const std::string marker = absl::StrCat(JoinPath(partition, file_name), kMarkerInfix, appends ? kAppend : "CREATE");
  const std::string path = JoinPath(JoinPath(kMarkersFolder, instant), marker);
  // Each is the cheaper way there.
  if (storage.traits().remote) return storage.Replace(path, "", Durability::kUnsynced);
  const Status status = storage.CreateIfAbsent(path, "", Durability::kUnsynced);
  return status.IsAlreadyExists() ? Status::OK() : status;
}

Result<std::vector<MarkedFile>> ListMarkedFiles(Storage& storage, std::string_view instant) {
  const std::string root = JoinPath(kMarkersFolder, instant);
  std::vector<MarkedFile> files;
  for (std::vector<std::string> folders(1); !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    ARROW_ASSIGN_OR_RAISE(const std::vector<FileEntry> entries, storage.List(JoinPath(root, folder)));
    for (const FileEntry& entry : entries) {
      const std::string path = JoinPath(folder, entry.name);
      if (entry.is_folder) {
        folders.push_back(path);
      } else if (folder.empty() && entry.name.starts_with(kListPrefix)) {
        ARROW_ASSIGN_OR_RAISE(const std::string list, storage.Read(JoinPath(root, path)));
        for (const std::string_view line : absl::StrSplit(list, '\n')) AddMarkedFile(line, instant, files);
      } else {
        AddMarkedFile(path, instant, files);
      }
    }
  }
  return files;
}

Status DeleteMarkers(Storage& storage, std::string_view instant) {
  return storage.DeleteFolder(JoinPath(kMarkersFolder, instant));
}

}  // namespace aglet::hudi
