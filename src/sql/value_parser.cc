#include "sql/value_parser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace aglet::sql {
namespace {

// After `separator`, a number no greater than `max`.
bool TakeField(std::string_view& text, std::string_view separator, int max, int& field) {
  return absl::ConsumePrefix(&text, separator) && absl::SimpleAtoi(TakeDigits(text), &field) && field <= max;
}

}  // namespace

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, absl::ascii_isdigit));
  text.remove_prefix(digits.size());
  return digits;
}

int32_t TakeFraction(std::string_view& text) {
  const std::string_view digits = TakeDigits(text);
  int32_t nanos = 0;
  for (size_t i = 0; i < 9; ++i) nanos = nanos * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  return nanos;
}

std::optional<arrow::Decimal128> DecimalText::ToDecimal(int precision, int to_scale) const {
  const auto size = static_cast<int64_t>(digits.size());
  const int64_t kept = digits.empty() ? 0 : size - scale + to_scale;
  if (kept > precision) return std::nullopt;
  arrow::Decimal128 value;
  for (int64_t i = 0; i < kept; ++i) value = value * 10 + (i < size ? digits[i] - '0' : 0);
  if (kept >= 0 && kept < size && digits[kept] >= '5') value += 1;
  if (!value.FitsInPrecision(precision)) return std::nullopt;
  if (negative) value.Negate();
  return value;
}

std::optional<DecimalText> ParseDecimal(std::string_view text) {
  DecimalText number;
  number.negative = absl::ConsumePrefix(&text, "-");
  if (!number.negative) absl::ConsumePrefix(&text, "+");
  number.digits = TakeDigits(text);
  if (absl::ConsumePrefix(&text, ".")) {
    const std::string_view fraction = TakeDigits(text);
    number.digits += fraction;
    number.scale = static_cast<int64_t>(fraction.size());
  }
  if (number.digits.empty()) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (text.empty()) return number;
  int32_t exponent = 0;
  if (absl::ascii_tolower(text[0]) != 'e' || !absl::SimpleAtoi(text.substr(1), &exponent)) return std::nullopt;
  number.scale -= exponent;
  return number;
}

std::optional<TemporalText> ParseTime(std::string_view text) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!TakeField(text, "", 23, hour) || !TakeField(text, ":", 59, minute)) return std::nullopt;
  if (!text.empty() && !TakeField(text, ":", 59, second)) return std::nullopt;
  const std::string_view fraction = absl::ConsumePrefix(&text, ".") ? TakeDigits(text).substr(0, 9) : "";
  if (!text.empty()) return std::nullopt;
  int32_t nanos = 0;
  for (size_t i = 0; i < 9; ++i) nanos = nanos * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
  return TemporalText{{hour * 3600 + minute * 60 + second, nanos}, static_cast<int>(fraction.size()), true};
}

std::optional<TemporalText> ParseTimestamp(std::string_view text) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (!TakeField(text, "", 9999, year) || !TakeField(text, "-", 12, month) || !TakeField(text, "-", 31, day))
    return std::nullopt;
  const absl::CivilSecond midnight(year, month, day);
  if (midnight.month() != month || midnight.day() != day) return std::nullopt;
  std::optional<TemporalText> time = TemporalText{};
  if (!text.empty()) time = text[0] == ' ' || text[0] == 'T' ? ParseTime(text.substr(1)) : std::nullopt;
  if (time) time->moment.seconds += midnight - absl::CivilSecond(1970);
  return time;
}

}  // namespace aglet::sql
