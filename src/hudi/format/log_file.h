// Log files: the changes to a file slice since its base file, as blocks of rows and blocks of deleted keys.
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/log_block.h"
#include "hudi/format/stored_rows.h"
#include "storage/storage.h"

namespace aglet::hudi {

// Writes a new file, whose blocks keep the order of the calls. For one thread at a time. After an error, or without
// Close, the file is garbage for the caller to delete.
class LogFileWriter {
 public:
  static Result<std::unique_ptr<LogFileWriter>> Create(Storage& storage, DataFileSpec spec);
  virtual ~LogFileWriter() = default;

  // Adds to the current Avro block, which ends at a few megabytes.
  virtual Status Write(const StoredRows& rows) = 0;
  // Adds to the current delete block. `ordering`, in the stored type, gives each key an ordering value. A delete with
  // none always wins. It has none if the value is null, or of a type that Java's engines hold in different forms: all
  // but integers, floats, text and timestamps in microseconds.
  virtual Status Delete(const arrow::StringArray& record_keys, const arrow::Array* ordering = nullptr) = 0;
  // Writes a command block, which cancels the slice's earlier blocks of that instant. It needs no schema in the spec.
  virtual Status RollBack(std::string_view target_instant) = 0;
  // Makes the file durable.
  virtual Result<WrittenFile> Close() = 0;
};

class BaseFileReader;

struct DeletedKeys {
  StringArrayPtr keys;
  std::shared_ptr<arrow::Array> ordering;  // null entries for deletes that always win
};

// A block of rows or of deletes. It holds no descriptor, and any number of threads may read it.
class LogBlock {
 public:
  // `storage` must outlive the block and its streams. `opened`, if given, spares opening a remote file again.
  LogBlock(Storage& storage, std::string path, LogFrame frame,
           std::shared_ptr<arrow::io::RandomAccessFile> opened = nullptr);

  const std::string& path() const { return path_; }
  // The instant that wrote it.
  std::string_view instant() const { return frame_.Get(LogHeaderKey::kInstantTime); }
  int64_t bytes() const { return frame_.content_size; }
  // Then its file is best read from start to end.
  bool is_remote() const { return storage_->traits().remote; }
  bool is_avro() const { return frame_.type == LogBlockType::kAvro; }
  bool is_delete() const { return frame_.type == LogBlockType::kDelete; }

  // For blocks of rows:
  // Its Avro schema, with the meta columns.
  std::string_view avro_schema() const { return frame_.Get(LogHeaderKey::kSchema); }
  // A partial block updates only the columns that it carries; the others read as null, and keep their old values.
  bool is_partial() const { return frame_.Get(LogHeaderKey::kIsPartial) == "true"; }
  Result<std::vector<std::string>> ColumnNames() const;
  Result<int64_t> CountRows() const;
  Result<std::unique_ptr<BatchStream>> ReadRows(std::shared_ptr<arrow::Schema> wanted) const;

  // For blocks of deletes. With no `ordering_type`, DeletedKeys::ordering is left unset. A value of a kind that cannot
  // be compared with that type counts as none, as in Java.
  Result<DeletedKeys> ReadDeletes(const std::shared_ptr<arrow::DataType>& ordering_type) const;

 private:
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenFile() const;
  Result<std::shared_ptr<BaseFileReader>> OpenParquet() const;
  Result<AvroBlockRecords> OpenAvro(int threads) const;

  Storage* storage_;
  std::string path_;
  LogFrame frame_;
  std::shared_ptr<arrow::io::RandomAccessFile> opened_;
};

// The blocks to apply, in order, from one slice's log files, which are given in order. Only headers are read. Left out
// are blocks of instants that are not `visible`, blocks that were rolled back or superseded by a retried task or by log
// compaction, and change data. A damaged block is an error unless it provably is one of those.
Result<std::vector<LogBlock>> ScanLogFiles(Storage& storage, std::span<const std::string> paths,
                                           const std::function<bool(std::string_view instant)>& visible);

}  // namespace aglet::hudi
