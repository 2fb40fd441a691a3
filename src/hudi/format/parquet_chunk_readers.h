// Readers for the top-level columns on which Arrow's own takes several times as long: decimals of up to 8 fixed bytes,
// as Hudi stores them, and plainly encoded text and bytes, such as record keys. They throw as Parquet does.
#pragma once

#include <parquet/file_reader.h>

#include <cstdint>
#include <functional>

#include "base/change_batch.h"
#include "base/result.h"

namespace aglet::hudi {

// Gives the next batch of one column. It has fewer rows only at the end.
using ChunkReader = std::function<Result<RecordBatchPtr>(int64_t rows)>;

// Null for any other column.
ChunkReader OwnChunkReader(parquet::RowGroupReader& group, int leaf);

}  // namespace aglet::hudi
