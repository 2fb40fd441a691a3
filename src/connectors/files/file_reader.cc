#include "connectors/files/file_reader.h"

#include <arrow/io/interfaces.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "connectors/files/parquet_file.h"
#include "connectors/files/text_file.h"
#include "storage/location.h"

namespace aglet::files {
namespace {

constexpr int64_t kFingerprintBytes = 16 << 10;

// Of a file that gives no rows now.
class OnePiece final : public FileReader {
 public:
  explicit OnePiece(Piece piece) : piece_(std::move(piece)) { piece_.last = true; }
  Result<Piece> Next() override { return std::move(piece_); }

 private:
  Piece piece_;
};

// Of the first `size` bytes, by their two ends.
Result<uint64_t> Fingerprint(arrow::io::RandomAccessFile& input, int64_t size) {
  const int64_t head = std::min(size, kFingerprintBytes);
  const int64_t tail = std::min(size - head, kFingerprintBytes);
  ARROW_ASSIGN_OR_RAISE(const auto start, input.ReadAt(0, head));
  const uint64_t hash = XXH64(start->data(), start->size(), 0);
  if (tail == 0) return hash;
  ARROW_ASSIGN_OR_RAISE(const auto end, input.ReadAt(size - tail, tail));
  return XXH64(end->data(), end->size(), hash);
}

Result<bool> HasAt(arrow::io::RandomAccessFile& input, int64_t offset, std::string_view text) {
  if (offset < 0) return false;
  ARROW_ASSIGN_OR_RAISE(const auto found, input.ReadAt(offset, std::ssize(text)));
  return std::string_view(*found) == text;
}

// Decides how a monitored file is to be read, given what was read of it before.
class Follower {
 public:
  Follower(const Settings& settings, const FileTask& task, arrow::io::RandomAccessFile& input, FileMark& mark)
      : settings_(settings), task_(task), input_(input), mark_(mark) {}

  // Sets the mark to where reading starts, or gives the piece that stands for the file if it is not to be read.
  Result<std::optional<Piece>> Run(bool settled) {
    const bool is_text = settings_.format != nullptr;
    if (!settled) {
      ARROW_ASSIGN_OR_RAISE(const bool readable, is_text ? Result<bool>(!IsCompressed(task_.file.path))
                                                         : HasAt(input_, mark_.size - 4, "PAR1"));
      if (!readable) return Piece{.waits = true};
    }
    ARROW_ASSIGN_OR_RAISE(mark_.fingerprint, Fingerprint(input_, mark_.size));
    FileMark earlier = task_.earlier.value_or(FileMark());
    if (task_.gone) {
      // A file that was renamed more than once has left a mark under each name.
      for (const FileMark& gone : *task_.gone) {
        if (gone.fingerprint == mark_.fingerprint && gone.size == mark_.size && gone.offset > earlier.offset)
          earlier = gone;
      }
    }
    if (earlier.offset == 0) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const std::string change, FindChange(earlier, is_text));
    if (change.empty()) {
      mark_.offset = earlier.offset;
      mark_.line = earlier.line;
      mark_.flags = earlier.flags & ~uint64_t{FileMark::kFinished};
      return std::nullopt;
    }
    if (!settled) return Piece{.waits = true};
    switch (settings_.rewritten) {
      case Settings::Rewritten::kReadAgain: return std::nullopt;
      case Settings::Rewritten::kIgnore: mark_.flags = FileMark::kIgnored; return Piece{.mark = mark_};
      case Settings::Rewritten::kFail: break;
    }
    return Status::Invalid(change, ". Give new rows a new file name, or set '", kRewrittenOption,
                           "' to 'read-again' (all its rows) or 'ignore'");
  }

 private:
  // Empty if the file has at most grown by whole records.
  Result<std::string> FindChange(const FileMark& earlier, bool is_text) {
    const char* rewritten = "it was rewritten after it had been read";
    if (mark_.size == earlier.size) return mark_.fingerprint == earlier.fingerprint ? "" : rewritten;
    if (mark_.size < earlier.size || !is_text) return rewritten;
    ARROW_ASSIGN_OR_RAISE(const uint64_t fingerprint, Fingerprint(input_, earlier.size));
    if (fingerprint != earlier.fingerprint) return rewritten;
    if (!earlier.has(FileMark::kOpenLine) || IsCompressed(task_.file.path)) return "";
    for (const std::string_view line_end : {"\n", "\r"}) {
      ARROW_ASSIGN_OR_RAISE(const bool ended, HasAt(input_, earlier.offset, line_end));
      if (ended) return "";
    }
    return fmt::format("line {} was taken to be complete after '{}', and has grown since, so its row is wrong",
                       earlier.line, kSettleOption);
  }

  const Settings& settings_;
  const FileTask& task_;
  arrow::io::RandomAccessFile& input_;
  FileMark& mark_;
};

std::shared_ptr<arrow::Scalar> MetadataOf(const Storage& storage, const ListedFile& file, FileMetadata which) {
  switch (which) {
    case FileMetadata::kPath: return arrow::MakeScalar(PathWithoutServer(storage, file.path));
    case FileMetadata::kName: return arrow::MakeScalar(std::string(BaseName(file.path)));
    case FileMetadata::kSize: return arrow::MakeScalar(file.size);
    case FileMetadata::kModificationTime: break;
  }
  return std::make_shared<arrow::TimestampScalar>(file.modified.time_since_epoch().count(), arrow::TimeUnit::MILLI,
                                                  "UTC");
}

}  // namespace

Result<std::unique_ptr<FileReader>> FileReader::Open(const Settings& settings, Storage& storage, const FileTask& task,
                                                     const formats::Decoder* decoder) {
  const bool monitored = settings.monitor_interval.has_value();
  FileMark mark{task.file.size, task.file.modified.time_since_epoch().count()};
  if (mark.size == 0 && !task.earlier) {
    mark.flags = FileMark::kFinished;
    return std::make_unique<OnePiece>(Piece{.mark = mark});
  }
  if (!monitored && decoder == nullptr) return OpenParquetFile(settings, storage, task, mark);

  auto opened = storage.Open(task.file.path);
  if (opened.status().IsKeyError() && monitored) return std::make_unique<OnePiece>(Piece{});
  ARROW_ASSIGN_OR_RAISE(const auto input, std::move(opened));
  ARROW_ASSIGN_OR_RAISE(mark.size, input->GetSize());
  const StorageTraits traits = storage.traits();
  const bool whole = !monitored || (traits.remote && !traits.appendable);  // as an object is, once it is seen
  const bool settled = whole || (task.settled && mark.size == task.file.size);
  if (monitored) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Piece> instead, Annotate(Follower(settings, task, *input, mark).Run(settled),
                                                                 storage.Describe(task.file.path)));
    if (instead) return std::make_unique<OnePiece>(*std::move(instead));
  }
  if (decoder == nullptr) return OpenParquetFile(settings, storage, task, mark);
  const Growth growth = whole ? Growth::kNone : settled ? Growth::kPaused : Growth::kRecent;
  return OpenTextFile(settings, storage.Describe(task.file.path), input, mark, growth, *decoder);
}

Status DecodePiece(const Settings& settings, const Storage& storage, const ListedFile& file, formats::Decoder* decoder,
                   Piece& piece) {
  if (!piece.records.empty()) {
    if (piece.layout) static_cast<formats::CsvDecoder*>(decoder)->UseLayout(piece.layout);
    for (const formats::Record& record : piece.records) {
      Status status = decoder->Add(record.text);
      if (status.ok()) continue;
      if (!status.IsInvalid() || !settings.format->tolerant() || std::ssize(record.text) > formats::kMaxMessageBytes) {
        std::ignore = decoder->Finish();
        return Annotate(status, PlaceOf(storage, file, record.line));
      }
      piece.rejects.push_back({record, std::move(status)});
    }
    if (piece.layout) piece.empty_rows = std::ssize(piece.records) - std::ssize(piece.rejects) - decoder->rows();
    ARROW_ASSIGN_OR_RAISE(piece.batch, decoder->Finish());
    piece.records = {};
    if (piece.rejects.empty()) piece.text.reset();
  }
  const int64_t rows = piece.batch.size();
  if (rows == 0) return Status::OK();
  arrow::ArrayVector columns;
  for (const auto& [from, index] : settings.outputs) {
    if (from == OutputColumn::From::kContent) {
      columns.push_back(piece.batch.rows->column(index));
      continue;
    }
    const auto value = from == OutputColumn::From::kPartition
                           ? (*file.partition)[index]
                           : MetadataOf(storage, file, static_cast<FileMetadata>(index));
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), arrow::MakeArrayFromScalar(*value, rows));
  }
  piece.batch.rows = arrow::RecordBatch::Make(settings.schema, rows, std::move(columns));
  return Status::OK();
}

std::string PlaceOf(const Storage& storage, const ListedFile& file, int64_t line) {
  return fmt::format("{}, line {}", storage.Describe(file.path), line);
}

}  // namespace aglet::files
