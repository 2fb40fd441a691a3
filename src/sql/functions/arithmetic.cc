// Operators and functions of numbers.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/value_parser.h"
#include "sql/functions/function.h"

namespace aglet::sql {
namespace {

bool IsDecimal(const SqlType& type) { return type.kind == TypeKind::kDecimal; }

// Past 38 digits the fraction gives way, but keeps six.
SqlType Adjusted(int whole, int scale) {
  if (whole + scale <= kMaxDecimalDigits) return {TypeKind::kDecimal, whole + scale, scale};
  return {TypeKind::kDecimal, kMaxDecimalDigits, std::max(kMaxDecimalDigits - whole, std::min(scale, 6))};
}

template <char kOperator>
Result<SqlType> OperatorType(const Binding& call) {
  // For Flink a FLOAT is no narrower than a DOUBLE, so the left one decides.
  if (IsReal(call.TypeOf(0)) && IsReal(call.TypeOf(1))) ARROW_RETURN_NOT_OK(call.Convert(1, call.TypeOf(0)));
  if (IsReal(call.TypeOf(0)) || IsReal(call.TypeOf(1))) return call.Unify();
  if (!IsDecimal(call.TypeOf(0)) && !IsDecimal(call.TypeOf(1))) {
    return kOperator == '%' ? call.TypeOf(1) : *CommonType(call.TypeOf(0), call.TypeOf(1));
  }
  for (const size_t side : {0, 1}) ARROW_RETURN_NOT_OK(call.Convert(side, DecimalOf(call.TypeOf(side))));
  const SqlType& left = call.TypeOf(0);
  const SqlType& right = call.TypeOf(1);
  const int left_whole = left.precision - left.scale;
  const int right_whole = right.precision - right.scale;
  const int scale = std::max(left.scale, right.scale);
  switch (kOperator) {
    case '*': return Adjusted(left_whole + right_whole + 1, left.scale + right.scale);
    case '/': return Adjusted(left_whole + right.scale, std::max(6, left.scale + right.precision + 1));
    case '%': return scale == 0 ? right : Adjusted(std::min(left_whole, right_whole), scale);
    default: return Adjusted(std::max(left_whole, right_whole) + 1, scale);
  }
}

// An integer keeps its type, and a decimal remainder is cast to it.
Result<Expression> Modulo(const Binding& call) {
  const SqlType divisor{call.TypeOf(1).kind};
  const bool integral = IsDecimal(call.TypeOf(0)) && call.TypeOf(0).scale == 0 && IsInteger(divisor);
  ARROW_ASSIGN_OR_RAISE(Expression remainder, call.Make("$MOD", call.Take(0), call.Take(1)));
  return integral ? Convert(std::move(remainder), divisor, call.settings) : std::move(remainder);
}

DecimalOperation Decimals(const Call& call) { return {call.TypeOf(0), call.TypeOf(1), call.type}; }
Status DivisionByZero() { return Status::Invalid("division by zero"); }

template <int kSign>
Result<Vector> Add(const Call& call) {
  if (IsReal(call.type)) return Map(call, [](double left, double right) { return left + kSign * right; });
  if (!IsDecimal(call.type))
    return Map(call, [](uint64_t left, uint64_t right) { return kSign > 0 ? left + right : left - right; });
  const DecimalOperation decimals = Decimals(call);
  if (decimals.left_scale == decimals.right_scale && decimals.precision < kMaxDecimalDigits) {
    return Map(call, [](Int128 left, Int128 right) { return left + kSign * right; });
  }
  return Map(call, [=](Int128 left, Int128 right) { return decimals.Add(left, kSign * right); });
}

Result<Vector> Multiply(const Call& call) {
  if (IsReal(call.type)) return Map(call, [](double left, double right) { return left * right; });
  if (!IsDecimal(call.type)) return Map(call, [](uint64_t left, uint64_t right) { return left * right; });
  if (call.type.precision < kMaxDecimalDigits) return Map(call, [](Int128 left, Int128 right) { return left * right; });
  return Map(call, [decimals = Decimals(call)](Int128 left, Int128 right) { return decimals.Multiply(left, right); });
}

Result<Vector> Quotient(const Call& call) {
  if (IsReal(call.type)) return Map(call, [](double left, double right) { return left / right; });
  if (IsDecimal(call.type)) {
    return Map(call, [decimals = Decimals(call)](Int128 left, Int128 right) -> Result<MaybeDecimal> {
      if (right == 0) return DivisionByZero();
      return decimals.Quotient(left, right);
    });
  }
  return Map(call, [](int64_t left, int64_t right) -> Result<int64_t> {
    if (right == 0) return DivisionByZero();
    return right == -1 ? static_cast<int64_t>(-static_cast<uint64_t>(left)) : left / right;
  });
}

Result<Vector> Remainder(const Call& call) {
  if (IsReal(call.type)) return Map(call, [](double left, double right) { return std::fmod(left, right); });
  if (IsDecimal(call.type)) {
    return Map(call, [decimals = Decimals(call)](Int128 left, Int128 right) -> Result<MaybeDecimal> {
      if (right == 0) return DivisionByZero();
      return decimals.Remainder(left, right);
    });
  }
  const Vector& divisor = call.arguments[1];
  const int64_t constant = divisor.array || divisor.constant.is_null() ? 0 : divisor.constant.integer();
  if (constant > 0 && std::in_range<uint32_t>(constant)) {
    // For 32 bits, two multiplications do the work of a division (Lemire, Kaser and Kurz, 2019).
    return Map(call, [constant, inverse = UINT64_MAX / constant + 1](int64_t left) {
      const uint64_t fraction = inverse * left;
      return std::in_range<uint32_t>(left) ? static_cast<int64_t>(Int128{fraction} * constant >> 64) : left % constant;
    });
  }
  return Map(call, [](int64_t left, int64_t right) -> Result<int64_t> {
    if (right == 0) return DivisionByZero();
    return right == -1 ? 0 : left % right;
  });
}

Result<SqlType> AverageType(const Binding& call) {
  for (const size_t side : {0, 1}) ARROW_RETURN_NOT_OK(call.Convert(side, DecimalOf(call.TypeOf(side))));
  return SqlType{TypeKind::kDecimal, kMaxDecimalDigits, std::max(6, call.TypeOf(0).scale)};
}

// -1, 0 or 1, for decimals that no one type holds.
Result<Vector> CompareDecimals(const Call& call) {
  const int shift = call.TypeOf(1).scale - call.TypeOf(0).scale;
  return Map(call, [=](Int128 left, Int128 right) {
    const MaybeDecimal first = Shift(left, std::max(shift, 0), kMaxDecimalDigits);
    const MaybeDecimal second = Shift(right, std::max(-shift, 0), kMaxDecimalDigits);
    if (!first || !second) return (first ? -right : left) > 0 ? 1 : -1;
    return *first == *second ? 0 : *first > *second ? 1 : -1;
  });
}

// In 128 bits, which the least BIGINT cannot overflow.
template <auto kFunction>
Result<Vector> OfAnyNumber(const Call& call) {
  if (IsReal(call.type)) return Map(call, [](double value) { return kFunction(value, 1.0); });
  if (IsDecimal(call.type))
    return Map(call, [&](Int128 value) {
      return IfFits(kFunction(value, kPowersOfTen[call.type.scale]), call.type.precision);
    });
  return Map(call, [](int64_t value) { return static_cast<int64_t>(kFunction(Int128{value}, Int128{1})); });
}

constexpr auto kNegate = [](auto value, auto /*one*/) { return -value; };
constexpr auto kAbsolute = [](auto value, auto /*one*/) { return value <= 0 ? 0 - value : value; };
constexpr auto kSign = [](auto value, auto one) { return value > 0 ? one : value < 0 ? -one : value; };

Result<SqlType> WholeType(const Binding& call) {
  SqlType type = call.TypeOf(0);
  type.scale = 0;
  return type;
}

template <Rounding kRounding>
Result<Vector> ToWhole(const Call& call) {
  if (IsInteger(call.type)) return call.arguments[0];
  if (IsReal(call.type))
    return Map(call, [](double value) { return kRounding == Rounding::kFloor ? std::floor(value) : std::ceil(value); });
  return Map(call, [&](Int128 value) { return Divide(value, kPowersOfTen[call.TypeOf(0).scale], kRounding); });
}

Result<SqlType> RoundedType(const Binding& call) {
  const SqlType& type = call.TypeOf(0);
  const Value* digits = call.ConstantAt(1);
  if (!IsDecimal(type) || digits == nullptr || digits->integer() >= type.scale) return type;
  const auto scale = static_cast<int32_t>(std::max<int64_t>(digits->integer(), 0));
  return SqlType{TypeKind::kDecimal, std::min(1 + type.precision - type.scale + scale, kMaxDecimalDigits), scale};
}

// Java rounds the digits that it would print, so 1.005 becomes 1.01 although the double is a little less.
double RoundReal(double value, int64_t places, Rounding rounding) {
  if (!std::isfinite(value) || places > 400) return value;
  if (places >= 0 && places <= 9) {
    const auto power = static_cast<double>(static_cast<int64_t>(kPowersOfTen[places]));
    const double shifted = std::abs(value) * power + (rounding == Rounding::kHalfUp ? 0.5 : 0);
    const double whole = std::floor(shifted);
    if (shifted < 1e11 && std::abs(shifted - whole - 0.5) < 0.499) return std::copysign(whole / power, value) + 0.0;
  }
  char text[64];
  DecimalText number =
      *ParseDecimal({text, std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr});
  if (places >= number.scale) return value + 0.0;
  places = std::max<int64_t>(places, -400);
  const Int128 digits = *number.ToDecimal(kMaxDecimalDigits, static_cast<int>(number.scale));
  const Int128 rounded = *Shift(digits, places - number.scale, kMaxDecimalDigits, rounding);
  return *ParseReal({text, fmt::format_to(text, "{}e{}", rounded, -places)});
}

template <Rounding kRounding>
Result<Vector> Round(const Call& call) {
  if (IsReal(call.type))
    return Map(call, [](double value, int64_t places) { return RoundReal(value, places, kRounding); });
  const int scale = call.TypeOf(0).scale;
  const int precision = IsDecimal(call.type) ? call.type.precision : kMaxDecimalDigits;
  const auto round = [&](Int128 value, int64_t places) {
    places = std::clamp<int64_t>(places, -100, scale);
    return Shift(*Shift(value, places - scale, kMaxDecimalDigits, kRounding), call.type.scale - places, precision);
  };
  if (IsDecimal(call.type)) return Map(call, round);
  return Map(call, [&](int64_t value, int64_t places) { return static_cast<int64_t>(*round(value, places)); });
}

template <double (*kFunction)(double)>
Result<Vector> Real(const Call& call) {
  return Map(call, kFunction);
}

double Cotangent(double angle) { return 1 / std::tan(angle); }
double Degrees(double radians) { return radians * (180 / std::numbers::pi); }
double Radians(double degrees) { return degrees * (std::numbers::pi / 180); }
double Logarithm(double base, double value) { return std::log(value) / std::log(base); }
double Log2(double value) { return Logarithm(2, value); }
double Power(double base, double exponent) { return std::pow(base, exponent); }
double Angle(double y, double x) { return std::atan2(y, x); }

Result<SqlType> IntervalType(const Binding& call) {
  if (call.TypeOf(0).kind != call.TypeOf(1).kind) return Status::Invalid("months and days cannot be in one interval");
  return call.TypeOf(0);
}

Result<Expression> Same(const Binding& call) { return call.Take(0); }

constexpr Function kFunctions[] = {
    {"+(number, number)", OperatorType<'+'>, Add<1>},
    {"-(number, number)", OperatorType<'-'>, Add<-1>},
    {"*(number, number)", OperatorType<'*'>, Multiply},
    {"/(number, number)", OperatorType<'/'>, Quotient},
    {"MOD, %(number, number)", Modulo},
    {"$MOD(number, number)", OperatorType<'%'>, Remainder},
    {"$DIVIDE_DECIMAL(number, number)", AverageType, Quotient},
    {"$COMPARE_DECIMALS(number, number) INT", CompareDecimals},
    {"+(number)", Same},
    {"-(number)", OfAnyNumber<kNegate>},
    {"+(interval, interval)", IntervalType, Add<1>},
    {"-(interval, interval)", IntervalType, Add<-1>},
    {"-(interval)", OfAnyNumber<kNegate>},
    {"*(interval, integer)", Multiply},
    {"*(integer, interval)", [](const Binding& call) { return call.Make("*", call.Take(1), call.Take(0)); }},
    {"/(interval, integer)", Quotient},
    {"ABS(number)", OfAnyNumber<kAbsolute>},
    {"SIGN(number)", OfAnyNumber<kSign>},
    {"FLOOR(number)", WholeType, ToWhole<Rounding::kFloor>},
    {"CEIL, CEILING(number)", WholeType, ToWhole<Rounding::kCeiling>},
    {"ROUND(number, integer = 0)", RoundedType, Round<Rounding::kHalfUp>},
    {"TRUNCATE(number, integer = 0)", RoundedType, Round<Rounding::kTowardZero>},
    {"POWER(double, double)", EachRow<Power>},
    {"SQRT(double)", Real<std::sqrt>},
    {"EXP(double)", Real<std::exp>},
    {"LN, LOG(double)", Real<std::log>},
    {"LOG(double, double)", EachRow<Logarithm>},
    {"LOG2(double)", Real<Log2>},
    {"LOG10(double)", Real<std::log10>},
    {"SIN(double)", Real<std::sin>},
    {"COS(double)", Real<std::cos>},
    {"TAN(double)", Real<std::tan>},
    {"COT(double)", Real<Cotangent>},
    {"ASIN(double)", Real<std::asin>},
    {"ACOS(double)", Real<std::acos>},
    {"ATAN(double)", Real<std::atan>},
    {"ATAN2(double, double)", EachRow<Angle>},
    {"SINH(double)", Real<std::sinh>},
    {"COSH(double)", Real<std::cosh>},
    {"TANH(double)", Real<std::tanh>},
    {"DEGREES(double)", Real<Degrees>},
    {"RADIANS(double)", Real<Radians>},
    {"PI() DOUBLE", EachRow<[] { return std::numbers::pi; }>},
    {"E() DOUBLE", EachRow<[] { return std::numbers::e; }>},
};

}  // namespace

std::span<const Function> ArithmeticFunctions() { return kFunctions; }

}  // namespace aglet::sql
