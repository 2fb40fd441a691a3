#include "hudi/format/parquet_decimals.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <array>

namespace aglet::hudi {
namespace {

constexpr int64_t kStepRows = 1024;

int64_t FromBigEndian(const uint8_t* bytes, int length) {
  int64_t value = bytes[0] < 0x80 ? 0 : -1;
  for (int i = 0; i < length; ++i) value = value << 8 | bytes[i];
  return value;
}

}  // namespace

bool DecimalChunk::Suits(const parquet::SchemaDescriptor& schema, int leaf) {
  const parquet::ColumnDescriptor& column = *schema.Column(leaf);
  return column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY && column.logical_type()->is_decimal() &&
         column.type_length() >= 1 && column.type_length() <= 8 && column.max_repetition_level() == 0 &&
         schema.GetColumnRoot(leaf)->is_primitive();
}

Result<RecordBatchPtr> DecimalChunk::Read(int64_t rows) {
  auto& reader = static_cast<parquet::FixedLenByteArrayReader&>(*reader_);
  const parquet::ColumnDescriptor& column = *reader.descr();
  const int length = column.type_length();
  ARROW_ASSIGN_OR_RAISE(const auto type, arrow::Decimal128Type::Make(column.type_precision(), column.type_scale()));
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr buffer, arrow::AllocateBuffer(rows * sizeof(arrow::Decimal128)));
  ARROW_ASSIGN_OR_RAISE(auto validity, arrow::AllocateBitmap(rows));
  std::ranges::fill(validity->mutable_span_as<uint8_t>(), 0xFF);
  auto* const values = buffer->mutable_data_as<arrow::Decimal128>();
  std::array<int16_t, kStepRows> levels;
  std::array<parquet::FixedLenByteArray, kStepRows> stored;
  int64_t row = 0;
  int64_t nulls = 0;
  while (row < rows && reader.HasNext()) {
    int64_t present = 0;
    const int64_t count =
        reader.ReadBatch(std::min(kStepRows, rows - row), levels.data(), nullptr, stored.data(), &present);
    if (count == 0) break;
    const bool has_nulls = present < count;
    if (has_nulls &&
        (column.max_definition_level() == 0 || std::count(levels.begin(), levels.begin() + count, 1) != present)) {
      return Status::IOError("a page of decimals has too few values");
    }
    for (int64_t i = 0, next = 0; i < count; ++i, ++row) {
      const bool is_null = has_nulls && levels[i] != 1;
      values[row] = is_null ? 0 : FromBigEndian(stored[next++].ptr, length);
      if (is_null) arrow::bit_util::ClearBit(validity->mutable_data(), row);
    }
    nulls += count - present;
  }
  auto data = arrow::ArrayData::Make(type, row, {nulls > 0 ? validity : nullptr, std::move(buffer)}, nulls);
  const auto field = arrow::field(column.name(), type, column.max_definition_level() > 0);
  return arrow::RecordBatch::Make(arrow::schema({field}), row, {std::move(data)});
}

}  // namespace aglet::hudi
