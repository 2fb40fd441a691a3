#include "base/value_parser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/calendar.h"

namespace aglet {
namespace {

// After `separator`, a number no greater than `max`.
bool TakeField(std::string_view& text, std::string_view separator, int max, int& field) {
  if (!absl::ConsumePrefix(&text, separator) || text.empty() || !absl::ascii_isdigit(text[0])) return false;
  for (field = 0; !text.empty() && absl::ascii_isdigit(text[0]) && field <= max; text.remove_prefix(1))
    field = field * 10 + (text[0] - '0');
  return field <= max;
}

struct Fields {
  Date date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int32_t nanos = 0;

  Moment ToMoment() const { return {DaysOf(date) * kSecondsPerDay + hour * 3600L + minute * 60L + second, nanos}; }
};

// "yyyy-M-d[ H:m:s[.fraction]]"
std::optional<Fields> ReadFields(std::string_view text) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (text.find('-') != 4 || !TakeField(text, "", 9999, year) || !TakeField(text, "-", 12, month) ||
      !TakeField(text, "-", 31, day) || month == 0 || day == 0) {
    return std::nullopt;
  }
  Fields fields{{year, month, day}};
  if (text.empty()) return fields;
  if (!TakeField(text, " ", 99, fields.hour) || !TakeField(text, ":", 99, fields.minute) ||
      !TakeField(text, ":", 99, fields.second))
    return std::nullopt;
  if (text.size() <= 10 && absl::ConsumePrefix(&text, ".")) fields.nanos = TakeFraction(text);
  return text.empty() ? std::optional(fields) : std::nullopt;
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

std::optional<__int128_t> DecimalText::ToDecimal(int precision, int to_scale) const {
  const auto size = static_cast<int64_t>(digits.size());
  const int64_t kept = digits.empty() ? 0 : size - scale + to_scale;
  if (kept > precision) return std::nullopt;
  __int128_t value = 0;
  for (int64_t i = 0; i < kept; ++i) value = value * 10 + (i < size ? digits[i] - '0' : 0);
  if (kept >= 0 && kept < size && digits[kept] >= '5') {
    const bool outgrows = kept == precision && digits.find_first_not_of('9') >= static_cast<size_t>(kept);
    if (outgrows) return std::nullopt;
    value += 1;
  }
  return negative ? -value : value;
}

std::optional<int64_t> ParseWholePart(std::string_view text) {
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");
  if (text.empty()) return std::nullopt;
  int64_t value = 0;
  for (const char digit : TakeDigits(text)) {
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, negative ? '0' - digit : digit - '0', &value))
      return std::nullopt;
  }
  if (absl::ConsumePrefix(&text, ".")) TakeDigits(text);
  return text.empty() ? std::optional(value) : std::nullopt;
}

std::optional<double> ParseReal(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const double sign = !absl::ConsumePrefix(&text, "+") && absl::ConsumePrefix(&text, "-") ? -1 : 1;
  if (text == "NaN") return NAN;
  if (text == "Infinity") return sign * INFINITY;
  if (text.empty() || (!absl::ascii_isdigit(text[0]) && text[0] != '.')) return std::nullopt;
  if (std::string_view("dDfF").find(text.back()) != std::string_view::npos) text.remove_suffix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end()) return std::nullopt;
  if (error != std::errc()) value = text.find('-') == std::string_view::npos ? INFINITY : 0;
  return sign * value;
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
  if (month == 0 || day == 0 || day > DaysInMonth(year, month)) return std::nullopt;
  std::optional<TemporalText> time = TemporalText{};
  if (!text.empty()) time = text[0] == ' ' || text[0] == 'T' ? ParseTime(text.substr(1)) : std::nullopt;
  if (time) time->moment.seconds += DaysOf({year, month, day}) * kSecondsPerDay;
  return time;
}

std::optional<Moment> ReadDate(std::string_view text) {
  if (!text.starts_with(' ')) text = text.substr(0, text.find(' '));
  text = absl::StripAsciiWhitespace(text);
  int year = 0;
  int month = 1;
  int day = 1;
  if (!TakeField(text, "", 9999, year) || (!text.empty() && !TakeField(text, "-", 12, month)) ||
      (!text.empty() && !TakeField(text, "-", 31, day)))
    return std::nullopt;
  if (!text.empty() || month == 0 || day == 0 || (day > 28 && day > DaysInMonth(year, month))) return std::nullopt;
  return Moment{DaysOf({year, month, day}) * kSecondsPerDay};
}

std::optional<Moment> ReadTime(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (int hour = 0; text.find(':') == std::string_view::npos) {
    return TakeField(text, "", 23, hour) && text.empty() ? std::optional(Moment{hour * 3600L}) : std::nullopt;
  }
  const std::optional<TemporalText> time = ParseTime(text);
  return time ? std::optional(time->moment) : std::nullopt;
}

std::optional<Moment> ReadTimestamp(std::string_view text) {
  std::optional<Fields> fields = ReadFields(text);
  if (!fields || fields->date.year == 0 || fields->minute > 59 || fields->second > 59) return std::nullopt;
  if (fields->hour > (fields->minute + fields->second + fields->nanos == 0 ? 24 : 23)) return std::nullopt;
  Date& date = fields->date;
  if (date.day > 28) date.day = std::min(date.day, DaysInMonth(date.year, date.month));
  return fields->ToMoment();
}

std::optional<Moment> ReadJdbcTimestamp(std::string_view text) {
  const std::optional<Fields> fields = ReadFields(absl::StripAsciiWhitespace(text));
  return fields ? std::optional(fields->ToMoment()) : std::nullopt;
}

}  // namespace aglet
