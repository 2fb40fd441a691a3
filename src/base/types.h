// Flink's column types, and the Arrow type in which the values of each travel.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aglet {

enum class TypeKind {
  kNull,          // null: a bare NULL, before it meets a type
  kBoolean,       // bool
  kTinyInt,       // int8
  kSmallInt,      // int16
  kInt,           // int32
  kBigInt,        // int64
  kFloat,         // float
  kDouble,        // double
  kDecimal,       // decimal128(precision, scale)
  kChar,          // utf8
  kVarchar,       // utf8
  kBinary,        // binary
  kVarbinary,     // binary
  kDate,          // date32
  kTime,          // time32[ms], whatever the precision, as in Flink
  kTimestamp,     // timestamp[ms], [us] or [ns] for a precision up to 3, 6 or 9: the wall clock as if it were UTC
  kTimestampLtz,  // the same with the zone "UTC": an instant
  kMonths,        // int32: INTERVAL YEAR TO MONTH, or a part of that range
  kMillis,        // int64: INTERVAL DAY TO SECOND, or a part of that range
  kArray,         // list; one child, "element"
  kMap,           // map; two children, "key" and "value"
  kMultiset,      // map, from each element to how often it occurs; two children, "key" and the INT "value"
  kRow,           // struct; a child for each field
};

struct Column;

struct SqlType {
  static constexpr int32_t kUnlimited = INT32_MAX;  // the length of STRING and BYTES

  TypeKind kind = TypeKind::kNull;
  int32_t precision = 0;  // digits of a decimal or of a second's fraction, or the length of text or bytes
  int32_t scale = 0;
  bool nullable = true;
  std::vector<Column> children;

  bool operator==(const SqlType& other) const;

  // As SQL spells it, without nullability: "DECIMAL(12, 2)", "ARRAY<STRING>".
  std::string ToString() const;
  // Every Arrow field in it is nullable except map keys, so types that differ only in NOT NULL travel alike.
  std::shared_ptr<arrow::DataType> ToArrow() const;
};

struct Column {
  std::string name;
  SqlType type;

  bool operator==(const Column&) const = default;
};

std::shared_ptr<arrow::Schema> ToArrowSchema(std::span<const Column> columns);
std::optional<int> FindColumn(std::span<const Column> columns, std::string_view name);

}  // namespace aglet
