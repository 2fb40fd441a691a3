#include "pipeline/column_types.h"

#include <algorithm>

#include "base/decimal_digits.h"
#include "hudi/format/schema.h"
#include "sql/type_rules.h"

namespace aglet::pipeline {
namespace {

SqlType AsReadBack(const SqlType& type) {
  const Column column{"c", Roomiest(type)};
  const auto schema = hudi::TableSchema::FromColumns({&column, 1}, /*has_operation=*/false);
  return schema.ok() ? (*schema)->columns()[0].type : type;
}

}  // namespace

SqlType Roomiest(SqlType type) {
  if (type.kind == TypeKind::kTinyInt || type.kind == TypeKind::kSmallInt) return {TypeKind::kInt};
  if (sql::IsText(type) || type.kind == TypeKind::kNull) return {TypeKind::kVarchar, SqlType::kUnlimited};
  if (sql::IsBytes(type)) return {TypeKind::kVarbinary, SqlType::kUnlimited};
  if (sql::IsTimestamp(type)) return {type.kind, type.precision <= 3 ? 3 : 6};
  return sql::Nullable(std::move(type));
}

bool StoredAlike(const SqlType& a, const SqlType& b) { return a == b || AsReadBack(a) == AsReadBack(b); }

std::optional<SqlType> Covering(const SqlType& a, const SqlType& b) {
  if (StoredAlike(a, b)) return b;
  if (sql::IsInteger(a) && sql::IsInteger(b)) return SqlType{TypeKind::kBigInt};
  if (sql::IsReal(a) && sql::IsReal(b)) return SqlType{TypeKind::kDouble};
  if (sql::IsTimestamp(a) && sql::IsTimestamp(b)) return SqlType{b.kind, std::max(a.precision, b.precision)};
  const auto is_exact = [](const SqlType& type) { return sql::IsInteger(type) || type.kind == TypeKind::kDecimal; };
  if (!is_exact(a) || !is_exact(b)) return std::nullopt;
  const SqlType x = sql::DecimalOf(a);
  const SqlType y = sql::DecimalOf(b);
  const int scale = std::max(x.scale, y.scale);
  const int digits = std::max(x.precision - x.scale, y.precision - y.scale) + scale;
  return digits <= kMaxDecimalDigits ? std::optional(SqlType{TypeKind::kDecimal, digits, scale}) : std::nullopt;
}

bool ReadersPromote(const SqlType& from, const SqlType& to) {
  return (from.kind == TypeKind::kInt && to.kind == TypeKind::kBigInt) ||
         (from.kind == TypeKind::kFloat && to.kind == TypeKind::kDouble);
}

}  // namespace aglet::pipeline
