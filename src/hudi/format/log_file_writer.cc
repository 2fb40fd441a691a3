#include <arrow/array.h>
#include <arrow/io/interfaces.h>

#include <utility>

#include "hudi/format/avro_rows.h"
#include "hudi/format/delete_block.h"
#include "hudi/format/log_file.h"

namespace aglet::hudi {
namespace {

// Java reads a block whole, and each repeats the schema.
constexpr int64_t kBlockBytes = 2 << 20;
constexpr int64_t kRowsPerStep = 512;

class AvroLogWriter final : public LogFileWriter {
 public:
  AvroLogWriter(DataFileSpec spec, std::shared_ptr<arrow::io::OutputStream> output)
      : spec_(std::move(spec)),
        output_(std::move(output)),
        numbers_(spec_),
        deletes_(spec_.table_version, spec_.partition_path) {}

  Status Write(const StoredRows& rows) override {
    ARROW_RETURN_NOT_OK(CheckStoredRows(rows, *spec_.schema));
    for (int64_t first = 0; first < rows.data->num_rows(); first += kRowsPerStep) {
      ARROW_RETURN_NOT_OK(EndDeletes());
      const int64_t last = std::min(first + kRowsPerStep, rows.data->num_rows());
      EncodeAvroRows(rows, first, last, spec_, numbers_, records_);
      record_count_ += last - first;
      if (records_.size() >= kBlockBytes) ARROW_RETURN_NOT_OK(EndRecords());
    }
    return Status::OK();
  }

  Status Delete(const arrow::StringArray& record_keys, const arrow::Array* ordering) override {
    if (ordering && ordering->length() != record_keys.length()) {
      return Status::Invalid("the ordering values to write do not match their keys");
    }
    for (int64_t row = 0; row < record_keys.length(); ++row) {
      ARROW_RETURN_NOT_OK(EndRecords());
      deletes_.Add(record_keys.GetView(row), ordering, row);
      if (deletes_.bytes() >= kBlockBytes) ARROW_RETURN_NOT_OK(EndDeletes());
    }
    return Status::OK();
  }

  Status RollBack(std::string_view target_instant) override {
    ARROW_RETURN_NOT_OK(EndBlock());
    const LogHeader header = {{LogHeaderKey::kInstantTime, spec_.instant},
                              {LogHeaderKey::kTargetInstantTime, std::string(target_instant)},
                              {LogHeaderKey::kCommandType, "0"}};
    return WriteBlock(LogBlockType::kCommand, header, "", "");
  }

  Result<WrittenFile> Close() override {
    ARROW_RETURN_NOT_OK(EndBlock());
    ARROW_RETURN_NOT_OK(output_->Close());
    return written_;
  }

 private:
  Status EndBlock() {
    ARROW_RETURN_NOT_OK(EndRecords());
    records_ = {};
    return EndDeletes();
  }

  Status EndRecords() {
    if (record_count_ == 0) return Status::OK();
    ARROW_RETURN_NOT_OK(WriteBlock(LogBlockType::kAvro, Header(), AvroContentPrefix(record_count_), records_.view()));
    written_.rows += std::exchange(record_count_, 0);
    records_.Clear();
    return Status::OK();
  }

  Status EndDeletes() {
    if (deletes_.count() == 0) return Status::OK();
    written_.deletes += deletes_.count();
    return WriteBlock(LogBlockType::kDelete, Header(), "", deletes_.Finish());
  }

  // Every release knows these two keys, and fails on one that it does not.
  LogHeader Header() const {
    return {{LogHeaderKey::kInstantTime, spec_.instant}, {LogHeaderKey::kSchema, spec_.schema->stored_avro()}};
  }

  Status WriteBlock(LogBlockType type, const LogHeader& header, const std::string& prefix, std::string_view content) {
    const LogEnvelope envelope = MakeLogEnvelope(type, header, prefix, content);
    const std::string front = envelope.front + prefix;
    for (const std::string_view part : {std::string_view(front), content, std::string_view(envelope.back)}) {
      ARROW_RETURN_NOT_OK(output_->Write(part));
      written_.bytes += std::ssize(part);
    }
    return Status::OK();
  }

  DataFileSpec spec_;
  std::shared_ptr<arrow::io::OutputStream> output_;
  SequenceNumbers numbers_;
  // At most one of the two kinds of block is open.
  ByteBuffer records_;
  int64_t record_count_ = 0;
  DeleteBlockBuilder deletes_;
  WrittenFile written_;
};

}  // namespace

Result<std::unique_ptr<LogFileWriter>> LogFileWriter::Create(Storage& storage, DataFileSpec spec) {
  ARROW_ASSIGN_OR_RAISE(auto output, storage.Create(spec.path));
  return std::make_unique<AvroLogWriter>(std::move(spec), std::move(output));
}

}  // namespace aglet::hudi
