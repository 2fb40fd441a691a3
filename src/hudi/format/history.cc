// The archive from table version 8 on, a log-structured merge tree in one folder:
//   <oldest time>_<newest time>_<level>.parquet   see history_file.h
//   manifest_<version>                            JSON: {"files": [{"fileName", "fileLen"}]}
//   _version_                                     the current manifest's version, in decimal
// They are written in that order. Aglet goes by the highest manifest, as a paused writer may put an old _version_ back.
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <set>
#include <utility>

#include "hudi/format/archive_layouts.h"
#include "hudi/format/file_names.h"
#include "hudi/format/history_file.h"
#include "hudi/format/json_fields.h"
#include "hudi/format/stored_rows.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kVersionName = "_version_";
constexpr std::string_view kManifestPrefix = "manifest_";
constexpr std::string_view kExtension = ".parquet";
constexpr size_t kFilesPerMerge = 10;
constexpr int kTopLevel = 9;  // Java reads one digit
// Merging happens under the table lock, so larger files are left alone.
constexpr int64_t kMaxMergedInputBytes = 2 << 20;
constexpr int kManifestsKept = 3;  // for readers that are under way

struct HistoryFile {
  std::string oldest;
  std::string newest;
  int level = 0;
  int64_t size = 0;

  std::string name() const { return absl::StrCat(oldest, "_", newest, "_", level, kExtension); }
  auto operator<=>(const HistoryFile&) const = default;
};

std::optional<int> ManifestVersion(std::string_view name) {
  int version = 0;
  if (!absl::ConsumePrefix(&name, kManifestPrefix) || !absl::SimpleAtoi(name, &version)) return std::nullopt;
  return version;
}

std::optional<HistoryFile> ParseHistoryName(std::string_view name) {
  if (!absl::ConsumeSuffix(&name, kExtension)) return std::nullopt;
  const std::vector<std::string> parts = absl::StrSplit(name, '_');
  int level = 0;
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[2], &level)) return std::nullopt;
  return HistoryFile{parts[0], parts[1], level};
}

Result<std::vector<HistoryFile>> ParseManifest(std::string_view text) {
  std::vector<HistoryFile> files;
  const Json manifest = Json::parse(text);
  for (const Json& entry : manifest.at("files")) {
    const std::string name = Field(entry, "fileName");
    std::optional<HistoryFile> file = ParseHistoryName(name);
    if (!file) return Status::IOError("it names '", name, "'");
    file->size = Field<int64_t>(entry, "fileLen");
    files.push_back(*std::move(file));
  }
  return files;
}

class History {
 public:
  static Result<History> Load(const Timeline& timeline) {
    History history(timeline);
    ARROW_ASSIGN_OR_RAISE(history.version_, history.ReadVersion());
    if (history.version_ > 0) {
      ARROW_ASSIGN_OR_RAISE(history.files_, history.ReadManifest(history.version_));
    }
    return history;
  }

  // Gives `sink` the rows of every file that reaches `since`.
  Status Read(std::string_view since, HistoryColumns columns, const HistoryRowSink& sink) const {
    for (const HistoryFile& file : files_) {
      if (file.newest >= since) ARROW_RETURN_NOT_OK(ReadHistoryFile(*storage_, PathOf(file.name()), columns, sink));
    }
    return Status::OK();
  }

  Status AddFile(HistoryFile file, const std::function<Status(const HistoryRowSink&)>& produce) {
    ARROW_ASSIGN_OR_RAISE(const std::string content, EncodeHistoryFile(produce));
    // One of that name has the same instants, unless a crash cut it short.
    ARROW_RETURN_NOT_OK(storage_->Replace(PathOf(file.name()), content, Durability::kSynced));
    file.size = std::ssize(content);
    files_.push_back(std::move(file));
    return Status::OK();
  }

  // Merges a level's oldest small files into one of the next, if there are enough.
  Status Merge(int level) {
    std::ranges::sort(files_);
    std::vector<HistoryFile> inputs;
    for (const HistoryFile& file : files_) {
      if (file.level == level && file.size <= kMaxMergedInputBytes) inputs.push_back(file);
    }
    if (inputs.size() < kFilesPerMerge) return Status::OK();
    inputs.resize(kFilesPerMerge);
    std::erase_if(files_, [&](const HistoryFile& file) { return std::ranges::binary_search(inputs, file); });
    const HistoryFile merged{inputs.front().oldest, std::ranges::max(inputs, {}, &HistoryFile::newest).newest,
                             level + 1};
    return AddFile(merged, [&](const HistoryRowSink& sink) {
      for (const HistoryFile& input : inputs) {
        ARROW_RETURN_NOT_OK(ReadHistoryFile(*storage_, PathOf(input.name()), HistoryColumns::kAll, sink));
      }
      return Status::OK();
    });
  }

  Status Publish() {
    Json manifest;
    for (const HistoryFile& file : files_)
      manifest["files"].push_back({{"fileName", file.name()}, {"fileLen", file.size}});
    ++version_;
    return storage_->CreateIfAbsent(ManifestPath(version_), manifest.dump(), Durability::kSynced);
  }

  // Again, if another writer has gone further meanwhile.
  static Status PointToLatest(const Timeline& timeline) {
    const History history(timeline);
    for (int written = 0;;) {
      ARROW_ASSIGN_OR_RAISE(const int version, history.ReadVersion());
      if (version == written) return Status::OK();
      written = version;
      ARROW_RETURN_NOT_OK(
          history.storage_->Replace(history.PathOf(kVersionName), std::to_string(version), Durability::kSynced));
    }
  }

  Status DeleteUnused() const {
    ARROW_ASSIGN_OR_RAISE(const std::vector<FileEntry> entries, storage_->List(folder_));
    std::set<std::string> used;
    for (const FileEntry& entry : entries) {
      const std::optional<int> version = ManifestVersion(entry.name);
      if (!version) continue;
      if (*version <= version_ - kManifestsKept) {
        ARROW_RETURN_NOT_OK(storage_->Delete(PathOf(entry.name), Durability::kUnsynced));
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(const std::vector<HistoryFile> files, ReadManifest(*version));
      for (const HistoryFile& file : files) used.insert(file.name());
    }
    const std::string newest = std::ranges::max(files_, {}, &HistoryFile::newest).newest;
    for (const FileEntry& entry : entries) {
      // One that reaches further may be about to enter another writer's manifest.
      const std::optional<HistoryFile> file = ParseHistoryName(entry.name);
      if (!file || file->newest > newest || used.contains(entry.name)) continue;
      ARROW_RETURN_NOT_OK(storage_->Delete(PathOf(entry.name), Durability::kUnsynced));
    }
    return Status::OK();
  }

 private:
  explicit History(const Timeline& timeline)
      : storage_(&timeline.storage()), folder_(ArchiveFolder(timeline.config())) {}

  std::string PathOf(std::string_view name) const { return JoinPath(folder_, name); }
  std::string ManifestPath(int version) const { return PathOf(absl::StrCat(kManifestPrefix, version)); }

  // 0 if there is no manifest.
  Result<int> ReadVersion() const {
    ARROW_ASSIGN_OR_RAISE(const std::vector<FileEntry> entries, storage_->List(folder_));
    int latest = 0;
    for (const FileEntry& entry : entries) latest = std::max(latest, ManifestVersion(entry.name).value_or(0));
    return latest;
  }

  Result<std::vector<HistoryFile>> ReadManifest(int version) const {
    ARROW_ASSIGN_OR_RAISE(const std::string text, storage_->Read(ManifestPath(version)));
    Result<std::vector<HistoryFile>> files = CatchDamage([&] { return ParseManifest(text); });
    if (!files.ok()) return Damaged(storage_->Describe(ManifestPath(version)), files.status());
    return files;
  }

  Storage* storage_;
  std::string folder_;
  int version_ = 0;
  std::vector<HistoryFile> files_;
};

Result<HistoryRow> MakeRow(const Timeline& timeline, const Instant& instant) {
  HistoryRow row{instant.time, instant.completion_time,
                 std::string(ActionName(StoredAction(timeline.config(), instant.action, State::kCompleted)))};
  ARROW_ASSIGN_OR_RAISE(row.metadata, timeline.Read(instant, State::kCompleted));
  const Status plan = timeline.Read(instant, State::kRequested).Value(&row.plan);
  if (!plan.IsKeyError()) ARROW_RETURN_NOT_OK(plan);
  return row;
}

}  // namespace

Result<std::vector<ArchivedInstant>> ReadHistory(const Timeline& timeline, std::string_view since,
                                                 ArchiveDetail detail) {
  ARROW_ASSIGN_OR_RAISE(const History history, History::Load(timeline));
  const bool with_metadata = detail == ArchiveDetail::kCommitMetadata;
  std::vector<ArchivedInstant> found;
  const auto add = [&](HistoryRow row) {
    const std::optional<Action> action = ParseAction(row.action);
    if (!action || row.time < since) return Status::OK();
    // Instants from before an upgrade may have no completion time.
    if (row.completion_time.empty()) row.completion_time = row.time;
    ArchivedInstant& archived = found.emplace_back();
    archived.instant = {std::move(row.time), *action, State::kCompleted, std::move(row.completion_time)};
    if (with_metadata && archived.instant.is_write()) {
      ARROW_ASSIGN_OR_RAISE(archived.metadata, DecodeCommitMetadata(row.metadata));
    }
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(
      history.Read(since, with_metadata ? HistoryColumns::kAndMetadata : HistoryColumns::kInstant, add));
  return found;
}

Status AppendToHistory(const Timeline& timeline, std::span<const Instant> instants) {
  ARROW_ASSIGN_OR_RAISE(History history, History::Load(timeline));
  ARROW_RETURN_NOT_OK(history.AddFile({instants.front().time, instants.back().time}, [&](const HistoryRowSink& sink) {
    for (const Instant& instant : instants) {
      ARROW_ASSIGN_OR_RAISE(HistoryRow row, MakeRow(timeline, instant));
      ARROW_RETURN_NOT_OK(sink(std::move(row)));
    }
    return Status::OK();
  }));
  for (int level = 0; level < kTopLevel; ++level) ARROW_RETURN_NOT_OK(history.Merge(level));
  ARROW_RETURN_NOT_OK(history.Publish());
  return history.DeleteUnused();
}

Status PointJavaToHistory(const Timeline& timeline) { return History::PointToLatest(timeline); }

}  // namespace aglet::hudi
