#include "hudi/format/parquet_data_columns.h"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <parquet/exception.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "hudi/format/byte_buffer.h"

namespace aglet::hudi {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using parquet::schema::PrimitiveNode;

// A column gets a dictionary unless nearly all of this many values differ, as they do from about 40,000 distinct ones.
constexpr int64_t kSampleValues = 4096;
constexpr int64_t kMostDistinctPercent = 95;

std::shared_ptr<const LogicalType> ToLogicalType(const AvroType& type, int table_version) {
  const SqlType& sql = type.sql;
  const auto unit = sql.precision <= 3 ? LogicalType::TimeUnit::MILLIS : LogicalType::TimeUnit::MICROS;
  switch (sql.kind) {
    case TypeKind::kVarchar: return type.kind == AvroKind::kEnum ? LogicalType::Enum() : LogicalType::String();
    case TypeKind::kDecimal: return LogicalType::Decimal(sql.precision, sql.scale);
    case TypeKind::kDate: return LogicalType::Date();
    case TypeKind::kTimestamp: return LogicalType::Timestamp(/*is_adjusted_to_utc=*/true, unit);
    // Spark fails on a column annotated as a time, and with Hudi 0.x on a local timestamp, but it reads bare numbers.
    // Flink and Hudi 1.x take the meaning from the Avro schema.
    case TypeKind::kTime:
      return type.is_time_micros() ? LogicalType::Time(/*is_adjusted_to_utc=*/true, unit) : LogicalType::None();
    case TypeKind::kTimestampLtz:
      return table_version >= 8 ? LogicalType::Timestamp(/*is_adjusted_to_utc=*/false, unit) : LogicalType::None();
    default: return LogicalType::None();
  }
}

// 0 unless it is stored with a fixed length.
int FixedLength(const AvroType& type) {
  if (type.kind == AvroKind::kFixed || type.sql.kind != TypeKind::kDecimal) return type.size;
  return arrow::DecimalType::DecimalSize(type.sql.precision);
}

NodePtr ToNode(const AvroType& type, int table_version) {
  const Repetition::type repetition = type.nullable() ? Repetition::OPTIONAL : Repetition::REQUIRED;
  NodeVector children;
  for (const AvroType& child : type.children) children.push_back(ToNode(child, table_version));
  const auto primitive = [&](parquet::Type::type physical, int length = -1) {
    return PrimitiveNode::Make(type.name, repetition, ToLogicalType(type, table_version), physical, length);
  };
  const auto repeated = [&](const char* name, std::shared_ptr<const LogicalType> logical) {
    return GroupNode::Make(type.name, repetition, {GroupNode::Make(name, Repetition::REPEATED, children)}, logical);
  };
  if (FixedLength(type) > 0) return primitive(parquet::Type::FIXED_LEN_BYTE_ARRAY, FixedLength(type));
  switch (type.kind) {
    case AvroKind::kBoolean: return primitive(parquet::Type::BOOLEAN);
    case AvroKind::kInt: return primitive(parquet::Type::INT32);
    case AvroKind::kLong: return primitive(parquet::Type::INT64);
    case AvroKind::kFloat: return primitive(parquet::Type::FLOAT);
    case AvroKind::kDouble: return primitive(parquet::Type::DOUBLE);
    case AvroKind::kArray: return repeated("list", LogicalType::List());
    case AvroKind::kMap: return repeated("key_value", LogicalType::Map());
    case AvroKind::kRecord: return GroupNode::Make(type.name, repetition, children);
    default: return primitive(parquet::Type::BYTE_ARRAY);
  }
}

void SpellOutSlots(LeafValues& path) {
  if (!path.slots.empty()) return;
  path.slots.resize(path.definitions.size());
  std::iota(path.slots.begin(), path.slots.end(), 0);
}

void PassOptional(LeafValues& path) {
  if (path.slots.empty() && path.array->null_count() == 0) {
    std::ranges::fill(path.definitions, path.definitions[0] + 1);
    return;
  }
  SpellOutSlots(path);
  const uint8_t* validity = path.array->null_bitmap_data();
  const int64_t offset = path.array->offset();
  for (size_t i = 0; i < path.slots.size(); ++i) {
    const int32_t slot = path.slots[i];
    const bool valid = slot != LeafValues::kNone && (!validity || arrow::bit_util::GetBit(validity, offset + slot));
    path.definitions[i] += valid;
    path.slots[i] = valid ? slot : LeafValues::kNone;
  }
}

// From lists to their items, which are the `depth`th repeated thing on the path.
LeafValues PassRepeated(LeafValues& path, int16_t depth) {
  SpellOutSlots(path);
  const auto& lists = static_cast<const arrow::ListArray&>(*path.array);
  LeafValues items{.array = lists.values()};
  for (size_t i = 0; i < path.slots.size(); ++i) {
    const int32_t slot = path.slots[i];
    const int32_t length = slot == LeafValues::kNone ? 0 : lists.value_length(slot);
    for (int32_t item = 0; item < std::max(length, 1); ++item) {
      items.definitions.push_back(path.definitions[i] + (length > 0));
      items.repetitions.push_back(item > 0 ? depth : path.repetitions.empty() ? 0 : path.repetitions[i]);
      items.slots.push_back(length > 0 ? lists.value_offset(slot) + item : LeafValues::kNone);
    }
  }
  return items;
}

void Descend(const AvroType& type, LeafValues path, int16_t depth,
             const std::function<void(const LeafValues&)>& visit) {
  if (type.nullable()) PassOptional(path);
  if (type.kind == AvroKind::kArray || type.kind == AvroKind::kMap) path = PassRepeated(path, ++depth);
  if (type.kind == AvroKind::kArray) {
    Descend(type.children[0], std::move(path), depth, visit);
  } else if (type.kind == AvroKind::kMap || type.kind == AvroKind::kRecord) {
    const auto fields = std::static_pointer_cast<arrow::StructArray>(path.array);
    for (int i = 0; i < fields->num_fields(); ++i) {
      path.array = fields->field(i);
      Descend(type.children[i], path, depth, visit);
    }
  } else {
    path.type = &type;
    visit(path);
  }
}

template <typename ParquetType>
void WriteValues(const LeafValues& leaf, const typename ParquetType::c_type* values, parquet::ColumnWriter& writer) {
  static_cast<parquet::TypedColumnWriter<ParquetType>&>(writer).WriteBatch(
      std::ssize(leaf.definitions), leaf.definitions.data(), leaf.repetitions.data(), values);
}

// Writes `get(slot)` for each slot.
template <typename ParquetType, typename Get>
void Gather(const LeafValues& leaf, parquet::ColumnWriter& writer, Get get) {
  using Value = typename ParquetType::c_type;
  ByteBuffer buffer;
  auto* const values = reinterpret_cast<Value*>(buffer.Reserve((leaf.definitions.size() + 1) * sizeof(Value)));
  Value* out = values;
  if (leaf.slots.empty()) {
    for (int32_t slot = 0; slot < std::ssize(leaf.definitions); ++slot) *out++ = get(slot);
  }
  for (const int32_t slot : leaf.slots) {
    if (slot != LeafValues::kNone) *out++ = get(slot);
  }
  WriteValues<ParquetType>(leaf, values, writer);
}

template <typename ParquetType>
void WriteNumbers(const LeafValues& leaf, parquet::ColumnWriter& writer) {
  const auto* values = leaf.array->data()->GetValues<typename ParquetType::c_type>(1);
  if (leaf.slots.empty()) return WriteValues<ParquetType>(leaf, values, writer);
  Gather<ParquetType>(leaf, writer, [&](int32_t slot) { return values[slot]; });
}

void WriteDecimals(const LeafValues& leaf, parquet::ColumnWriter& writer) {
  const auto& decimals = static_cast<const arrow::Decimal128Array&>(*leaf.array);
  const int size = FixedLength(*leaf.type);
  ByteBuffer buffer;
  char* out = buffer.Reserve(std::ssize(leaf.definitions) * size);
  Gather<parquet::FLBAType>(leaf, writer, [&](int32_t slot) {
    out = PutDecimalBytes(out, decimals.GetValue(slot), size);
    return parquet::FixedLenByteArray(reinterpret_cast<const uint8_t*>(out - size));
  });
}

void WriteBytes(const LeafValues& leaf, parquet::ColumnWriter& writer) {
  const auto& values = static_cast<const arrow::BinaryArray&>(*leaf.array);
  const int32_t* offsets = values.raw_value_offsets();
  // Parquet's statistics take a null pointer for no value.
  const uint8_t* bytes = values.raw_data() ? values.raw_data() : reinterpret_cast<const uint8_t*>("");
  if (leaf.type->kind == AvroKind::kFixed) {
    Gather<parquet::FLBAType>(leaf, writer,
                              [&](int32_t slot) { return parquet::FixedLenByteArray(bytes + offsets[slot]); });
  } else {
    Gather<parquet::ByteArrayType>(leaf, writer, [&](int32_t slot) {
      return parquet::ByteArray(offsets[slot + 1] - offsets[slot], bytes + offsets[slot]);
    });
  }
}

}  // namespace

std::shared_ptr<GroupNode> ToParquetSchema(const TableSchema& schema, int table_version) {
  NodeVector fields;
  for (int i = 0; i < schema.meta_column_count(); ++i) {
    fields.push_back(PrimitiveNode::Make(std::string(kMetaColumns[i]), Repetition::OPTIONAL, LogicalType::String(),
                                         parquet::Type::BYTE_ARRAY));
  }
  for (const AvroType& column : schema.avro_type().children) fields.push_back(ToNode(column, table_version));
  return std::static_pointer_cast<GroupNode>(GroupNode::Make("record", Repetition::REQUIRED, fields));
}

void ForEachLeaf(const AvroType& type, std::shared_ptr<arrow::Array> column,
                 const std::function<void(const LeafValues&)>& visit) {
  std::vector<int16_t> definitions(column->length());
  Descend(type, {.array = std::move(column), .definitions = std::move(definitions)}, 0, visit);
}

bool SuitsDictionary(const LeafValues& leaf) {
  if (leaf.type->kind == AvroKind::kBoolean) return false;
  const auto sample = leaf.array->Slice(0, kSampleValues);
  // A few values say little, and the writer gives up on a dictionary that grows too large.
  if (sample->length() < kSampleValues / 4) return true;
  PARQUET_ASSIGN_OR_THROW(const auto distinct, arrow::compute::Unique(sample));
  return distinct->length() * 100 <= (sample->length() - sample->null_count()) * kMostDistinctPercent;
}

int64_t MeanBytes(const LeafValues& leaf) {
  if (!arrow::is_binary_like(leaf.array->type_id())) return leaf.array->type()->byte_width();
  return static_cast<const arrow::BinaryArray&>(*leaf.array).total_values_length() /
         std::max<int64_t>(leaf.array->length(), 1);
}

bool HasNan(const LeafValues& leaf) {
  const auto any = [&]<typename Real>(const Real* values) {
    return std::any_of(values, values + leaf.array->length(), [](Real value) { return std::isnan(value); });
  };
  if (leaf.type->kind == AvroKind::kFloat) return any(leaf.array->data()->GetValues<float>(1));
  return leaf.type->kind == AvroKind::kDouble && any(leaf.array->data()->GetValues<double>(1));
}

void WriteLeaf(const LeafValues& leaf, parquet::ColumnWriter& writer) {
  if (leaf.type->sql.kind == TypeKind::kDecimal) return WriteDecimals(leaf, writer);
  if (leaf.type->is_time_micros()) {
    const auto* millis = leaf.array->data()->GetValues<int32_t>(1);
    return Gather<parquet::Int64Type>(leaf, writer, [&](int32_t slot) { return millis[slot] * int64_t{1000}; });
  }
  switch (leaf.type->kind) {
    case AvroKind::kBoolean:
      return Gather<parquet::BooleanType>(
          leaf, writer, [&](int32_t slot) { return static_cast<const arrow::BooleanArray&>(*leaf.array).Value(slot); });
    case AvroKind::kInt: return WriteNumbers<parquet::Int32Type>(leaf, writer);
    case AvroKind::kLong: return WriteNumbers<parquet::Int64Type>(leaf, writer);
    case AvroKind::kFloat: return WriteNumbers<parquet::FloatType>(leaf, writer);
    case AvroKind::kDouble: return WriteNumbers<parquet::DoubleType>(leaf, writer);
    default: return WriteBytes(leaf, writer);
  }
}

}  // namespace aglet::hudi
