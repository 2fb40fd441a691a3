#include "connectors/formats/text_values.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "base/calendar.h"
#include "base/value_parser.h"
#include "connectors/formats/utf8.h"

namespace aglet::formats {
namespace {

constexpr size_t kExcerptBytes = 60;
constexpr int64_t kFirstDay = DaysOf({0, 1, 1});
constexpr int64_t kLastDay = DaysOf({9999, 12, 31});
constexpr int64_t kTens[] = {1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

Status NotA(const Field& field, std::string_view text, std::string_view advice = "") {
  return BadValue(field, text, fmt::format("is not a valid {}{}", field.type().ToString(), advice));
}

Status DoesNotFit(const Field& field, std::string_view text) {
  return BadValue(field, text, "does not fit " + field.type().ToString());
}

Status NotANumber(const Field& field, std::string_view text) {
  return NotA(field, text,
              "; numbers have a point before their fraction, and no unit or separator of thousands. For another "
              "spelling, declare a STRING and convert it in a computed column");
}

Status NotATime(const Field& field, std::string_view text, std::string_view spelling) {
  return NotA(field, text,
              fmt::format(", which is spelled {}. For another spelling, declare a STRING and convert it in a computed "
                          "column with TO_DATE or TO_TIMESTAMP",
                          spelling));
}

template <typename T>
std::optional<T> ReadAll(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// "+7", "7.0" and "7e2" are whole too. "7.000" may mean seven thousand.
template <typename T>
Status AddInteger(std::string_view text, Field& field) {
  if (const std::optional<T> value = ReadAll<T>(text)) return field.Add(*value);
  const std::optional<DecimalText> number = ParseDecimal(text);
  if (!number) return NotANumber(field, text);
  const std::string& digits = number->digits;
  const auto zeros = static_cast<int64_t>(digits.size() - 1 - digits.find_last_not_of('0'));
  if (!digits.empty() && (number->scale > zeros || text.ends_with(".000")))
    return NotA(field, text, ", which is a whole number with no separator of thousands");
  const auto value = number->ToDecimal(19, 0);
  return value && *value == static_cast<T>(*value) ? field.Add(static_cast<T>(*value)) : DoesNotFit(field, text);
}

template <typename T>
Status AddReal(std::string_view text, Field& field) {
  if (const std::optional<T> value = ReadAll<T>(text)) return field.Add(*value);
  const std::optional<double> value = ParseReal(text);
  if (!value) return NotANumber(field, text);
  const auto narrowed = static_cast<T>(*value);
  return std::isinf(narrowed) && !text.ends_with("Infinity") ? DoesNotFit(field, text) : field.Add(narrowed);
}

Status AddBoolean(std::string_view text, Field& field) {
  if (text == "true" || text == "1") return field.Add(true);
  if (text == "false" || text == "0" || absl::EqualsIgnoreCase(text, "false")) return field.Add(false);
  return absl::EqualsIgnoreCase(text, "true") ? field.Add(true) : NotA(field, text, ", which is true, false, 1 or 0");
}

// The usual case, which needs no rounding and no more than 64 bits.
std::optional<int64_t> ReadShortDecimal(std::string_view text, const SqlType& type) {
  const bool negative = absl::ConsumePrefix(&text, "-");
  const std::string_view whole = TakeDigits(text);
  const std::string_view fraction = absl::ConsumePrefix(&text, ".") ? TakeDigits(text) : "";
  const size_t scale = type.scale;
  if (!text.empty() || whole.empty() || fraction.size() > scale ||
      std::cmp_greater(whole.size() + scale, std::min(type.precision, 18)))
    return std::nullopt;
  int64_t value = 0;
  for (const char digit : whole) value = value * 10 + (digit - '0');
  for (size_t i = 0; i < scale; ++i) value = value * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
  return negative ? -value : value;
}

// Takes "Z", "+08:00", "-0330", "+08" or " UTC" off the end of a timestamp, and gives its seconds.
std::optional<int> TakeOffset(std::string_view& text) {
  if (absl::ConsumeSuffix(&text, "Z") || absl::ConsumeSuffix(&text, " UTC")) return 0;
  size_t sign = text.size();
  while (sign > 14 && text[sign - 1] != '+' && text[sign - 1] != '-') --sign;
  if (sign-- <= 14) return std::nullopt;
  std::string_view rest = text.substr(sign + 1);
  if (rest.size() < 2) return std::nullopt;
  const auto hours = ReadAll<uint8_t>(rest.substr(0, 2));
  rest.remove_prefix(rest.size() == 5 && rest[2] == ':' ? 3 : 2);
  const auto minutes = rest.size() == 2 ? ReadAll<uint8_t>(rest) : std::optional<uint8_t>(rest.empty() ? 0 : 60);
  if (!hours || !minutes || *hours > 18 || *minutes > 59) return std::nullopt;
  const int seconds = (*hours * 3600 + *minutes * 60) * (text[sign] == '-' ? -1 : 1);
  text = absl::StripTrailingAsciiWhitespace(text.substr(0, sign));
  return seconds;
}

// A year has four digits, or "01-02-24" would be read as one of the year 1.
std::optional<Moment> ReadYearFirst(std::string_view text) {
  char dashed[32];
  if (text.size() > 4 && text[4] == '/' && text.size() <= sizeof(dashed))
    text = {dashed, std::ranges::replace_copy(text, dashed, '/', '-').out};
  if (text.size() < 5 || text[4] != '-' || !absl::ascii_isdigit(text[3]) || text[1] == '-' || text[2] == '-')
    return std::nullopt;
  const std::optional<TemporalText> read = ParseTimestamp(text);
  return read ? std::optional(read->moment) : std::nullopt;
}

Status AddDate(std::string_view text, Field& field) {
  if (const auto days = field.encoding.epoch_days ? ReadAll<int64_t>(text) : std::nullopt) {
    if (*days >= kFirstDay && *days <= kLastDay) return field.Add(static_cast<int32_t>(*days));
    return BadValue(field, text, "is too large for a number of days since 1970; is the column a TIMESTAMP?");
  }
  const std::optional<Moment> moment = ReadYearFirst(text);
  if (!moment || moment->seconds % kSecondsPerDay != 0 || moment->nanos != 0)
    return NotATime(field, text, "2024-01-31");
  return field.Add(static_cast<int32_t>(moment->seconds / kSecondsPerDay));
}

// Cuts what the type does not hold.
Status AddMoment(std::string_view text, Moment moment, Field& field) {
  const SqlType& type = field.type();
  const auto nanos = static_cast<int32_t>(moment.nanos - moment.nanos % kTens[9 - type.precision]);
  if (type.kind == TypeKind::kTime) return field.Add(static_cast<int32_t>(moment.seconds * 1000 + nanos / 1'000'000));
  const int64_t per_second = TicksPerSecond(type);
  const __int128_t ticks = __int128_t{moment.seconds} * per_second + nanos * per_second / 1'000'000'000;
  if (ticks == static_cast<int64_t>(ticks)) return field.Add(static_cast<int64_t>(ticks));
  return BadValue(field, text, "is outside the years 1678 to 2261; declare a precision of 6 or less");
}

}  // namespace

std::string Excerpt(std::string_view text) {
  size_t size = std::min(text.size(), kExcerptBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  const std::string_view start = text.substr(0, size);
  const bool readable = IsUtf8(start);
  std::string out = "'";
  for (const uint8_t byte : start) {
    const bool plain = byte >= 0x80 ? readable : absl::ascii_isprint(byte);
    out += plain ? std::string(1, static_cast<char>(byte)) : byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
  }
  return out + (size < text.size() ? "...'" : "'");
}

Status BadValue(const Field& field, std::string_view text, std::string_view complaint) {
  return Status::Invalid("column `", field.path(), "`: ", Excerpt(text), " ", complaint);
}

Status TextValues::Convert(std::string_view text, Field& field) {
  if (text.empty() || text.front() <= ' ' || text.back() <= ' ') text = absl::StripAsciiWhitespace(text);
  switch (field.type().kind) {
    case TypeKind::kBoolean: return AddBoolean(text, field);
    case TypeKind::kTinyInt: return AddInteger<int8_t>(text, field);
    case TypeKind::kSmallInt: return AddInteger<int16_t>(text, field);
    case TypeKind::kMonths:
    case TypeKind::kInt: return AddInteger<int32_t>(text, field);
    case TypeKind::kMillis:
    case TypeKind::kBigInt: return AddInteger<int64_t>(text, field);
    case TypeKind::kFloat: return AddReal<float>(text, field);
    case TypeKind::kDouble: return AddReal<double>(text, field);
    case TypeKind::kDecimal: return AddDecimal(text, field);
    case TypeKind::kDate: return AddDate(text, field);
    case TypeKind::kTime: return AddTime(text, field);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return AddTimestamp(text, field);
    case TypeKind::kBinary:
    case TypeKind::kVarbinary:
      return absl::Base64Unescape(text, &scratch_) ? field.AddBytes(scratch_) : BadValue(field, text, "is not base64");
    default: return NotA(field, text);
  }
}

Status TextValues::AddDecimal(std::string_view text, Field& field) const {
  const SqlType& type = field.type();
  if (const std::optional<int64_t> value = ReadShortDecimal(text, type)) return field.Add(__int128_t{*value});
  if (const std::optional<DecimalText> number = ParseDecimal(text)) {
    const auto value = number->ToDecimal(type.precision, type.scale);
    return value ? field.Add(*value) : DoesNotFit(field, text);
  }
  if (!from_debezium_) return NotANumber(field, text);
  return NotA(
      field, text,
      fmt::format(". By default Debezium writes decimals in base64, and their scale only in the schema. Give it "
                  "decimal.handling.mode=string, or include the schema, or set '{}decimal-encoding' = 'base64' "
                  "if the declared scales are the source's",
                  own_prefix_));
}

Status TextValues::AddBase64Number(std::string_view text, int scale, Field& field) {
  if (!absl::Base64Unescape(text, &scratch_) || scratch_.empty()) return BadValue(field, text, "is not base64");
  if (scratch_.size() > sizeof(__int128_t)) return DoesNotFit(field, text);
  __uint128_t bits = (scratch_[0] & 0x80) != 0 ? ~__uint128_t{0} : 0;
  for (const uint8_t byte : scratch_) bits = bits << 8 | byte;
  char number[64];
  return Convert({number, fmt::format_to(number, "{}e{}", static_cast<__int128_t>(bits), -int64_t{scale})}, field);
}

Status TextValues::AddTicks(std::string_view text, int64_t ticks, Field& field) const {
  const int64_t per_second = field.encoding.ticks_per_second;
  const bool is_time = field.type().kind == TypeKind::kTime;
  if (per_second == 0) {
    const std::string_view debezium = is_time ? ". Debezium writes micros unless its time.precision.mode is connect"
                                              : ". Debezium writes millis for up to 3 digits of a second, else micros";
    return BadValue(field, text,
                    fmt::format("is a number of an unknown unit; set '{}epoch-unit' = '{}=millis' (or seconds, micros, "
                                "nanos){}",
                                own_prefix_, field.path(), from_debezium_ ? debezium : ""));
  }
  const Moment moment{FloorDivide(ticks, per_second),
                      static_cast<int32_t>(FloorModulo(ticks, per_second) * (1'000'000'000 / per_second))};
  const int64_t day = FloorDivide(moment.seconds, kSecondsPerDay);
  if (is_time ? day == 0 : day >= kFirstDay && day <= kLastDay) return AddMoment(text, moment, field);
  return BadValue(field, text,
                  fmt::format("does not fit {} when {} make a second; see '{}epoch-unit'", field.type().ToString(),
                              per_second, own_prefix_));
}

Status TextValues::AddTime(std::string_view text, Field& field) const {
  if (const auto time = ParseTime(text)) return AddMoment(text, time->moment, field);
  const std::optional<int64_t> ticks = ReadAll<int64_t>(text);
  return ticks ? AddTicks(text, *ticks, field) : NotATime(field, text, "23:59:00");
}

Status TextValues::AddTimestamp(std::string_view text, Field& field) const {
  if (const std::optional<int64_t> ticks = ReadAll<int64_t>(text)) return AddTicks(text, *ticks, field);
  std::string_view local = text;
  const std::optional<int> offset = TakeOffset(local);
  std::optional<Moment> moment = ReadYearFirst(local);
  if (!moment) return NotATime(field, text, "2024-01-31 23:59:00");
  if (offset.has_value() != (field.type().kind == TypeKind::kTimestampLtz)) {
    return BadValue(field, text,
                    offset ? "has a time zone, which a TIMESTAMP would lose; declare a TIMESTAMP_LTZ"
                           : "has no time zone, which a TIMESTAMP_LTZ needs; declare a TIMESTAMP");
  }
  moment->seconds -= offset.value_or(0);
  return AddMoment(text, *moment, field);
}

}  // namespace aglet::formats
