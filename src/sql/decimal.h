// Decimals as their digits, with Java's BigDecimal's results. None stands for a result that does not fit its precision.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/decimal_digits.h"
#include "base/types.h"

namespace aglet::sql {

using Int128 = __int128_t;
using MaybeDecimal = std::optional<Int128>;

inline constexpr std::array<Int128, kMaxDecimalDigits + 1> kPowersOfTen = [] {
  std::array<Int128, kMaxDecimalDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

enum class Rounding { kHalfUp, kTowardZero, kFloor, kCeiling };

inline Int128 Magnitude(Int128 value) { return value < 0 ? -value : value; }

inline MaybeDecimal IfFits(Int128 value, int precision) {
  return value < kPowersOfTen[precision] && value > -kPowersOfTen[precision] ? MaybeDecimal(value) : std::nullopt;
}

inline Int128 Divide(Int128 value, Int128 divisor, Rounding rounding) {
  // The processor divides 64 bits by itself.
  const bool narrow = value == static_cast<int64_t>(value) && divisor > 0 && divisor <= INT64_MAX;
  const Int128 quotient = narrow ? static_cast<int64_t>(value) / static_cast<int64_t>(divisor) : value / divisor;
  const Int128 rest = Magnitude(value - quotient * divisor);
  const bool negative = (value < 0) != (divisor < 0);
  const bool away = rounding == Rounding::kHalfUp
                        ? rest >= Magnitude(divisor) - rest
                        : rest != 0 && rounding == (negative ? Rounding::kFloor : Rounding::kCeiling);
  return away ? quotient + (negative ? -1 : 1) : quotient;
}

// Multiplies by ten to the power `shift`, which may be negative.
inline MaybeDecimal Shift(Int128 value, int64_t shift, int precision, Rounding rounding = Rounding::kHalfUp) {
  if (shift < -kMaxDecimalDigits || value == 0) return 0;
  if (shift < 0) return IfFits(Divide(value, kPowersOfTen[-shift], rounding), precision);
  if (shift > precision || !IfFits(value, precision - static_cast<int>(shift))) return std::nullopt;
  return value * kPowersOfTen[shift];
}

// The scales of two operands, and the type of their result.
struct DecimalOperation {
  DecimalOperation(const SqlType& left, const SqlType& right, const SqlType& result)
      : left_scale(left.scale), right_scale(right.scale), precision(result.precision), scale(result.scale) {}

  MaybeDecimal Add(Int128 left, Int128 right) const;
  MaybeDecimal Multiply(Int128 left, Int128 right) const;
  // In these two, `right` is not zero.
  MaybeDecimal Quotient(Int128 left, Int128 right) const;
  MaybeDecimal Remainder(Int128 left, Int128 right) const;

  int left_scale;
  int right_scale;
  int precision;
  int scale;
};

// The nearest double.
double DecimalToReal(Int128 value, int scale);
// By the fewest digits that read back as `value`, which is finite.
MaybeDecimal RealToDecimal(double value, int precision, int scale);

}  // namespace aglet::sql
