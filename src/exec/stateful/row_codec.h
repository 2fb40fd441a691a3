// Columns to the bytes of encoding.h and back, a column at a time. A row is its values one after another, so rows are
// joined by joining their bytes.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "sql/plan.h"

namespace aglet::exec {

struct EncodedRows {
  std::unique_ptr<char[]> bytes;
  std::vector<std::string_view> rows;

  std::string_view operator[](size_t row) const { return rows[row]; }
};

EncodedRows EncodeRows(const arrow::RecordBatch& batch);
// As keys, all NaNs are equal and -0.0 is not 0.0, as in Flink.
EncodedRows EncodeColumns(const arrow::RecordBatch& batch, std::span<const int> columns);
// Bytes that sort as the rows do. They cannot be decoded.
EncodedRows EncodeOrder(const arrow::RecordBatch& batch, std::span<const sql::SortKey> order);

inline bool FillsBatch(size_t rows, size_t bytes) { return rows >= kBatchRows || bytes >= kBatchBytes; }

// Encoded rows, copied end to end.
class RowList {
 public:
  template <typename... Parts>
  void Add(const Parts&... parts) {
    (bytes_.append(std::string_view(parts)), ...);
    bounds_.push_back(bytes_.size());
  }

  void Reserve(size_t bytes) { bytes_.reserve(bytes); }

  void Clear() {
    bytes_.clear();
    bounds_.resize(1);
  }

  void EraseFirst(size_t count) {
    const size_t bytes = bounds_[count];
    bytes_.erase(0, bytes);
    bounds_.erase(bounds_.begin(), bounds_.begin() + count);
    for (size_t& bound : bounds_) bound -= bytes;
  }

  size_t size() const { return bounds_.size() - 1; }
  size_t bytes() const { return bytes_.size() + bounds_.size() * sizeof(size_t); }
  bool fills_batch() const { return FillsBatch(size(), bytes_.size()); }
  std::string_view operator[](size_t row) const {
    return {bytes_.data() + bounds_[row], bounds_[row + 1] - bounds_[row]};
  }

  std::vector<std::string_view> Views() const {
    std::vector<std::string_view> rows(size());
    for (size_t row = 0; row < rows.size(); ++row) rows[row] = (*this)[row];
    return rows;
  }

 private:
  std::string bytes_;
  std::vector<size_t> bounds_ = {0};
};

Result<RecordBatchPtr> DecodeRows(const std::shared_ptr<arrow::Schema>& schema, const RowList& rows);
// Of rows that begin where the cursors point. It moves those on.
Result<RecordBatchPtr> DecodeRows(const std::shared_ptr<arrow::Schema>& schema, std::span<const char*> cursors);

}  // namespace aglet::exec
