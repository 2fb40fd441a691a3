// Writing the base files of a transaction.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "hudi/format/base_file.h"
#include "hudi/read/slice_reader.h"
#include "hudi/write/transaction.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

// Writes new file groups in one partition, beginning another whenever a file is full.
class NewGroupWriter {
 public:
  // A bucket has one group, however large.
  NewGroupWriter(Transaction& transaction, std::string partition, const FileOptions& options,
                 std::optional<int> bucket = std::nullopt)
      : transaction_(transaction), partition_(std::move(partition)), options_(options), bucket_(bucket) {}

  Status Write(const StoredRows& rows);
  // Frees the memory of the open file.
  Status EndRowGroup() { return file_ ? file_->EndRowGroup() : Status::OK(); }
  Status Close();

 private:
  Transaction& transaction_;
  std::string partition_;
  FileOptions options_;
  std::optional<int> bucket_;

  std::unique_ptr<BaseFileWriter> file_;
  WriteStat stat_;
};

// What a rewrite reads: the data columns and the meta columns that unchanged rows keep.
std::shared_ptr<arrow::Schema> RewriteColumns(const TableSchema& schema);
StoredRows ToStoredRows(const arrow::RecordBatch& rewritten, const TableSchema& schema);

// Merges a slice into the next base file of the group `file_id`, for copy-on-write and compaction alike. `read` gives
// the memory and any unwritten changes. The caller adds the stat to the transaction.
Result<WriteStat> RewriteSlice(Transaction& transaction, const FileSlice& slice, const std::string& file_id,
                               SliceRead read, const FileOptions& options);

}  // namespace aglet::hudi
