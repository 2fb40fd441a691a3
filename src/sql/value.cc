#include "sql/value.h"

#include <arrow/array.h>
#include <arrow/builder.h>

#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

template <typename Builder, typename Number>
Status AppendNumber(Number number, arrow::ArrayBuilder& builder) {
  return static_cast<Builder&>(builder).Append(static_cast<typename Builder::value_type>(number));
}

Value ReadItems(const arrow::Array& array, int64_t row, const SqlType& type) {
  std::vector<Value> items;
  if (type.kind == TypeKind::kRow) {
    for (const auto& field : static_cast<const arrow::StructArray&>(array).fields()) {
      items.push_back(ReadValue(*field, row, ItemType(type, items.size())));
    }
    return {std::move(items)};
  }
  const auto& list = static_cast<const arrow::ListArray&>(array);
  const auto* map = type.kind != TypeKind::kArray ? static_cast<const arrow::MapArray*>(&list) : nullptr;
  for (int64_t item = list.value_offset(row); item < list.value_offset(row + 1); ++item) {
    items.push_back(ReadValue(map ? *map->keys() : *list.values(), item, ItemType(type, 0)));
    if (map) items.push_back(ReadValue(*map->items(), item, ItemType(type, 1)));
  }
  return {std::move(items)};
}

Status AppendItems(const std::vector<Value>& items, const SqlType& type, arrow::ArrayBuilder& builder) {
  std::vector<arrow::ArrayBuilder*> children;
  if (type.kind == TypeKind::kArray) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    ARROW_RETURN_NOT_OK(list.Append());
    children = {list.value_builder()};
  } else if (IsMap(type)) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    ARROW_RETURN_NOT_OK(map.Append());
    children = {map.key_builder(), map.item_builder()};
  } else {
    ARROW_RETURN_NOT_OK(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int field = 0; field < builder.num_children(); ++field) children.push_back(builder.child(field));
  }
  for (size_t i = 0; i < items.size(); ++i) {
    if (IsMap(type) && i % 2 == 0 && items[i].is_null()) return Status::Invalid("a map's key cannot be NULL");
    ARROW_RETURN_NOT_OK(AppendValue(items[i], ItemType(type, i), *children[i % children.size()]));
  }
  return Status::OK();
}

}  // namespace

bool Value::operator==(const Value& other) const = default;

const SqlType& ItemType(const SqlType& type, size_t index) { return type.children[index % type.children.size()].type; }

Value ReadValue(const arrow::Array& array, int64_t row, const SqlType& type) {
  const arrow::ArrayData& data = *array.data();
  switch (array.IsNull(row) ? TypeKind::kNull : type.kind) {
    case TypeKind::kNull: return {};
    case TypeKind::kBoolean: return {int64_t{static_cast<const arrow::BooleanArray&>(array).Value(row)}};
    case TypeKind::kTinyInt: return {int64_t{data.GetValues<int8_t>(1)[row]}};
    case TypeKind::kSmallInt: return {int64_t{data.GetValues<int16_t>(1)[row]}};
    case TypeKind::kInt:
    case TypeKind::kMonths:
    case TypeKind::kDate:
    case TypeKind::kTime: return {int64_t{data.GetValues<int32_t>(1)[row]}};
    case TypeKind::kBigInt:
    case TypeKind::kMillis:
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return {data.GetValues<int64_t>(1)[row]};
    case TypeKind::kFloat: return {double{data.GetValues<float>(1)[row]}};
    case TypeKind::kDouble: return {data.GetValues<double>(1)[row]};
    case TypeKind::kDecimal:
      return {arrow::Decimal128(static_cast<const arrow::Decimal128Array&>(array).GetValue(row))};
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kBinary:
    case TypeKind::kVarbinary: return {static_cast<const arrow::BinaryArray&>(array).GetString(row)};
    default: return ReadItems(array, row, type);
  }
}

Status AppendValue(const Value& value, const SqlType& type, arrow::ArrayBuilder& builder) {
  switch (value.is_null() ? TypeKind::kNull : type.kind) {
    case TypeKind::kNull: return builder.AppendNull();
    case TypeKind::kBoolean: return AppendNumber<arrow::BooleanBuilder>(value.integer(), builder);
    case TypeKind::kTinyInt: return AppendNumber<arrow::Int8Builder>(value.integer(), builder);
    case TypeKind::kSmallInt: return AppendNumber<arrow::Int16Builder>(value.integer(), builder);
    case TypeKind::kMonths:
    case TypeKind::kInt: return AppendNumber<arrow::Int32Builder>(value.integer(), builder);
    case TypeKind::kMillis:
    case TypeKind::kBigInt: return AppendNumber<arrow::Int64Builder>(value.integer(), builder);
    case TypeKind::kFloat: return AppendNumber<arrow::FloatBuilder>(value.real(), builder);
    case TypeKind::kDouble: return AppendNumber<arrow::DoubleBuilder>(value.real(), builder);
    case TypeKind::kDate: return AppendNumber<arrow::Date32Builder>(value.integer(), builder);
    case TypeKind::kTime: return AppendNumber<arrow::Time32Builder>(value.integer(), builder);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return AppendNumber<arrow::TimestampBuilder>(value.integer(), builder);
    case TypeKind::kDecimal: return static_cast<arrow::Decimal128Builder&>(builder).Append(value.decimal());
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kBinary:
    case TypeKind::kVarbinary: return static_cast<arrow::BinaryBuilder&>(builder).Append(value.bytes());
    default: return AppendItems(value.items(), type, builder);
  }
}

Result<std::shared_ptr<arrow::Array>> ToArray(std::span<const Value> values, const SqlType& type) {
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(type.ToArrow()));
  for (const Value& value : values) ARROW_RETURN_NOT_OK(AppendValue(value, type, *builder));
  return builder->Finish();
}

Result<std::shared_ptr<arrow::Scalar>> ToScalar(const Value& value, const SqlType& type) {
  ARROW_ASSIGN_OR_RAISE(const auto array, ToArray({&value, 1}, type));
  return array->GetScalar(0);
}

}  // namespace aglet::sql
