#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <utility>

#include "base/team.h"
#include "hudi/format/avro_rows.h"
#include "hudi/format/base_file.h"
#include "hudi/format/conform.h"
#include "hudi/format/delete_block.h"
#include "hudi/format/log_file.h"

namespace aglet::hudi {
namespace {

// A block's content as a file of its own.
class FileSection final : public arrow::io::RandomAccessFile {
 public:
  FileSection(std::shared_ptr<RandomAccessFile> file, int64_t offset, int64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  Result<int64_t> GetSize() override { return size_; }
  Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }
  Result<int64_t> Tell() const override { return position_; }

  // The inherited ReadAt is made of Seek and Read, under a lock.
  Status Seek(int64_t position) override {
    position_ = std::clamp<int64_t>(position, 0, size_);
    return Status::OK();
  }
  Result<int64_t> Read(int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(size, file_->ReadAt(offset_ + position_, std::min(size, size_ - position_), out));
    position_ += size;
    return size;
  }
  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto bytes, file_->ReadAt(offset_ + position_, std::min(size, size_ - position_)));
    position_ += bytes->size();
    return bytes;
  }

 private:
  std::shared_ptr<RandomAccessFile> file_;
  int64_t offset_;
  int64_t size_;
  int64_t position_ = 0;
};

class AvroStream final : public BatchStream {
 public:
  AvroStream(AvroBlockRecords records, AvroType record, std::shared_ptr<arrow::Schema> wanted, std::string name)
      : records_(std::move(records)),
        form_(std::make_shared<Form>(std::move(record), std::move(wanted), std::move(name))) {}

  Result<RecordBatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const Lazy decode, NextLazily());
    return decode ? decode() : nullptr;
  }

  Result<Lazy> NextLazily() override {
    std::vector<Piece> pieces;
    for (int64_t rows = 0, bytes = 0; records_.remaining() > 0 && rows < kBatchRows && bytes < kBatchBytes;) {
      auto& [buffer, datums] = pieces.emplace_back();
      ARROW_RETURN_NOT_OK(Damaged(form_->name, records_.Next(kBatchRows - rows, datums)));
      buffer = records_.piece();
      rows += std::ssize(datums);
      bytes += datums.back().data() + datums.back().size() - datums.front().data();
    }
    if (pieces.empty()) return Lazy();
    return Lazy([form = form_, pieces = std::move(pieces)]() -> Result<RecordBatchPtr> {
      const Result<RecordBatchPtr> rows = form->Decode(pieces);
      ARROW_RETURN_NOT_OK(Damaged(form->name, rows.status()));
      return Annotate(Conform(*rows, form->wanted), form->name);
    });
  }

 private:
  struct Piece {
    std::shared_ptr<arrow::Buffer> buffer;
    std::vector<std::string_view> datums;
  };

  struct Form {
    AvroType record;
    std::shared_ptr<arrow::Schema> wanted;
    std::string name;

    Result<RecordBatchPtr> Decode(std::span<const Piece> pieces) const {
      AvroRowDecoder decoder(record, *wanted);
      for (const Piece& piece : pieces) ARROW_RETURN_NOT_OK(decoder.Add(piece.datums));
      return decoder.Finish();
    }
  };

  AvroBlockRecords records_;
  std::shared_ptr<const Form> form_;
};

}  // namespace

LogBlock::LogBlock(Storage& storage, std::string path, LogFrame frame,
                   std::shared_ptr<arrow::io::RandomAccessFile> opened)
    : storage_(&storage), path_(std::move(path)), frame_(std::move(frame)), opened_(std::move(opened)) {}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> LogBlock::OpenFile() const {
  return opened_ ? opened_ : storage_->Open(path_);
}

Result<std::vector<std::string>> LogBlock::ColumnNames() const {
  const Result<AvroType> record = ParseAvroSchema(avro_schema());
  ARROW_RETURN_NOT_OK(Damaged(storage_->Describe(path_), record.status()));
  std::vector<std::string> names;
  for (const AvroType& field : record->children) names.push_back(field.name);
  return names;
}

Result<std::shared_ptr<BaseFileReader>> LogBlock::OpenParquet() const {
  ARROW_ASSIGN_OR_RAISE(auto file, OpenFile());
  return BaseFileReader::Open(std::make_shared<FileSection>(std::move(file), frame_.content_offset, bytes()),
                              storage_->Describe(path_));
}

Result<AvroBlockRecords> LogBlock::OpenAvro(int threads) const {
  ARROW_ASSIGN_OR_RAISE(auto file, OpenFile());
  Result<AvroBlockRecords> records = AvroBlockRecords::Open(std::move(file), frame_, threads);
  ARROW_RETURN_NOT_OK(Damaged(storage_->Describe(path_), records.status()));
  return records;
}

Result<int64_t> LogBlock::CountRows() const {
  if (is_avro()) return OpenAvro(1).Map([](const AvroBlockRecords& records) { return records.remaining(); });
  return OpenParquet().Map([](const std::shared_ptr<BaseFileReader>& reader) { return reader->rows(); });
}

Result<std::unique_ptr<BatchStream>> LogBlock::ReadRows(std::shared_ptr<arrow::Schema> wanted) const {
  if (frame_.type == LogBlockType::kParquet) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, OpenParquet());
    return reader->ReadAll(std::move(wanted));
  }
  std::string name = storage_->Describe(path_);
  Result<AvroType> record = ParseAvroSchema(avro_schema());
  ARROW_RETURN_NOT_OK(Damaged(name, record.status()));
  ARROW_ASSIGN_OR_RAISE(AvroBlockRecords records, OpenAvro(is_remote() ? 1 : Team::ThreadsFor(bytes())));
  return std::make_unique<AvroStream>(std::move(records), *std::move(record), std::move(wanted), std::move(name));
}

Result<DeletedKeys> LogBlock::ReadDeletes(const std::shared_ptr<arrow::DataType>& ordering_type) const {
  ARROW_ASSIGN_OR_RAISE(const auto file, OpenFile());
  const auto content = ReadLogContent(*file, frame_);
  ARROW_RETURN_NOT_OK(Damaged(storage_->Describe(path_), content.status()));
  Result<DeletedKeys> deletes = ParseDeleteBlock(std::string_view(**content), ordering_type);
  ARROW_RETURN_NOT_OK(Damaged(storage_->Describe(path_), deletes.status()));
  return deletes;
}

}  // namespace aglet::hudi
