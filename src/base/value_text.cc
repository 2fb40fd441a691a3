#include "base/value_text.h"

#include <arrow/array.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

#include "base/calendar.h"

namespace aglet {
namespace {

void AppendInteger(int64_t value, std::string& out) {
  const fmt::format_int text(value);
  out.append(text.data(), text.size());
}

void AppendPadded(int64_t value, size_t width, std::string& out) {
  if (width == 2 && value < 100) {
    (out += static_cast<char>('0' + value / 10)) += static_cast<char>('0' + value % 10);
    return;
  }
  const fmt::format_int text(value);
  if (text.size() < width) out.append(width - text.size(), '0');
  out.append(text.data(), text.size());
}

template <typename Real>
char* PutReal(Real value, char* out) {
  const auto put = [&](std::string_view text) { return out = std::ranges::copy(text, out).out; };
  if (!std::isfinite(value)) return put(std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
  const bool plain = value == 0 || (std::abs(value) >= Real{1} / 1000 && std::abs(value) < Real{1e7});
  const auto notation = plain ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[kMaxJavaRealBytes];
  const std::string_view text(buffer, std::to_chars(buffer, std::end(buffer), value, notation).ptr);
  const std::string_view digits = text.substr(0, text.find('e'));
  put(digits);
  if (digits.find('.') == std::string_view::npos) put(".0");
  if (plain) return out;
  put(text[digits.size() + 1] == '-' ? "E-" : "E");
  return put(text.substr(text.find_first_not_of('0', digits.size() + 2)));
}

template <typename Real>
void AppendReal(Real value, std::string& out) {
  char buffer[kMaxJavaRealBytes];
  out.append(buffer, PutReal(value, buffer) - buffer);
}

void AppendDecimal(arrow::Decimal128 value, size_t scale, std::string& out) {
  if (value.IsNegative()) out += '-';
  value.Abs();
  const size_t start = out.size();
  if (value.FitsInPrecision(18)) {
    AppendInteger(static_cast<int64_t>(value.low_bits()), out);
  } else {
    out += value.ToIntegerString();
  }
  if (scale == 0) return;
  if (const size_t digits = out.size() - start; digits <= scale) out.insert(start, scale + 1 - digits, '0');
  out.insert(out.size() - scale, 1, '.');
}

void AppendDate(int64_t days, std::string& out) {
  const Date date = DateOf(days);
  if (date.year < 0) out += '-';
  AppendPadded(std::abs(date.year), 4, out);
  AppendPadded(date.month, 2, out += '-');
  AppendPadded(date.day, 2, out += '-');
}

// Java shows as many groups of three digits as it takes, and leaves out seconds that are zero, except in an instant.
void AppendTime(int64_t second_of_day, int32_t nanos, const SqlType& type, TextStyle style, std::string& out) {
  const bool java = style == TextStyle::kPrint;
  AppendPadded(second_of_day / 3600, 2, out);
  AppendPadded(second_of_day / 60 % 60, 2, out += ':');
  if (java && second_of_day % 60 == 0 && nanos == 0 && type.kind != TypeKind::kTimestampLtz) return;
  AppendPadded(second_of_day % 60, 2, out += ':');
  const int needed = nanos == 0 ? 0 : nanos % 1'000'000 == 0 ? 3 : nanos % 1'000 == 0 ? 6 : 9;
  const int digits = java ? needed : type.precision;
  if (digits == 0) return;
  AppendPadded(nanos, 9, out += '.');
  out.resize(out.size() - (9 - digits));
}

void AppendTimestamp(int64_t ticks, const SqlType& type, const TextFormat& format, std::string& out) {
  const Moment moment = ToMoment(ticks, type);
  const bool java = format.style == TextStyle::kPrint;
  const bool instant = type.kind == TypeKind::kTimestampLtz;
  const int64_t local =
      moment.seconds + (instant && !java ? format.time_zone.At(absl::FromUnixSeconds(moment.seconds)).offset : 0);
  AppendDate(FloorDivide(local, kSecondsPerDay), out);
  AppendTime(FloorModulo(local, kSecondsPerDay), moment.nanos, type, format.style, out += java ? 'T' : ' ');
  if (instant && java) out += 'Z';
}

void AppendMonths(int64_t months, std::string& out) {
  AppendInteger(std::abs(months) / 12, out += months < 0 ? '-' : '+');
  AppendPadded(std::abs(months) % 12, 2, out += '-');
}

void AppendMillis(int64_t millis, std::string& out) {
  const int64_t seconds = std::abs(millis / 1000);
  out += fmt::format("{}{} {:02}:{:02}:{:02}.{:03}", millis < 0 ? '-' : '+', seconds / 86'400, seconds / 3600 % 24,
                     seconds / 60 % 60, seconds % 60, std::abs(millis % 1000));
}

void AppendBytes(std::string_view bytes, TextStyle style, std::string& out) {
  constexpr std::string_view kHex = "0123456789abcdef";
  if (style == TextStyle::kCast) {
    out += bytes;
  } else if (style == TextStyle::kResult) {
    out += "x'";
    for (const uint8_t byte : bytes) (out += kHex[byte >> 4]) += kHex[byte & 15];
    out += '\'';
  } else {
    out += '[';
    for (size_t i = 0; i < bytes.size(); ++i) AppendInteger(static_cast<int8_t>(bytes[i]), out += i > 0 ? ", " : "");
    out += ']';
  }
}

void AppendCollection(const arrow::ListArray& list, int64_t row, const SqlType& type, const TextFormat& format,
                      std::string& out) {
  const auto* map = type.kind != TypeKind::kArray ? static_cast<const arrow::MapArray*>(&list) : nullptr;
  out += map ? '{' : '[';
  for (int64_t item = list.value_offset(row); item < list.value_offset(row + 1); ++item) {
    if (item > list.value_offset(row)) out += ", ";
    AppendValueText(map ? *map->keys() : *list.values(), item, type.children[0].type, format, out);
    if (map) AppendValueText(*map->items(), item, type.children[1].type, format, out += '=');
  }
  out += map ? '}' : ']';
}

void AppendRow(const arrow::StructArray& fields, int64_t row, const SqlType& type, const TextFormat& format,
               std::string& out) {
  out += format.style == TextStyle::kPrint ? "+I[" : "(";
  for (int field = 0; field < fields.num_fields(); ++field) {
    AppendValueText(*fields.field(field), row, type.children[field].type, format, out += field > 0 ? ", " : "");
  }
  out += format.style == TextStyle::kPrint ? ']' : ')';
}

}  // namespace

void AppendValueText(const arrow::Array& array, int64_t row, const SqlType& type, const TextFormat& format,
                     std::string& out) {
  const bool java = format.style == TextStyle::kPrint;
  const arrow::ArrayData& data = *array.data();
  switch (array.IsNull(row) ? TypeKind::kNull : type.kind) {
    case TypeKind::kNull: out += java ? "null" : "NULL"; return;
    case TypeKind::kBoolean:
      out += static_cast<const arrow::BooleanArray&>(array).Value(row) ? (java ? "true" : "TRUE")
                                                                       : (java ? "false" : "FALSE");
      return;
    case TypeKind::kTinyInt: return AppendInteger(data.GetValues<int8_t>(1)[row], out);
    case TypeKind::kSmallInt: return AppendInteger(data.GetValues<int16_t>(1)[row], out);
    case TypeKind::kInt: return AppendInteger(data.GetValues<int32_t>(1)[row], out);
    case TypeKind::kBigInt: return AppendInteger(data.GetValues<int64_t>(1)[row], out);
    case TypeKind::kFloat: return AppendReal(data.GetValues<float>(1)[row], out);
    case TypeKind::kDouble: return AppendReal(data.GetValues<double>(1)[row], out);
    case TypeKind::kDecimal:
      return AppendDecimal(arrow::Decimal128(static_cast<const arrow::Decimal128Array&>(array).GetValue(row)),
                           type.scale, out);
    case TypeKind::kChar:
    case TypeKind::kVarchar: out += static_cast<const arrow::BinaryArray&>(array).GetView(row); return;
    case TypeKind::kBinary:
    case TypeKind::kVarbinary:
      return AppendBytes(static_cast<const arrow::BinaryArray&>(array).GetView(row), format.style, out);
    case TypeKind::kDate: return AppendDate(data.GetValues<int32_t>(1)[row], out);
    case TypeKind::kTime: {
      const Moment moment = ToMoment(data.GetValues<int32_t>(1)[row], {TypeKind::kTimestamp, 3});
      return AppendTime(FloorModulo(moment.seconds, kSecondsPerDay), moment.nanos, type, format.style, out);
    }
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return AppendTimestamp(data.GetValues<int64_t>(1)[row], type, format, out);
    case TypeKind::kMonths: return AppendMonths(data.GetValues<int32_t>(1)[row], out);
    case TypeKind::kMillis: return AppendMillis(data.GetValues<int64_t>(1)[row], out);
    case TypeKind::kArray:
    case TypeKind::kMultiset:
    case TypeKind::kMap: return AppendCollection(static_cast<const arrow::ListArray&>(array), row, type, format, out);
    case TypeKind::kRow: return AppendRow(static_cast<const arrow::StructArray&>(array), row, type, format, out);
  }
}

char* PutJavaReal(float value, char* out) { return PutReal(value, out); }
char* PutJavaReal(double value, char* out) { return PutReal(value, out); }

int64_t TicksPerSecond(const SqlType& timestamp_type) {
  return timestamp_type.precision <= 3 ? 1'000 : timestamp_type.precision <= 6 ? 1'000'000 : 1'000'000'000;
}

Moment ToMoment(int64_t ticks, const SqlType& timestamp_type) {
  const auto split = [&](int64_t per_second) {
    return Moment{FloorDivide(ticks, per_second),
                  static_cast<int32_t>(FloorModulo(ticks, per_second) * (1'000'000'000 / per_second))};
  };
  // Dividing by a constant is many times as quick.
  if (timestamp_type.precision <= 3 || timestamp_type.kind == TypeKind::kTime) return split(1'000);
  return timestamp_type.precision <= 6 ? split(1'000'000) : split(1'000'000'000);
}

}  // namespace aglet
