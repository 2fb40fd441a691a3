#include "hudi/services/stray_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/quantity_text.h"
#include "hudi/format/archive.h"

namespace aglet::hudi {
namespace {

struct DataFile {
  std::string path;
  std::string instant;
  // Whether that instant wrote it. Java's logs before version 8 name only the instant that began their slice.
  bool by_instant = true;
};

// As Hadoop's checksums, _SUCCESS, temporary files and the stand-ins for folders on object stores are.
bool IsAuxiliary(std::string_view name) {
  return name.starts_with('.') || name.starts_with('_') || name.ends_with('$');
}

class StrayFinder {
 public:
  StrayFinder(const Table& table, InvariantReport& report)
      : table_(table), storage_(table.storage()), report_(report) {}

  Status Run(int threads) {
    ARROW_ASSIGN_OR_RAISE(const auto partitions, ListPartitions(storage_, threads));
    std::map<std::string, std::vector<DataFile>> by_instant;
    for (const PartitionListing& partition : partitions) {
      for (const FileEntry& file : partition.files) {
        if (auto data = Classify(partition.path, file.name)) by_instant[data->instant].push_back(*std::move(data));
      }
    }
    // A writer's instant comes before its files and goes after them, so this one knows of all that were listed.
    ARROW_ASSIGN_OR_RAISE(const Timeline later, table_.timeline().Reload());
    if (!by_instant.empty() && later.IsArchived(by_instant.begin()->first)) {
      ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(later, "", ArchiveDetail::kInstants));
      for (const ArchivedInstant& old : archived) archived_.insert(old.instant.time);
    }
    for (const auto& [time, files] : by_instant) {
      const Instant* instant = table_.timeline().Find(time);
      if (instant != nullptr && instant->is_completed_write()) {
        ARROW_RETURN_NOT_OK(CheckNamedBy(*instant, files));
      } else if (later.Find(time) == nullptr && !MayBeArchived(later, time)) {
        ARROW_RETURN_NOT_OK(ReportOrphans(files, later.IsArchived(time)));
      }
    }
    return Status::OK();
  }

 private:
  void Stray(std::string_view path, std::string_view why) {
    report_.Add(Violation::kStray, fmt::format("{} {}", storage_.Describe(path), why));
  }

  std::optional<DataFile> Classify(const std::string& partition, const std::string& name) {
    std::string path = JoinPath(partition, name);
    if (const auto base = ParseBaseFileName(name); base && !IsAuxiliary(name)) return DataFile{path, base->instant};
    if (const auto log = ParseLogFileName(name)) {
      const std::optional<std::string> writer = WriterOf(table_.config(), *log);
      // No commit lists change data, or a log that only cancels blocks, which takes its slice's instant.
      const bool listed = writer && !log->is_cdc && (table_.config().has_timeline_v2() || writer != log->instant);
      return DataFile{path, writer.value_or(log->instant), listed};
    }
    if (!IsAuxiliary(name)) Stray(path, "is not one of Hudi's files");
    return std::nullopt;
  }

  // The start of an archive may have been deleted.
  bool MayBeArchived(const Timeline& timeline, const std::string& time) const {
    return timeline.IsArchived(time) && (archived_.empty() || time < *archived_.begin() || archived_.contains(time));
  }

  Status CheckNamedBy(const Instant& instant, const std::vector<DataFile>& files) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table_.Metadata(instant));
    std::set<std::string> named;
    for (const WriteStat& stat : metadata->stats) {
      named.insert(JoinPath(stat.partition, FileNameOf(stat)));
      for (const std::string& log : stat.log_files) named.insert(JoinPath(stat.partition, SplitPath(log).second));
    }
    for (const DataFile& file : files) {
      if (!file.by_instant || named.contains(file.path)) continue;
      Stray(file.path, fmt::format("is not among the files of commit {}, yet queries may read it", instant.time));
    }
    return Status::OK();
  }

  Status ReportOrphans(const std::vector<DataFile>& files, bool is_read) {
    const std::string& time = files[0].instant;
    // Then its writer is about to notice the rollback, or else the next one sweeps up.
    ARROW_ASSIGN_OR_RAISE(const auto markers, storage_.List(JoinPath(kMarkersFolder, time)));
    if (!markers.empty() && !is_read) return Status::OK();
    for (const DataFile& file : files) {
      // Java cancels the blocks of its logs, and leaves the files.
      ARROW_ASSIGN_OR_RAISE(const bool remains, file.by_instant ? storage_.Exists(file.path) : false);
      if (!remains) continue;
      Stray(file.path, fmt::format("is of the write {}, which never committed{}", time,
                                   is_read ? ", yet queries read it" : "; queries will read it once that is archived"));
    }
    return Status::OK();
  }

  const Table& table_;
  Storage& storage_;
  InvariantReport& report_;
  std::set<std::string> archived_;
};

Status ReportUnfinished(const Table& table, InvariantReport& report) {
  for (const Instant& instant : table.timeline().Pending()) {
    report.Add(Violation::kUnfinished, fmt::format("{} {} is pending", ActionName(instant.action), instant.time));
  }
  for (const std::string_view folder : {kMarkersFolder, kHeartbeatFolder}) {
    ARROW_ASSIGN_OR_RAISE(const auto entries, table.storage().List(folder));
    for (const FileEntry& entry : entries) {
      if (!IsDigits(entry.name)) continue;
      report.Add(Violation::kUnfinished, table.storage().Describe(JoinPath(folder, entry.name)) + " is left over");
    }
  }
  return Status::OK();
}

}  // namespace

Status FindStrayFiles(const Table& table, bool at_rest, const Runtime& runtime, InvariantReport& report) {
  ARROW_RETURN_NOT_OK(StrayFinder(table, report).Run(runtime.threads));
  if (at_rest) return ReportUnfinished(table, report);
  if (const size_t pending = table.timeline().Pending().size(); pending > 0) {
    report.notes.push_back(fmt::format("left out the files of {}, which no query reads yet",
                                       CountText(static_cast<int64_t>(pending), "pending instant")));
  }
  return Status::OK();
}

}  // namespace aglet::hudi
