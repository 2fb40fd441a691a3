#include "connectors/jdbc/conditions.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/calendar.h"
#include "base/value_text.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/value.h"

namespace aglet::jdbc {
namespace {

using mysql::Family;
using mysql::MysqlColumn;
using Test = ColumnFilter::Test;

constexpr size_t kMaxConditionBytes = size_t{256} << 10;

std::string_view BytesAt(const arrow::Array& values, int64_t row) {
  return static_cast<const arrow::BinaryArray&>(values).GetView(row);
}

Moment MomentAt(const SqlType& type, const arrow::Array& values, int64_t row) {
  if (type.kind == TypeKind::kDate) return {values.data()->GetValues<int32_t>(1)[row] * kSecondsPerDay};
  return ToMoment(values.data()->GetValues<int64_t>(1)[row], type);
}

std::optional<std::string> TimeLiteral(Moment moment, int64_t first_year, int64_t last_year) {
  const int64_t year = DateOf(FloorDivide(moment.seconds, kSecondsPerDay)).year;
  if (year < first_year || year > last_year || moment.nanos % 1000 != 0) return std::nullopt;
  return fmt::format("TIMESTAMP '{}'",
                     mysql::FormatInstant(moment.seconds * mysql::kMicrosPerSecond + moment.nanos / 1000));
}

// A character that the column's set lacks would become '?', and find the wrong rows.
std::string TextLiteral(const MysqlColumn& column, std::string_view text) {
  const std::string hex = absl::BytesToHexString(text);
  std::string value = fmt::format("CONVERT(CONVERT(x'{}' USING utf8mb4) USING {})", hex, column.charset());
  if (!IsAscii(text))
    value = fmt::format("IF(CAST(CONVERT({0} USING utf8mb4) AS BINARY) = x'{1}', {0}, NULL)", value, hex);
  return value + " COLLATE " + mysql::QuoteName(column.collation);
}

std::optional<std::string> InList(const MysqlColumn& column, const SqlType& type, const ColumnFilter& filter) {
  std::vector<std::string> literals;
  for (const auto& scalar : filter.values) {
    const auto value = arrow::MakeArrayFromScalar(*scalar, 1);
    if (!value.ok()) return std::nullopt;
    // Some other sets have two codes for one character.
    const bool is_exact =
        column.family != Family::kText || column.charset().starts_with("utf") || IsAscii(BytesAt(**value, 0));
    const std::optional<std::string> literal = is_exact ? Literal(column, type, **value, 0) : std::nullopt;
    if (!literal) return std::nullopt;
    literals.push_back(*literal);
  }
  return fmt::format("IN ({})", fmt::join(literals, ", "));
}

std::optional<std::string> Bound(const MysqlColumn& column, const SqlType& type, const ColumnFilter& filter) {
  const auto value = arrow::MakeArrayFromScalar(*filter.values[0], 1);
  if (!value.ok()) return std::nullopt;
  const bool is_upper = filter.test == Test::kLess || filter.test == Test::kLessOrEqual;
  std::optional<std::string> literal;
  if (column.family == Family::kTimestamp &&
      (type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz)) {
    // The session is in UTC, and no zone is a day away from that.
    literal =
        TimeLiteral({MomentAt(type, **value, 0).seconds + (is_upper ? kSecondsPerDay : -kSecondsPerDay)}, 1971, 2037);
  } else if (column.family == Family::kInteger || column.family == Family::kDecimal || column.family == Family::kDate ||
             column.family == Family::kDateTime) {
    if (IsComparable(column, type)) literal = Literal(column, type, **value, 0);
  }
  if (!literal) return std::nullopt;
  return (is_upper ? "<= " : ">= ") + *literal;
}

std::optional<std::string> Predicate(const MysqlColumn& column, const SqlType& type, const ColumnFilter& filter) {
  // Aglet reads a zero date as NULL, and an empty geometry.
  const bool gains_nulls = column.family == Family::kDate || column.family == Family::kDateTime ||
                           column.family == Family::kTimestamp || column.family == Family::kGeometry;
  switch (filter.test) {
    case Test::kIsNotNull: return "IS NOT NULL";
    case Test::kIsNull: return gains_nulls ? std::nullopt : std::optional<std::string>("IS NULL");
    case Test::kIn: return IsComparable(column, type) ? InList(column, type, filter) : std::nullopt;
    default: return Bound(column, type, filter);
  }
}

}  // namespace

bool IsComparable(const MysqlColumn& column, const SqlType& type) {
  using enum TypeKind;
  switch (type.kind) {
    case kBoolean:
    case kTinyInt:
    case kSmallInt:
    case kInt:
    case kBigInt:
    case kDecimal:
      // MySQL reads a small number as a year of this century or the last.
      return column.family == Family::kDecimal ||
             (column.family == Family::kInteger && column.binlog_code != mysql::TypeCode::kYear);
    case kChar:
    case kVarchar: return column.family == Family::kText || column.family == Family::kUuid;
    case kBinary:
    case kVarbinary: return column.family == Family::kBinary;
    case kDate:
    case kTimestamp: return column.family == Family::kDate || column.family == Family::kDateTime;
    default: return false;
  }
}

std::optional<std::string> Literal(const MysqlColumn& column, const SqlType& type, const arrow::Array& values,
                                   int64_t row) {
  switch (column.family) {
    case Family::kText: return TextLiteral(column, BytesAt(values, row));
    case Family::kUuid:
      return fmt::format("CAST(CONVERT(x'{}' USING utf8mb4) AS UUID)", absl::BytesToHexString(BytesAt(values, row)));
    case Family::kBinary: return fmt::format("x'{}'", absl::BytesToHexString(BytesAt(values, row)));
    case Family::kDate:
    case Family::kDateTime: return TimeLiteral(MomentAt(type, values, row), 0, 9999);
    default:
      if (type.kind == TypeKind::kBoolean)
        return static_cast<const arrow::BooleanArray&>(values).Value(row) ? "1" : "0";
      std::string number;
      AppendValueText(values, row, type, {}, number);
      return number;
  }
}

std::vector<std::string> SafeConditions(const mysql::Table& table, std::span<const ColumnFilter> filters) {
  std::vector<std::string> conditions;
  for (const ColumnFilter& filter : filters) {
    for (size_t i = 0; i < table.declared_types.size(); ++i) {
      if (!absl::EqualsIgnoreCase(table.columns[i].name, filter.column)) continue;
      const std::optional<std::string> predicate = Predicate(table.columns[i], table.declared_types[i], filter);
      if (predicate && predicate->size() <= kMaxConditionBytes) {
        conditions.push_back(mysql::QuoteName(table.columns[i].name) + " " + *predicate);
      }
    }
  }
  return conditions;
}

}  // namespace aglet::jdbc
