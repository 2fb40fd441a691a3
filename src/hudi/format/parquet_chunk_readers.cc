#include "hudi/format/parquet_chunk_readers.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/buffer_builder.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace aglet::hudi {
namespace {

constexpr int64_t kStepRows = 1024;

// Which rows of a batch have values.
struct Presence {
  int64_t rows = 0;
  int64_t nulls = 0;
  std::shared_ptr<arrow::Buffer> bitmap;
};

// Calls `take` with some values at a time, which last until the next call. A null has no pointer.
template <typename Reader, typename Take>
Result<Presence> ReadValues(Reader& reader, int64_t rows, Take take) {
  Presence read;
  ARROW_ASSIGN_OR_RAISE(read.bitmap, arrow::AllocateBitmap(rows));
  std::ranges::fill(read.bitmap->mutable_span_as<uint8_t>(), 0xFF);
  std::array<int16_t, kStepRows> levels;
  std::array<typename Reader::T, kStepRows> values;
  while (read.rows < rows && reader.HasNext()) {
    int64_t present = 0;
    const int64_t count =
        reader.ReadBatch(std::min(kStepRows, rows - read.rows), levels.data(), nullptr, values.data(), &present);
    if (count == 0) break;
    if (present < count && (reader.descr()->max_definition_level() == 0 ||
                            std::count(levels.begin(), levels.begin() + count, 1) != present)) {
      return Status::IOError("a page has too few values");
    }
    read.nulls += count - present;
    for (int64_t i = count - 1; i >= present; --i) {
      values[i] = levels[i] == 1 ? values[--present] : typename Reader::T();
      if (levels[i] != 1) arrow::bit_util::ClearBit(read.bitmap->mutable_data(), read.rows + i);
    }
    ARROW_RETURN_NOT_OK(take(std::span(values).first(count)));
    read.rows += count;
  }
  return read;
}

RecordBatchPtr BatchOf(const parquet::ColumnDescriptor& column, const std::shared_ptr<arrow::DataType>& type,
                       const Presence& presence, arrow::BufferVector buffers) {
  buffers.insert(buffers.begin(), presence.nulls > 0 ? presence.bitmap : nullptr);
  return arrow::RecordBatch::Make(arrow::schema({arrow::field(column.name(), type, column.max_definition_level() > 0)}),
                                  presence.rows,
                                  {arrow::ArrayData::Make(type, presence.rows, std::move(buffers), presence.nulls)});
}

int64_t FromBigEndian(const uint8_t* bytes, int length) {
  int64_t value = bytes[0] < 0x80 ? 0 : -1;
  for (int i = 0; i < length; ++i) value = value << 8 | bytes[i];
  return value;
}

Result<RecordBatchPtr> ReadDecimals(parquet::FixedLenByteArrayReader& reader, int64_t rows) {
  const parquet::ColumnDescriptor& column = *reader.descr();
  ARROW_ASSIGN_OR_RAISE(const auto type, arrow::Decimal128Type::Make(column.type_precision(), column.type_scale()));
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr decimals, arrow::AllocateBuffer(rows * sizeof(arrow::Decimal128)));
  auto* next = decimals->mutable_data_as<arrow::Decimal128>();
  const auto take = [&, length = column.type_length()](std::span<const parquet::FixedLenByteArray> values) {
    for (const auto& value : values) *next++ = value.ptr == nullptr ? 0 : FromBigEndian(value.ptr, length);
    return Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(const Presence presence, ReadValues(reader, rows, take));
  return BatchOf(column, type, presence, {decimals});
}

Result<RecordBatchPtr> ReadBytes(parquet::ByteArrayReader& reader, int64_t rows) {
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr offsets, arrow::AllocateBuffer((rows + 1) * sizeof(int32_t)));
  int32_t* const ends = offsets->mutable_data_as<int32_t>();
  ends[0] = 0;
  int64_t row = 0;
  arrow::BufferBuilder bytes;
  const auto take = [&](std::span<const parquet::ByteArray> values) {
    int64_t end = bytes.length();
    for (const parquet::ByteArray& value : values) ends[++row] = static_cast<int32_t>(end += value.len);
    if (end > INT32_MAX) return Status::IOError("a column has more bytes than the footer says");
    // The rest are taken to be as long as those so far.
    if (end > bytes.capacity())
      ARROW_RETURN_NOT_OK(bytes.Resize(std::min(end * rows / row + end / 8, 2 * end + kBatchBytes)));
    for (const parquet::ByteArray& value : values) {
      if (value.len > 0) bytes.UnsafeAppend(value.ptr, value.len);
    }
    return Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(const Presence presence, ReadValues(reader, rows, take));
  ARROW_ASSIGN_OR_RAISE(auto data, bytes.Finish());
  const parquet::ColumnDescriptor& column = *reader.descr();
  return BatchOf(column, column.logical_type()->is_string() ? arrow::utf8() : arrow::binary(), presence,
                 {offsets, std::move(data)});
}

// Other encodings can stand for more bytes than one array holds, which Arrow's reader then divides.
bool FitsOneArray(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.total_uncompressed_size() <= INT32_MAX &&
         std::ranges::all_of(chunk.encodings(), [](parquet::Encoding::type encoding) {
           return encoding == parquet::Encoding::PLAIN || encoding == parquet::Encoding::RLE ||
                  encoding == parquet::Encoding::BIT_PACKED;
         });
}

template <typename Reader>
ChunkReader Bound(parquet::RowGroupReader& group, int leaf, Result<RecordBatchPtr> (*read)(Reader&, int64_t)) {
  return [read, reader = std::static_pointer_cast<Reader>(group.Column(leaf))](int64_t rows) {
    return read(*reader, rows);
  };
}

}  // namespace

ChunkReader OwnChunkReader(parquet::RowGroupReader& group, int leaf) {
  const parquet::SchemaDescriptor& schema = *group.metadata()->schema();
  const parquet::ColumnDescriptor& column = *schema.Column(leaf);
  if (column.max_repetition_level() > 0 || !schema.GetColumnRoot(leaf)->is_primitive()) return nullptr;
  const parquet::LogicalType& meaning = *column.logical_type();
  if (column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY && meaning.is_decimal() &&
      column.type_length() >= 1 && column.type_length() <= 8) {
    return Bound(group, leaf, ReadDecimals);
  }
  if (column.physical_type() == parquet::Type::BYTE_ARRAY && (meaning.is_string() || meaning.is_none()) &&
      FitsOneArray(*group.metadata()->ColumnChunk(leaf))) {
    return Bound(group, leaf, ReadBytes);
  }
  return nullptr;
}

}  // namespace aglet::hudi
