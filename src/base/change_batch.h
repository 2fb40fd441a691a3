#pragma once

#include <arrow/record_batch.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace aglet {

using RecordBatchPtr = std::shared_ptr<arrow::RecordBatch>;

// Flink's +I, -U, +U and -D.
enum class RowKind : uint8_t { kInsert, kUpdateBefore, kUpdateAfter, kDelete };

inline bool IsRetraction(RowKind kind) { return kind == RowKind::kUpdateBefore || kind == RowKind::kDelete; }

// Producers end a batch at whichever of these they reach first.
constexpr int64_t kBatchRows = 16384;
constexpr int64_t kBatchBytes = int64_t{4} << 20;

// The unit in which rows move between sources, operators and sinks.
struct ChangeBatch {
  RecordBatchPtr rows;         // null when there are none
  std::vector<RowKind> kinds;  // one for each row, or empty when all are inserts

  int64_t size() const { return rows ? rows->num_rows() : 0; }
  RowKind kind(int64_t row) const { return kinds.empty() ? RowKind::kInsert : kinds[row]; }
};

}  // namespace aglet
