#include "sql/decimal.h"

#include <arrow/util/basic_decimal.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/value_parser.h"

namespace aglet::sql {
namespace {

using Wide = arrow::BasicDecimal256;

constexpr int kMaxWideDigits = 76;

Wide Widen(Int128 value, int shift = 0) {
  const Wide wide(arrow::BasicDecimal128(static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)));
  return shift == 0 ? wide : wide.IncreaseScaleBy(shift);
}

// Drops `digits` digits, rounding half up.
MaybeDecimal Narrow(Wide value, int digits, int precision) {
  if (digits > 0) {
    // Arrow's own rounding goes wrong past 38 digits.
    const Wide half = Wide(value.IsNegative() ? -5 : 5).IncreaseScaleBy(digits - 1);
    value = (value + half).ReduceScaleBy(digits, false);
  }
  if (!value.FitsInPrecision(precision)) return std::nullopt;
  const auto& words = value.little_endian_array();
  return static_cast<Int128>(static_cast<__uint128_t>(words[1]) << 64 | words[0]);
}

}  // namespace

MaybeDecimal DecimalOperation::Add(Int128 left, Int128 right) const {
  const int common = std::max(left_scale, right_scale);
  const MaybeDecimal first = Shift(left, common - left_scale, kMaxDecimalDigits - 1);
  const MaybeDecimal second = Shift(right, common - right_scale, kMaxDecimalDigits - 1);
  if (first && second) return Shift(*first + *second, scale - common, precision);
  return Narrow(Widen(left, common - left_scale) + Widen(right, common - right_scale), common - scale, precision);
}

MaybeDecimal DecimalOperation::Multiply(Int128 left, Int128 right) const {
  const int dropped = left_scale + right_scale - scale;
  if (Int128 product = 0; !__builtin_mul_overflow(left, right, &product) && IfFits(product, kMaxDecimalDigits)) {
    return Shift(product, -dropped, precision);
  }
  return Narrow(Widen(left) * Widen(right), dropped, precision);
}

MaybeDecimal DecimalOperation::Quotient(Int128 left, Int128 right) const {
  const int shift = scale + right_scale - left_scale;  // never negative by Flink's rules
  if (const MaybeDecimal shifted = Shift(left, shift, kMaxDecimalDigits - 1)) {
    return IfFits(Divide(*shifted, right, Rounding::kHalfUp), precision);
  }
  if (shift > kMaxDecimalDigits && !IfFits(left, kMaxWideDigits - shift)) return std::nullopt;
  const Wide divisor = Widen(Magnitude(right));
  Wide quotient;
  Wide rest;
  Widen(Magnitude(left), shift).Divide(divisor, &quotient, &rest);
  MaybeDecimal result = Narrow(quotient, 0, precision);
  if (!result) return std::nullopt;
  // Flink rounds twice, first to 38 digits, which carries a fraction just short of a half up to it.
  const auto digits = static_cast<int>(std::ranges::upper_bound(kPowersOfTen, *result) - kPowersOfTen.begin());
  const Wide short_of_half = divisor + -(rest + rest);
  if (short_of_half <= 0 ||
      (digits < kMaxDecimalDigits && short_of_half.IncreaseScaleBy(kMaxDecimalDigits - digits) <= divisor))
    ++*result;
  return IfFits((left < 0) != (right < 0) ? -*result : *result, precision);
}

MaybeDecimal DecimalOperation::Remainder(Int128 left, Int128 right) const {
  if (left_scale == right_scale) return IfFits(left % right, precision);
  Wide quotient;
  Wide rest;
  Widen(left, scale - left_scale).Divide(Widen(right, scale - right_scale), &quotient, &rest);
  return Narrow(rest, 0, precision);
}

double DecimalToReal(Int128 value, int scale) {
  // Both are then exact as doubles, so their quotient is rounded once.
  if (Magnitude(value) <= Int128{1} << 53 && scale <= 18) {
    return static_cast<double>(static_cast<int64_t>(value)) /
           static_cast<double>(static_cast<int64_t>(kPowersOfTen[scale]));
  }
  char text[48];
  double real = 0;
  std::from_chars(text, fmt::format_to(text, "{}e-{}", value, scale), real);
  return real;
}

MaybeDecimal RealToDecimal(double value, int precision, int scale) {
  char text[32];
  const char* end = std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr;
  return ParseDecimal({text, end})->ToDecimal(precision, scale);
}

}  // namespace aglet::sql
