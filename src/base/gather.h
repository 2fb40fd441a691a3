// Picking rows out of many batches at once, which Arrow's Take does only by first concatenating them.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/change_batch.h"
#include "base/result.h"

namespace aglet {

struct RowRef {
  uint32_t batch;
  uint32_t row;
};

// The rows must amount to less than 2 GB a column. Batches that no row names may be null.
Result<std::shared_ptr<arrow::Array>> GatherColumn(const arrow::Schema& schema, int column,
                                                   std::span<const RecordBatchPtr> batches,
                                                   std::span<const RowRef> rows);
Result<RecordBatchPtr> GatherRows(const std::shared_ptr<arrow::Schema>& schema, std::span<const RecordBatchPtr> batches,
                                  std::span<const RowRef> rows);

// The memory that a batch keeps alive.
int64_t BatchBytes(const arrow::RecordBatch& batch);

// How many rows make a batch, if `rows` of them take `bytes`.
size_t RowsPerBatch(int64_t rows, int64_t bytes);

// Calls `visit` with each run of up to `size` rows, until it fails.
Status ForEachChunk(std::span<const RowRef> rows, size_t size,
                    const std::function<Status(std::span<const RowRef>)>& visit);

}  // namespace aglet
