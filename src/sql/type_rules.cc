#include "sql/type_rules.h"

#include <algorithm>

#include "sql/decimal.h"

namespace aglet::sql {
namespace {

bool ChildrenAgree(const SqlType& from, const SqlType& to, bool (*rule)(const SqlType&, const SqlType&)) {
  return from.kind == to.kind && std::ranges::equal(from.children, to.children, rule, &Column::type, &Column::type);
}

// Before the point, of an integer or a decimal.
int WholeDigits(const SqlType& type) {
  switch (type.kind) {
    case TypeKind::kTinyInt: return 3;
    case TypeKind::kSmallInt: return 5;
    case TypeKind::kInt: return 10;
    case TypeKind::kBigInt: return 19;
    default: return type.precision - type.scale;
  }
}

SqlType CommonNumber(const SqlType& left, const SqlType& right) {
  if (left.kind != TypeKind::kDecimal && right.kind != TypeKind::kDecimal) return {std::max(left.kind, right.kind)};
  if (IsReal(left) || IsReal(right)) return {TypeKind::kDouble};
  const int whole = std::max(WholeDigits(left), WholeDigits(right));
  const int scale = std::min(std::max(left.scale, right.scale), kMaxDecimalDigits - whole);
  return {TypeKind::kDecimal, whole + scale, scale};
}

std::optional<SqlType> CommonNested(const SqlType& left, const SqlType& right) {
  if (left.kind != right.kind || left.children.size() != right.children.size()) return std::nullopt;
  SqlType common{left.kind};
  for (size_t i = 0; i < left.children.size(); ++i) {
    auto child = CommonType(left.children[i].type, right.children[i].type);
    if (!child) return std::nullopt;
    common.children.push_back({left.children[i].name, *std::move(child)});
  }
  return common;
}

std::optional<SqlType> CommonValues(const SqlType& left, const SqlType& right) {
  if (left.kind == TypeKind::kNull) return right;
  if (right.kind == TypeKind::kNull) return left;
  if (IsNumber(left) && IsNumber(right)) return CommonNumber(left, right);
  if (IsNested(left)) return CommonNested(left, right);
  const int32_t precision = std::max(left.precision, right.precision);
  if (left.kind == right.kind && left.precision == right.precision) return SqlType{left.kind, precision};
  if (IsText(left) && IsText(right)) return SqlType{TypeKind::kVarchar, precision};
  if (IsBytes(left) && IsBytes(right)) return SqlType{TypeKind::kVarbinary, precision};
  const bool times = left.kind == TypeKind::kTime || right.kind == TypeKind::kTime;
  if (IsTemporal(left) && IsTemporal(right) && (left.kind == right.kind || !times)) {
    return SqlType{std::max(left.kind, right.kind), precision};
  }
  return std::nullopt;
}

}  // namespace

SqlType DecimalOf(const SqlType& type) {
  return {TypeKind::kDecimal, WholeDigits(type) + type.scale, type.scale, type.nullable};
}

int64_t Wrap(int64_t value, TypeKind kind) {
  switch (kind) {
    case TypeKind::kTinyInt: return static_cast<int8_t>(value);
    case TypeKind::kSmallInt: return static_cast<int16_t>(value);
    case TypeKind::kInt:
    case TypeKind::kDate:
    case TypeKind::kMonths: return static_cast<int32_t>(value);
    default: return value;
  }
}

bool CanAssign(const SqlType& from, const SqlType& to) {
  if (from.kind == TypeKind::kNull) return true;
  if (IsNested(to)) return ChildrenAgree(from, to, CanAssign);
  if (IsInteger(to)) return IsInteger(from) && from.kind <= to.kind;
  switch (to.kind) {
    case TypeKind::kFloat: return IsNumber(from) && from.kind != TypeKind::kDouble;
    case TypeKind::kDouble:
    case TypeKind::kDecimal: return IsNumber(from);
    case TypeKind::kVarchar: return IsText(from);
    case TypeKind::kVarbinary: return IsBytes(from);
    case TypeKind::kDate:
    case TypeKind::kTime: return from.kind == to.kind || from.kind == TypeKind::kTimestamp;
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return IsTimestamp(from);
    default: return from.kind == to.kind;
  }
}

bool CanCast(const SqlType& from, const SqlType& to) {
  if (CanAssign(from, to) || IsText(to)) return true;
  if (IsNested(to)) return ChildrenAgree(from, to, CanCast);
  if (IsText(from)) return !IsInterval(to);
  if (IsNumber(to)) return IsNumber(from) || from.kind == TypeKind::kBoolean;
  if (to.kind == TypeKind::kBoolean) return IsNumber(from);
  if (IsBytes(to)) return IsBytes(from);
  return IsTemporal(from) && IsTemporal(to) && (IsTimestamp(from) || IsTimestamp(to));
}

Status CheckCast(const SqlType& from, const SqlType& to) {
  return CanCast(from, to) ? Status::OK() : Status::Invalid(from.ToString(), " cannot be cast to ", to.ToString());
}

bool Widens(const SqlType& from, const SqlType& to) {
  if (IsNested(to)) return ChildrenAgree(from, to, Widens);
  switch (to.kind) {
    case TypeKind::kDecimal:
      return IsNumber(from) && !IsReal(from) && from.scale <= to.scale && WholeDigits(from) <= WholeDigits(to);
    case TypeKind::kFloat: return from.kind == to.kind || (IsInteger(from) && from.kind <= TypeKind::kSmallInt);
    case TypeKind::kDouble: return IsReal(from) || (IsInteger(from) && from.kind <= TypeKind::kInt);
    case TypeKind::kChar:
    case TypeKind::kBinary: return from.kind == to.kind && from.precision == to.precision;  // any other is padded
    case TypeKind::kVarchar: return IsText(from) && from.precision <= to.precision;
    case TypeKind::kVarbinary: return IsBytes(from) && from.precision <= to.precision;
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return from.kind == to.kind && from.precision <= to.precision;
    default: return IsInteger(to) ? CanAssign(from, to) && IsInteger(from) : from.kind == to.kind;
  }
}

std::optional<SqlType> CommonType(const SqlType& left, const SqlType& right) {
  std::optional<SqlType> common = CommonValues(left, right);
  if (common) common->nullable = left.nullable || right.nullable;
  return common;
}

}  // namespace aglet::sql
