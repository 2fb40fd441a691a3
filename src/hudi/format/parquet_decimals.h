#pragma once

#include <arrow/type_fwd.h>
#include <parquet/column_reader.h>

#include <cstdint>
#include <memory>

#include "base/change_batch.h"
#include "base/result.h"

namespace aglet::hudi {

// Reads a chunk of decimals as Hudi stores them, in fixed-length bytes, for which Arrow's reader takes several times as
// long. It throws as Parquet does.
class DecimalChunk {
 public:
  // Only a top-level column of up to 8 bytes.
  static bool Suits(const parquet::SchemaDescriptor& schema, int leaf);

  explicit DecimalChunk(std::shared_ptr<parquet::ColumnReader> reader) : reader_(std::move(reader)) {}

  // A batch of that column alone. It has fewer rows only at the end.
  Result<RecordBatchPtr> Read(int64_t rows);

 private:
  std::shared_ptr<parquet::ColumnReader> reader_;
};

}  // namespace aglet::hudi
