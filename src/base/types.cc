#include "base/types.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace aglet {
namespace {

arrow::TimeUnit::type UnitFor(int precision) {
  if (precision <= 3) return arrow::TimeUnit::MILLI;
  return precision <= 6 ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO;
}

arrow::FieldVector ToArrowFields(std::span<const Column> columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) fields.push_back(arrow::field(column.name, column.type.ToArrow()));
  return fields;
}

}  // namespace

bool SqlType::operator==(const SqlType& other) const = default;

std::string SqlType::ToString() const {
  switch (kind) {
    case TypeKind::kNull: return "NULL";
    case TypeKind::kBoolean: return "BOOLEAN";
    case TypeKind::kTinyInt: return "TINYINT";
    case TypeKind::kSmallInt: return "SMALLINT";
    case TypeKind::kInt: return "INT";
    case TypeKind::kBigInt: return "BIGINT";
    case TypeKind::kFloat: return "FLOAT";
    case TypeKind::kDouble: return "DOUBLE";
    case TypeKind::kDecimal: return fmt::format("DECIMAL({}, {})", precision, scale);
    case TypeKind::kChar: return fmt::format("CHAR({})", precision);
    case TypeKind::kVarchar: return precision == kUnlimited ? "STRING" : fmt::format("VARCHAR({})", precision);
    case TypeKind::kBinary: return fmt::format("BINARY({})", precision);
    case TypeKind::kVarbinary: return precision == kUnlimited ? "BYTES" : fmt::format("VARBINARY({})", precision);
    case TypeKind::kDate: return "DATE";
    case TypeKind::kTime: return fmt::format("TIME({})", precision);
    case TypeKind::kTimestamp: return fmt::format("TIMESTAMP({})", precision);
    case TypeKind::kTimestampLtz: return fmt::format("TIMESTAMP_LTZ({})", precision);
    case TypeKind::kMonths: return "INTERVAL MONTH";
    case TypeKind::kMillis: return "INTERVAL SECOND(3)";
    case TypeKind::kMultiset: return fmt::format("MULTISET<{}>", children[0].type.ToString());
    case TypeKind::kArray: return fmt::format("ARRAY<{}>", children[0].type.ToString());
    case TypeKind::kMap: return fmt::format("MAP<{}, {}>", children[0].type.ToString(), children[1].type.ToString());
    case TypeKind::kRow: break;
  }
  std::vector<std::string> fields;
  fields.reserve(children.size());
  for (const Column& child : children) fields.push_back(fmt::format("`{}` {}", child.name, child.type.ToString()));
  return fmt::format("ROW<{}>", fmt::join(fields, ", "));
}

std::shared_ptr<arrow::DataType> SqlType::ToArrow() const {
  switch (kind) {
    case TypeKind::kNull: return arrow::null();
    case TypeKind::kBoolean: return arrow::boolean();
    case TypeKind::kTinyInt: return arrow::int8();
    case TypeKind::kSmallInt: return arrow::int16();
    case TypeKind::kMonths:
    case TypeKind::kInt: return arrow::int32();
    case TypeKind::kMillis:
    case TypeKind::kBigInt: return arrow::int64();
    case TypeKind::kFloat: return arrow::float32();
    case TypeKind::kDouble: return arrow::float64();
    case TypeKind::kDecimal: return arrow::decimal128(precision, scale);
    case TypeKind::kChar:
    case TypeKind::kVarchar: return arrow::utf8();
    case TypeKind::kBinary:
    case TypeKind::kVarbinary: return arrow::binary();
    case TypeKind::kDate: return arrow::date32();
    case TypeKind::kTime: return arrow::time32(arrow::TimeUnit::MILLI);
    case TypeKind::kTimestamp: return arrow::timestamp(UnitFor(precision));
    case TypeKind::kTimestampLtz: return arrow::timestamp(UnitFor(precision), "UTC");
    case TypeKind::kArray: return arrow::list(arrow::field("element", children[0].type.ToArrow()));
    case TypeKind::kMultiset:
    case TypeKind::kMap: return arrow::map(children[0].type.ToArrow(), children[1].type.ToArrow());
    case TypeKind::kRow: break;
  }
  return arrow::struct_(ToArrowFields(children));
}

std::shared_ptr<arrow::Schema> ToArrowSchema(std::span<const Column> columns) {
  return arrow::schema(ToArrowFields(columns));
}

std::optional<int> FindColumn(std::span<const Column> columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? std::nullopt : std::optional(static_cast<int>(found - columns.begin()));
}

}  // namespace aglet
