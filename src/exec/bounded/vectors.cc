#include "exec/bounded/vectors.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_ops.h>
#include <fmt/format.h>

#include <cstring>
#include <string>
#include <utility>

namespace aglet::exec::bounded {
namespace {

using arrow::Type;

constexpr uint32_t kInlineBytes = sizeof duckdb_string_t{}.value.inlined.inlined;

// Such a decimal goes as its lower half, which is far cheaper to hash, sort and add.
bool IsNarrowDecimal(const arrow::DataType& type) {
  return type.id() == Type::DECIMAL128 && static_cast<const arrow::DecimalType&>(type).precision() <= 18;
}

template <typename T>
T* DataOf(duckdb_vector vector) {
  return static_cast<T*>(Duck().vector_get_data(vector));
}

void WriteNulls(int64_t count, duckdb_vector vector) {
  arrow::bit_util::SetBitsTo(WritableValidity(vector), 0, count, false);
}

template <typename Given, typename Stored, typename Convert>
void WriteValues(const arrow::ArrayData& data, duckdb_vector vector, Convert convert) {
  const auto* values = data.GetValues<Stored>(1);
  std::transform(values, values + data.length, DataOf<Given>(vector), convert);
}

void WriteText(const arrow::BinaryArray& array, Text text, duckdb_vector vector) {
  auto* strings = DataOf<duckdb_string_t>(vector);
  for (int64_t row = 0; row < array.length(); ++row) {
    const std::string_view value = array.GetView(row);
    auto& string = strings[row].value;
    if (value.size() <= kInlineBytes) {
      string.inlined = {static_cast<uint32_t>(value.size())};
      std::copy(value.begin(), value.end(), string.inlined.inlined);
    } else if (text == Text::kBorrow) {
      string.pointer = {static_cast<uint32_t>(value.size()), {}, const_cast<char*>(value.data())};
      std::memcpy(string.pointer.prefix, value.data(), sizeof string.pointer.prefix);
    } else {
      Duck().unsafe_vector_assign_string_element_len(vector, row, value.data(), value.size());
    }
  }
}

Status WriteLists(const arrow::ListArray& array, Text text, duckdb_vector vector) {
  const int32_t first = array.value_offset(0);
  const int32_t items = array.value_offset(array.length()) - first;
  auto* entries = DataOf<duckdb_list_entry>(vector);
  for (int64_t row = 0; row < array.length(); ++row) {
    entries[row] = {static_cast<uint64_t>(array.value_offset(row) - first),
                    static_cast<uint64_t>(array.value_length(row))};
  }
  Duck().list_vector_reserve(vector, items);
  Duck().list_vector_set_size(vector, items);
  return WriteVector(*array.values()->Slice(first, items), text, Duck().list_vector_get_child(vector));
}

// DuckDB wants the fields of a NULL row to be NULL too.
Status WriteRows(const arrow::StructArray& array, Text text, duckdb_vector vector) {
  if (array.num_fields() == 0) WriteNulls(array.length(), Duck().struct_vector_get_child(vector, 0));
  for (int field = 0; field < array.num_fields(); ++field) {
    const bool all_null = array.field(field)->type_id() == Type::NA;
    ARROW_ASSIGN_OR_RAISE(const auto values, all_null ? array.field(field) : array.GetFlattenedField(field));
    ARROW_RETURN_NOT_OK(WriteVector(*values, text, Duck().struct_vector_get_child(vector, field)));
  }
  return Status::OK();
}

Status CheckOffset(int64_t end) {
  return end <= INT32_MAX ? Status::OK() : Status::Invalid("the values of a column are too large: 2 GB in one batch");
}

}  // namespace

ScalarType ScalarTypeOf(const arrow::DataType& type) {
  if (type.id() == Type::NA || type.id() == Type::BOOL) return {DUCKDB_TYPE_BOOLEAN, "BOOLEAN"};
  switch (IsNarrowDecimal(type) ? 8 : type.byte_width()) {
    case 1: return {DUCKDB_TYPE_TINYINT, "TINYINT"};
    case 2: return {DUCKDB_TYPE_SMALLINT, "SMALLINT"};
    case 4: return {DUCKDB_TYPE_INTEGER, "INTEGER"};
    case 8: return {DUCKDB_TYPE_BIGINT, "BIGINT"};
    case 16: return {DUCKDB_TYPE_HUGEINT, "HUGEINT"};
    default: return {DUCKDB_TYPE_BLOB, "BLOB"};
  }
}

LogicalType LogicalTypeOf(const arrow::DataType& type) {
  if (!arrow::is_nested(type.id())) return LogicalType(Duck().create_logical_type(ScalarTypeOf(type).id));
  if (type.id() != Type::STRUCT)
    return LogicalType(Duck().create_list_type(LogicalTypeOf(*type.field(0)->type()).get()));
  // A struct needs a field.
  const int count = std::max(1, type.num_fields());
  std::vector<LogicalType> owned(count);
  std::vector<std::string> names(count);
  std::vector<duckdb_logical_type> types(count);
  std::vector<const char*> name_pointers(count);
  for (int i = 0; i < count; ++i) {
    owned[i] = LogicalTypeOf(type.num_fields() == 0 ? *arrow::null() : *type.field(i)->type());
    names[i] = fmt::format("f{}", i);
    types[i] = owned[i].get();
    name_pointers[i] = names[i].c_str();
  }
  return LogicalType(Duck().create_struct_type(types.data(), name_pointers.data(), count));
}

uint8_t* WritableValidity(duckdb_vector vector) {
  Duck().vector_ensure_validity_writable(vector);
  return reinterpret_cast<uint8_t*>(Duck().vector_get_validity(vector));
}

Status WriteVector(const arrow::Array& array, Text text, duckdb_vector vector) {
  const arrow::ArrayData& data = *array.data();
  if (data.length == 0) return Status::OK();
  if (array.null_bitmap_data() != nullptr && array.null_count() > 0) {
    arrow::internal::CopyBitmap(array.null_bitmap_data(), data.offset, data.length, WritableValidity(vector), 0);
  }
  switch (array.type_id()) {
    case Type::LIST:
    case Type::MAP: return WriteLists(static_cast<const arrow::ListArray&>(array), text, vector);
    case Type::STRUCT: return WriteRows(static_cast<const arrow::StructArray&>(array), text, vector);
    case Type::NA: WriteNulls(data.length, vector); break;
    case Type::STRING:
    case Type::BINARY: WriteText(static_cast<const arrow::BinaryArray&>(array), text, vector); break;
    case Type::FLOAT: WriteValues<int32_t, float>(data, vector, [](float v) { return OrderedBits<int32_t>(v); }); break;
    case Type::DOUBLE:
      WriteValues<int64_t, double>(data, vector, [](double v) { return OrderedBits<int64_t>(v); });
      break;
    case Type::BOOL:
      std::generate_n(DataOf<bool>(vector), data.length, [&, bit = data.offset]() mutable {
        return arrow::bit_util::GetBit(data.buffers[1]->data(), bit++);
      });
      break;
    default:
      if (IsNarrowDecimal(*data.type)) {
        WriteValues<uint64_t, duckdb_hugeint>(data, vector, [](duckdb_hugeint value) { return value.lower; });
      } else {
        const int width = data.type->byte_width();
        std::memcpy(DataOf<char>(vector), data.GetValues<char>(1, data.offset * width), data.length * width);
      }
  }
  return Status::OK();
}

// Some rows of a vector. What a NULL row holds is undefined.
class ColumnBuilder::Slice {
 public:
  Slice(duckdb_vector vector, int64_t first, int64_t count)
      : vector_(vector),
        validity_(reinterpret_cast<const uint8_t*>(Duck().vector_get_validity(vector))),
        first_(first),
        count_(count) {}

  int64_t count() const { return count_; }
  const uint8_t* validity() const { return validity_; }
  bool valid(int64_t row) const { return validity_ == nullptr || arrow::bit_util::GetBit(validity_, first_ + row); }

  template <typename T>
  const T* values() const {
    return DataOf<T>(vector_) + first_;
  }

 private:
  duckdb_vector vector_;
  const uint8_t* validity_;
  int64_t first_;
  int64_t count_;
};

ColumnBuilder::ColumnBuilder(std::shared_ptr<arrow::DataType> type) : type_(std::move(type)) {
  for (const auto& field : type_->fields()) children_.emplace_back(field->type());
}

template <typename Stored, typename Given, typename Convert>
Status ColumnBuilder::AppendValues(const Slice& slice, Convert convert) {
  const int64_t bytes = slice.count() * static_cast<int64_t>(sizeof(Stored));
  ARROW_RETURN_NOT_OK(values_.Reserve(bytes));
  auto* stored = reinterpret_cast<Stored*>(values_.mutable_data() + values_.length());
  values_.UnsafeAdvance(bytes);
  std::transform(slice.values<Given>(), slice.values<Given>() + slice.count(), stored, convert);
  for (int64_t row = 0; slice.validity() != nullptr && row < slice.count(); ++row) {
    if (!slice.valid(row)) stored[row] = {};
  }
  return Status::OK();
}

template <typename Stored>
Status ColumnBuilder::AppendValues(const Slice& slice) {
  return AppendValues<Stored, Stored>(slice, std::identity());
}

Status ColumnBuilder::AppendFlags(const Slice& slice) {
  ARROW_RETURN_NOT_OK(flags_.Reserve(slice.count()));
  const auto* values = slice.values<uint8_t>();
  for (int64_t row = 0; row < slice.count(); ++row) flags_.UnsafeAppend(slice.valid(row) && values[row] != 0);
  return Status::OK();
}

Status ColumnBuilder::AppendText(const Slice& slice) {
  const auto* strings = slice.values<duckdb_string_t>();
  int64_t bytes = 0;
  for (int64_t row = 0; row < slice.count(); ++row) bytes += slice.valid(row) ? strings[row].value.inlined.length : 0;
  ARROW_RETURN_NOT_OK(CheckOffset(values_.length() + bytes));
  ARROW_RETURN_NOT_OK(starts_.Reserve(slice.count() + 1));
  // The slack lets a short value be copied whole, without a call.
  ARROW_RETURN_NOT_OK(values_.Reserve(bytes + kInlineBytes));
  for (int64_t row = 0; row < slice.count(); ++row) {
    starts_.UnsafeAppend(static_cast<int32_t>(values_.length()));
    if (!slice.valid(row)) continue;
    const auto& string = strings[row].value;
    uint8_t* end = values_.mutable_data() + values_.length();
    if (string.inlined.length <= kInlineBytes) {
      std::memcpy(end, string.inlined.inlined, kInlineBytes);
    } else {
      std::memcpy(end, string.pointer.ptr, string.pointer.length);
    }
    values_.UnsafeAdvance(string.inlined.length);
  }
  return Status::OK();
}

// The lists' items may lie anywhere in their vector, but mostly follow each other.
Status ColumnBuilder::AppendLists(const Slice& slice, duckdb_vector items) {
  ColumnBuilder& child = children_[0];
  ARROW_RETURN_NOT_OK(starts_.Reserve(slice.count() + 1));
  const auto* entries = slice.values<duckdb_list_entry>();
  duckdb_list_entry run{};
  for (int64_t row = 0; row < slice.count(); ++row) {
    starts_.UnsafeAppend(static_cast<int32_t>(child.validity_.length() + run.length));
    if (!slice.valid(row) || entries[row].length == 0) continue;
    if (entries[row].offset == run.offset + run.length) {
      run.length += entries[row].length;
    } else {
      ARROW_RETURN_NOT_OK(child.Append(items, run.offset, run.length));
      run = entries[row];
    }
  }
  ARROW_RETURN_NOT_OK(child.Append(items, run.offset, run.length));
  return CheckOffset(child.validity_.length());
}

Status ColumnBuilder::Append(duckdb_vector vector, int64_t first, int64_t count) {
  if (count == 0) return Status::OK();
  const Slice slice(vector, first, count);
  ARROW_RETURN_NOT_OK(validity_.Reserve(count));
  if (slice.validity() == nullptr) {
    validity_.UnsafeAppend(count, true);
  } else {
    validity_.UnsafeAppend(slice.validity(), first, count);
  }
  switch (type_->id()) {
    case Type::NA: return Status::OK();
    case Type::BOOL: return AppendFlags(slice);
    case Type::FLOAT: return AppendValues<float, int32_t>(slice, [](int32_t v) { return FromOrderedBits<float>(v); });
    case Type::DOUBLE:
      return AppendValues<double, int64_t>(slice, [](int64_t v) { return FromOrderedBits<double>(v); });
    case Type::STRING:
    case Type::BINARY: return AppendText(slice);
    case Type::LIST:
    case Type::MAP: return AppendLists(slice, Duck().list_vector_get_child(vector));
    case Type::STRUCT:
      for (size_t i = 0; i < children_.size(); ++i) {
        ARROW_RETURN_NOT_OK(children_[i].Append(Duck().struct_vector_get_child(vector, i), first, count));
      }
      return Status::OK();
    default: break;
  }
  if (IsNarrowDecimal(*type_)) {
    return AppendValues<duckdb_hugeint, int64_t>(
        slice, [](int64_t value) { return duckdb_hugeint{static_cast<uint64_t>(value), value >> 63}; });
  }
  switch (type_->byte_width()) {
    case 1: return AppendValues<int8_t>(slice);
    case 2: return AppendValues<int16_t>(slice);
    case 4: return AppendValues<int32_t>(slice);
    case 8: return AppendValues<int64_t>(slice);
    default: return AppendValues<duckdb_hugeint>(slice);
  }
}

int64_t ColumnBuilder::bytes() const {
  int64_t bytes = values_.length() + starts_.length() * 4;
  for (const ColumnBuilder& child : children_) bytes += child.bytes();
  return bytes;
}

Result<std::shared_ptr<arrow::ArrayData>> ColumnBuilder::Finish() && {
  const int64_t length = validity_.length();
  const Type::type id = type_->id();
  if (id == Type::NA) return arrow::ArrayData::Make(type_, length, {nullptr}, length);
  const int64_t nulls = validity_.false_count();
  arrow::BufferVector buffers(1);
  if (nulls > 0) ARROW_RETURN_NOT_OK(validity_.Finish(buffers.data()));
  if (arrow::is_binary_like(id) || arrow::is_list_like(id)) {
    const int64_t end = children_.empty() ? values_.length() : children_[0].validity_.length();
    ARROW_RETURN_NOT_OK(starts_.Append(static_cast<int32_t>(end)));
    ARROW_RETURN_NOT_OK(starts_.Finish(&buffers.emplace_back()));
  }
  if (!arrow::is_nested(id)) {
    ARROW_ASSIGN_OR_RAISE(buffers.emplace_back(), id == Type::BOOL ? flags_.Finish() : values_.Finish());
  }
  arrow::ArrayDataVector children;
  for (ColumnBuilder& child : children_) {
    ARROW_ASSIGN_OR_RAISE(children.emplace_back(), std::move(child).Finish());
  }
  return arrow::ArrayData::Make(type_, length, std::move(buffers), std::move(children), nulls);
}

BatchBuilder::BatchBuilder(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {
  columns_.reserve(schema_->num_fields());
  for (const auto& field : schema_->fields()) columns_.emplace_back(field->type());
}

Status BatchBuilder::Append(duckdb_data_chunk chunk) {
  const auto count = static_cast<int64_t>(Duck().data_chunk_get_size(chunk));
  for (size_t i = 0; i < columns_.size(); ++i) {
    ARROW_RETURN_NOT_OK(columns_[i].Append(Duck().data_chunk_get_vector(chunk, i), 0, count));
  }
  rows_ += count;
  return Status::OK();
}

int64_t BatchBuilder::bytes() const {
  int64_t bytes = 0;
  for (const ColumnBuilder& column : columns_) bytes += column.bytes();
  return bytes;
}

Result<RecordBatchPtr> BatchBuilder::Finish() && {
  arrow::ArrayDataVector columns;
  for (ColumnBuilder& column : columns_) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), std::move(column).Finish());
  }
  return arrow::RecordBatch::Make(schema_, rows_, std::move(columns));
}

}  // namespace aglet::exec::bounded
