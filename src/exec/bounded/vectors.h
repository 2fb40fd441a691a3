// Arrow columns as DuckDB's vectors, and back. DuckDB only moves, compares and adds values, so it is given types that
// compare as Flink's keys do and to which it attaches no rules of its own:
//   dates, times, timestamps, intervals, decimals   the integer that Arrow stores
//   text and bytes                                  BLOB
//   FLOAT and DOUBLE                                OrderedBits
//   a map or multiset                               a list of pairs
//   a row                                           a struct of f0, f1, ...
#pragma once

#include <arrow/buffer_builder.h>
#include <arrow/type_fwd.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "exec/bounded/library.h"

namespace aglet::exec::bounded {

// An integer that orders as Java's Double.compare does: -0.0 is less than 0.0, and all NaNs are one greatest value.
// DuckDB's own sorts and groups would turn -0.0 into 0.0.
template <typename Bits, typename Real>
Bits OrderedBits(Real value) {
  const auto bits = std::bit_cast<Bits>(std::isnan(value) ? std::numeric_limits<Real>::quiet_NaN() : value);
  return bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits;
}

template <typename Real, typename Bits>
Real FromOrderedBits(Bits bits) {
  return std::bit_cast<Real>(bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits);
}

struct ScalarType {
  duckdb_type id;
  std::string_view name;
};

// Of a type that is not nested.
ScalarType ScalarTypeOf(const arrow::DataType& type);
LogicalType LogicalTypeOf(const arrow::DataType& type);

// A bitmap like Arrow's.
uint8_t* WritableValidity(duckdb_vector vector);

// With kBorrow the vector points into the array, which must outlive its use.
enum class Text { kBorrow, kCopy };

// Fills a fresh vector of the array's LogicalTypeOf.
Status WriteVector(const arrow::Array& array, Text text, duckdb_vector vector);

// Collects flat vectors into an array.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(std::shared_ptr<arrow::DataType> type);

  Status Append(duckdb_vector vector, int64_t first, int64_t count);
  int64_t bytes() const;
  Result<std::shared_ptr<arrow::ArrayData>> Finish() &&;

 private:
  class Slice;

  template <typename Stored, typename Given, typename Convert>
  Status AppendValues(const Slice& slice, Convert convert);
  template <typename Stored>
  Status AppendValues(const Slice& slice);
  Status AppendFlags(const Slice& slice);
  Status AppendText(const Slice& slice);
  Status AppendLists(const Slice& slice, duckdb_vector items);

  std::shared_ptr<arrow::DataType> type_;
  arrow::TypedBufferBuilder<bool> validity_;
  arrow::TypedBufferBuilder<bool> flags_;
  arrow::TypedBufferBuilder<int32_t> starts_;
  arrow::BufferBuilder values_;
  std::vector<ColumnBuilder> children_;
};

// Collects chunks whose first vectors are the schema's columns.
class BatchBuilder {
 public:
  explicit BatchBuilder(std::shared_ptr<arrow::Schema> schema);

  Status Append(duckdb_data_chunk chunk);
  int64_t rows() const { return rows_; }
  int64_t bytes() const;
  Result<RecordBatchPtr> Finish() &&;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ColumnBuilder> columns_;
  int64_t rows_ = 0;
};

}  // namespace aglet::exec::bounded
