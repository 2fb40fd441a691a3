// The archive before table version 8: log files .commits_.archive.<number>_<write token>, whose Avro blocks hold
// HoodieArchivedMetaEntry records, the newest in the highest number.
//
// Aglet adds a block by making the next file from its newest one and the block, and deleting the newest. When that has
// grown to kTailBytes, the file before joins them. So an append costs little, and files are few.
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "hudi/format/archive_layouts.h"
#include "hudi/format/avro_json.h"
#include "hudi/format/file_names.h"
#include "hudi/format/json_fields.h"
#include "hudi/format/log_block.h"
#include "hudi/format/stored_rows.h"
#include "hudi/format/timeline_schemas.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kNamePrefix = ".commits_.archive.";
constexpr std::string_view kOwnSuffix = "_0-0-0";
constexpr int64_t kTailBytes = 512 << 10;
constexpr int64_t kFileBytes = 16 << 20;
constexpr int64_t kRecordsAtOnce = 256;

// Aglet's blocks say in their header what they span, so that a reader can pass over them. Java ignores both keys here.
constexpr LogHeaderKey kNewestInstant = LogHeaderKey::kInstantTime;
constexpr LogHeaderKey kOldestWrite = LogHeaderKey::kTargetInstantTime;

struct ArchiveFile {
  std::string path;
  int64_t number = 0;
  int64_t size = 0;

  bool is_own() const { return path.ends_with(kOwnSuffix); }
};

// Newest first.
Result<std::vector<ArchiveFile>> ListFiles(const Timeline& timeline) {
  const std::string folder = ArchiveFolder(timeline.config());
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileEntry> entries, timeline.storage().List(folder));
  std::vector<ArchiveFile> files;
  for (const FileEntry& entry : entries) {
    std::string_view rest = entry.name;
    int32_t number = 0;
    if (absl::ConsumePrefix(&rest, kNamePrefix) && absl::SimpleAtoi(rest.substr(0, rest.find('_')), &number)) {
      files.push_back({JoinPath(folder, entry.name), number, entry.size});
    }
  }
  std::ranges::sort(files, std::greater(), &ArchiveFile::number);
  return files;
}

const char* MetadataField(const Instant& instant) {
  if (instant.is_write()) return instant.is_replace() ? "hoodieReplaceCommitMetadata" : "hoodieCommitMetadata";
  if (instant.action == Action::kClean) return "hoodieCleanMetadata";
  return instant.action == Action::kRollback ? "hoodieRollbackMetadata" : nullptr;
}

Result<std::string> EncodeEntry(const Timeline& timeline, const Instant& instant) {
  Json entry;
  entry["commitTime"] = instant.time;
  entry["actionType"] = ActionName(StoredAction(timeline.config(), instant.action, State::kCompleted));
  entry["actionState"] = StateName(State::kCompleted);
  entry["stateTransitionTime"] = instant.completion_time;
  const std::string file = timeline.storage().Describe(timeline.PathOf(instant, State::kCompleted));
  if (instant.is_write()) {
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata metadata, ReadCommitMetadata(timeline, instant));
    entry[MetadataField(instant)] = ToJson(metadata);
  } else if (const char* field = MetadataField(instant)) {
    ARROW_ASSIGN_OR_RAISE(const std::string content, timeline.Read(instant, State::kCompleted));
    if (!content.empty()) {
      ARROW_ASSIGN_OR_RAISE(entry[field], Annotate(DecodeAvroContainer(content), file));
    }
  }
  return Annotate(EncodeAvroDatum(SchemaOf(TimelineRecord::kArchivedMetaEntry), entry), file);
}

Result<std::string> EncodeBlock(const Timeline& timeline, std::span<const Instant> instants) {
  LogHeader header = {{LogHeaderKey::kSchema, SchemaOf(TimelineRecord::kArchivedMetaEntry).dump()},
                      {kNewestInstant, instants.back().time}};
  std::vector<std::string> entries;
  for (const Instant& instant : instants) {
    ARROW_ASSIGN_OR_RAISE(entries.emplace_back(), EncodeEntry(timeline, instant));
    if (instant.is_write()) header.emplace(kOldestWrite, instant.time);
  }
  return MakeAvroBlock(header, entries);
}

// Collects instants from the newest file backwards.
class Search {
 public:
  Search(std::string_view since, ArchiveDetail detail) : since_(since), detail_(detail) {}

  // Writes are archived in order, so once an older one is met, earlier files hold no wanted one.
  bool met_older_write() const { return met_older_write_; }
  std::vector<ArchivedInstant> TakeFound() { return std::move(found_); }

  Status ReadFile(const std::shared_ptr<arrow::io::RandomAccessFile>& file, bool is_own) {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
    for (int64_t offset = 0; offset < size;) {
      ARROW_ASSIGN_OR_RAISE(const LogFrame frame, ReadLogFrame(*file, size, offset));
      // Java leaves a torn block when it dies, and archives those instants again.
      if (frame.type == LogBlockType::kCorrupt && is_own) return Status::IOError("corrupt block at byte ", offset);
      offset = frame.end;
      if (frame.type != LogBlockType::kAvro) continue;
      if (!frame.Get(kNewestInstant).empty() && frame.Get(kNewestInstant) < since_) {
        met_older_write_ |= !frame.Get(kOldestWrite).empty();
      } else {
        ARROW_RETURN_NOT_OK(CatchDamage([&] { return ReadBlock(file, frame); }));
      }
    }
    return Status::OK();
  }

 private:
  Status ReadBlock(const std::shared_ptr<arrow::io::RandomAccessFile>& file, const LogFrame& frame) {
    const Json schema = Json::parse(frame.Get(LogHeaderKey::kSchema));
    ARROW_ASSIGN_OR_RAISE(AvroBlockRecords records, AvroBlockRecords::Open(file, frame));
    for (std::vector<std::string_view> datums; records.remaining() > 0;) {
      ARROW_RETURN_NOT_OK(records.Next(kRecordsAtOnce, datums));
      ARROW_ASSIGN_OR_RAISE(const Json entries, DecodeAvroDatums(schema, datums));
      for (const Json& entry : entries) ARROW_RETURN_NOT_OK(Add(entry));
    }
    return Status::OK();
  }

  Status Add(const Json& entry) {
    // Java archives the pending states too.
    const std::optional<Action> action = ParseAction(Field(entry, "actionType"));
    if (!action || Field<std::string>(entry, "actionState", "COMPLETED") != "COMPLETED") return Status::OK();
    const std::string time = Field(entry, "commitTime");
    ArchivedInstant archived{{time, *action, State::kCompleted, Field(entry, "stateTransitionTime", time)}};
    if (time < since_) {
      met_older_write_ |= archived.instant.is_write();
      return Status::OK();
    }
    if (archived.instant.is_write() && detail_ == ArchiveDetail::kCommitMetadata) {
      const Json& json = Member(entry, MetadataField(archived.instant));
      ARROW_ASSIGN_OR_RAISE(archived.metadata, json.is_null() ? CommitMetadata() : CommitMetadataFromJson(json));
      archived.metadata->compacted |= archived.metadata->operation == "COMPACT";  // Hudi 0.x drops the flag
    }
    found_.push_back(std::move(archived));
    return Status::OK();
  }

  std::string_view since_;
  ArchiveDetail detail_;
  std::vector<ArchivedInstant> found_;
  bool met_older_write_ = false;
};

}  // namespace

Status AppendToArchiveLog(const Timeline& timeline, std::span<const Instant> instants) {
  Storage& storage = timeline.storage();
  ARROW_ASSIGN_OR_RAISE(const std::string block, EncodeBlock(timeline, instants));
  ARROW_ASSIGN_OR_RAISE(const std::vector<ArchiveFile> files, ListFiles(timeline));
  size_t joined = 0;
  if (!files.empty() && files[0].is_own()) {
    if (files.size() > 1 && files[1].is_own() && files[1].size + files[0].size < kFileBytes) joined = 2;
    if (files[0].size < kTailBytes) joined = 1;
  }
  std::string content;
  for (const ArchiveFile& file : std::span(files).first(joined) | std::views::reverse) {
    ARROW_ASSIGN_OR_RAISE(const std::string blocks, storage.Read(file.path));
    content += blocks;
  }
  const std::string name = absl::StrCat(kNamePrefix, files.empty() ? 1 : files[0].number + 1, kOwnSuffix);
  const std::string path = JoinPath(ArchiveFolder(timeline.config()), name);
  ARROW_RETURN_NOT_OK(storage.CreateIfAbsent(path, content.append(block), Durability::kSynced));
  // A crash here leaves instants twice, which readers allow for.
  for (size_t i = 0; i < joined; ++i) ARROW_RETURN_NOT_OK(storage.Delete(files[i].path, Durability::kUnsynced));
  return Status::OK();
}

Result<std::vector<ArchivedInstant>> ReadArchiveLog(const Timeline& timeline, std::string_view since,
                                                    ArchiveDetail detail) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<ArchiveFile> files, ListFiles(timeline));
  Search search(since, detail);
  for (const ArchiveFile& file : files) {
    ARROW_ASSIGN_OR_RAISE(const auto opened, timeline.storage().Open(file.path));
    if (const Status status = search.ReadFile(opened, file.is_own()); !status.ok()) {
      return status.IsKeyError() ? status : Damaged(timeline.storage().Describe(file.path), status);
    }
    if (search.met_older_write()) break;
  }
  return search.TakeFound();
}

}  // namespace aglet::hudi
