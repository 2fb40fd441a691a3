// The data columns of a base file: their Parquet schema, and their rows taken apart into its leaf columns.
// These throw what the Parquet library throws.
#pragma once

#include <arrow/type_fwd.h>
#include <parquet/column_writer.h>
#include <parquet/schema.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "hudi/format/avro_type.h"
#include "hudi/format/schema.h"

namespace aglet::hudi {

// With the meta columns.
std::shared_ptr<parquet::schema::GroupNode> ToParquetSchema(const TableSchema& schema, int table_version);

// Some rows' worth of a leaf column, as Dremel has it: a pair of levels for each value, null or empty list on the way.
struct LeafValues {
  static constexpr int32_t kNone = -1;

  const AvroType* type = nullptr;
  std::shared_ptr<arrow::Array> array;
  std::vector<int16_t> definitions;
  std::vector<int16_t> repetitions;  // empty outside lists and maps
  std::vector<int32_t> slots;        // for each pair, its place in `array` or kNone; empty when they run 0, 1, 2
};

// Calls `visit` for each leaf of a column, in order.
void ForEachLeaf(const AvroType& type, std::shared_ptr<arrow::Array> column,
                 const std::function<void(const LeafValues&)>& visit);

// Whether the first values repeat enough to be worth a dictionary.
bool SuitsDictionary(const LeafValues& leaf);

// These may also count a value that is in no row.
int64_t MeanBytes(const LeafValues& leaf);
bool HasNan(const LeafValues& leaf);

void WriteLeaf(const LeafValues& leaf, parquet::ColumnWriter& writer);

}  // namespace aglet::hudi
