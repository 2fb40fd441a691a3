// Flink's rules for which types meet.
#pragma once

#include <optional>

#include "base/result.h"
#include "base/types.h"

namespace aglet::sql {

inline bool IsInteger(const SqlType& type) { return type.kind >= TypeKind::kTinyInt && type.kind <= TypeKind::kBigInt; }
inline bool IsReal(const SqlType& type) { return type.kind == TypeKind::kFloat || type.kind == TypeKind::kDouble; }
inline bool IsNumber(const SqlType& type) { return type.kind >= TypeKind::kTinyInt && type.kind <= TypeKind::kDecimal; }
inline bool IsText(const SqlType& type) { return type.kind == TypeKind::kChar || type.kind == TypeKind::kVarchar; }
inline bool IsBytes(const SqlType& type) { return type.kind == TypeKind::kBinary || type.kind == TypeKind::kVarbinary; }
inline bool IsTemporal(const SqlType& type) {
  return type.kind >= TypeKind::kDate && type.kind <= TypeKind::kTimestampLtz;
}
inline bool IsTimestamp(const SqlType& type) {
  return type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz;
}
inline bool IsInterval(const SqlType& type) { return type.kind == TypeKind::kMonths || type.kind == TypeKind::kMillis; }
inline bool IsMap(const SqlType& type) { return type.kind == TypeKind::kMap || type.kind == TypeKind::kMultiset; }
inline bool IsNested(const SqlType& type) { return type.kind >= TypeKind::kArray; }

inline SqlType Nullable(SqlType type, bool nullable = true) {
  type.nullable = nullable;
  return type;
}

inline SqlType ArrayOf(SqlType element) {
  return {.kind = TypeKind::kArray, .children = {{"element", std::move(element)}}};
}
inline SqlType MapOf(SqlType key, SqlType value) {
  return {.kind = TypeKind::kMap, .children = {{"key", std::move(key)}, {"value", std::move(value)}}};
}
inline SqlType MultisetOf(SqlType element) {
  return {.kind = TypeKind::kMultiset, .children = {{"key", std::move(element)}, {"value", {TypeKind::kInt}}}};
}

// The DECIMAL that holds an integer or a decimal.
SqlType DecimalOf(const SqlType& type);

// An integer narrowed as Java does it.
int64_t Wrap(int64_t value, TypeKind kind);

// Whether INSERT converts `from` to `to` without being asked.
bool CanAssign(const SqlType& from, const SqlType& to);
// Whether CAST does.
bool CanCast(const SqlType& from, const SqlType& to);
Status CheckCast(const SqlType& from, const SqlType& to);
// Whether every value of `from` is kept as it is in `to`, so that different values stay different.
bool Widens(const SqlType& from, const SqlType& to);

// The narrowest type that holds both, for an array's items, a column of VALUES or the two sides of a comparison.
std::optional<SqlType> CommonType(const SqlType& left, const SqlType& right);

}  // namespace aglet::sql
