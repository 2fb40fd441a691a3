// What the writers of base files and log files take, and what their readers give.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "hudi/format/schema.h"

namespace aglet::hudi {

using StringArrayPtr = std::shared_ptr<arrow::StringArray>;

struct StoredRows {
  RecordBatchPtr data;  // of TableSchema::arrow()
  StringArrayPtr keys;
  // A rewrite keeps these for rows that it does not change. Where the array or an entry is null, the row gets the
  // file's instant or its next sequence number.
  StringArrayPtr commit_times;
  StringArrayPtr sequence_numbers;
  std::vector<RowKind> kinds;  // for kOperationColumn, if the schema has it; empty when all are inserts

  // At most `count` rows, from `first` on.
  StoredRows Slice(int64_t first, int64_t count) const;
};

// A file to write, and what its meta columns say.
struct DataFileSpec {
  std::string path;  // within the storage
  std::string partition_path;
  std::string file_id;
  std::string instant;
  // Sequence numbers are "<instant>_<task>_<counter>", so each file of an instant should have a task of its own.
  int64_t task = 0;
  TableSchemaPtr schema;
  int table_version = 6;
};

struct WrittenFile {
  int64_t bytes = 0;
  int64_t rows = 0;
  int64_t deletes = 0;  // keys in delete blocks, which `rows` does not count
};

// Rows read into a wanted schema (see Conform), in which meta columns are named like any other. A schema with no
// columns gives only row counts. Damage is an error that names the file. For one thread at a time; it may outlive
// whatever made it.
class BatchStream {
 public:
  virtual ~BatchStream() = default;
  // Null at the end, and never empty.
  virtual Result<RecordBatchPtr> Next() = 0;

  // As Next, but it may leave work to a function, which any thread can call while the stream goes on.
  using Lazy = std::function<Result<RecordBatchPtr>()>;
  virtual Result<Lazy> NextLazily() {
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, Next());
    return rows ? Lazy([rows] { return rows; }) : Lazy();
  }
};

// The failure of a reader as an IOError that names the file.
Status Damaged(std::string_view file, const Status& cause);

// Whether `rows` can be written with `schema`: a null where Avro allows none is an error naming the column.
Status CheckStoredRows(const StoredRows& rows, const TableSchema& schema);

}  // namespace aglet::hudi
