#include "hudi/format/map_order.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

namespace aglet::hudi {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;

constexpr uint32_t kDefaultBuckets = 16;

// Sorts as a HashMap of so many entries does, whose keys are of Avro's class Utf8. A log's reader copies that map into
// one that is made to size.
uint64_t PlaceOf(std::string_view key, uint32_t entries, bool from_log) {
  uint32_t hash = 0;
  for (const char byte : key) hash = 31 * hash + static_cast<uint32_t>(static_cast<int8_t>(byte));
  hash ^= hash >> 16;
  uint32_t buckets = std::bit_ceil(entries);
  if (entries > buckets / 4 * 3) buckets *= 2;
  const uint64_t read = from_log ? hash & (buckets - 1) : 0;
  return read << 32 | (hash & (std::max(buckets, kDefaultBuckets) - 1));
}

Result<DataPtr> OrderedEntries(const arrow::MapArray& maps, bool from_log) {
  const auto entries = std::static_pointer_cast<arrow::StructArray>(maps.values());
  const auto keys = std::static_pointer_cast<arrow::StringArray>(entries->field(0));
  std::vector<int32_t> order(entries->length());
  std::iota(order.begin(), order.end(), 0);
  std::vector<uint64_t> places(order.size());
  for (int64_t row = 0; row < maps.length(); ++row) {
    const int32_t begin = maps.value_offset(row);
    const int32_t end = begin + maps.value_length(row);
    for (int32_t i = begin; i < end; ++i) places[i] = PlaceOf(keys->GetView(i), end - begin, from_log);
    std::ranges::sort(order.begin() + begin, order.begin() + end, {},
                      [&](int32_t i) { return std::pair(places[i], i); });
  }
  if (std::ranges::is_sorted(order)) return entries->data();
  const arrow::Int32Array indices(entries->length(), arrow::Buffer::Wrap(order));
  ARROW_ASSIGN_OR_RAISE(const auto ordered, arrow::compute::Take(*entries, indices));
  return ordered->data();
}

Result<DataPtr> OrderMaps(const DataPtr& values, bool from_log) {
  if (values->child_data.empty()) return values;
  DataPtr result = values->Copy();
  for (DataPtr& child : result->child_data) {
    ARROW_ASSIGN_OR_RAISE(child, OrderMaps(child, from_log));
  }
  if (result->type->id() == arrow::Type::MAP) {
    ARROW_ASSIGN_OR_RAISE(result->child_data[0], OrderedEntries(arrow::MapArray(result), from_log));
  }
  return result;
}

}  // namespace

Result<RecordBatchPtr> OrderMapsAsAvro(const RecordBatchPtr& rows, bool from_log) {
  std::vector<DataPtr> columns = rows->column_data();
  for (DataPtr& column : columns) {
    ARROW_ASSIGN_OR_RAISE(column, OrderMaps(column, from_log));
  }
  if (columns == rows->column_data()) return rows;
  return arrow::RecordBatch::Make(rows->schema(), rows->num_rows(), std::move(columns));
}

}  // namespace aglet::hudi
