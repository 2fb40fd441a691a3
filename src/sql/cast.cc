#include "sql/cast.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/cast.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/value_text.h"
#include "sql/type_rules.h"
#include "sql/unicode.h"
#include "sql/value_parser.h"

namespace aglet::sql {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;
const SqlType kMillis{TypeKind::kTimestamp, 3};

Status CannotParse(std::string_view text, const SqlType& to) {
  const std::string_view shown = FirstCharacters(text, 40);
  return Status::Invalid("'", shown, shown.size() < text.size() ? "..." : "", "' is not a valid ", to.ToString());
}

int64_t Wrap(int64_t value, TypeKind kind) {
  switch (kind) {
    case TypeKind::kTinyInt: return static_cast<int8_t>(value);
    case TypeKind::kSmallInt: return static_cast<int16_t>(value);
    case TypeKind::kInt: return static_cast<int32_t>(value);
    default: return value;
  }
}

// As in Java, a real number stops at the ends of INT or BIGINT, and only then wraps into a smaller type.
int64_t Truncate(double value, TypeKind kind) {
  const int64_t max = kind == TypeKind::kBigInt ? INT64_MAX : INT32_MAX;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(max)) return max;
  return value <= static_cast<double>(-max - 1) ? -max - 1 : static_cast<int64_t>(value);
}

Result<Value> ToInteger(const Value& value, const SqlType& from, const SqlType& to) {
  if (IsReal(from)) return Value{Wrap(Truncate(value.real(), to.kind), to.kind)};
  if (from.kind == TypeKind::kDecimal) {
    return Value{Wrap(static_cast<int64_t>(value.decimal().ReduceScaleBy(from.scale, false).low_bits()), to.kind)};
  }
  if (!IsText(from)) return Value{Wrap(value.integer(), to.kind)};
  const std::string_view text = absl::StripAsciiWhitespace(value.bytes());
  int64_t whole = 0;
  const bool valid = ParseDecimal(text) && text.find_first_of("eE") == std::string_view::npos &&
                     absl::SimpleAtoi(text.substr(0, text.find('.')), &whole) && Wrap(whole, to.kind) == whole;
  if (!valid) return CannotParse(text, to);
  return Value{whole};
}

Result<Value> ToReal(const Value& value, const SqlType& from, const SqlType& to) {
  double real = 0;
  if (IsReal(from)) {
    real = value.real();
  } else if (IsText(from) || from.kind == TypeKind::kDecimal) {
    // By way of text, which is the one route that always finds the nearest double.
    const std::string text = IsText(from) ? value.bytes() : value.decimal().ToString(from.scale);
    if (!absl::SimpleAtod(text, &real)) return CannotParse(text, to);
  } else {
    real = static_cast<double>(value.integer());
  }
  return Value{to.kind == TypeKind::kFloat ? double{static_cast<float>(real)} : real};
}

Result<Value> ToDecimal(const Value& value, const SqlType& from, const SqlType& to) {
  std::string text;
  if (IsText(from)) {
    text = absl::StripAsciiWhitespace(value.bytes());
  } else if (IsReal(from)) {
    text = fmt::to_string(value.real());
  } else {
    text = from.kind == TypeKind::kDecimal ? value.decimal().ToString(from.scale) : fmt::to_string(value.integer());
  }
  const auto number = ParseDecimal(text);
  if (!number) return CannotParse(text, to);
  const auto decimal = number->ToDecimal(to.precision, to.scale);
  return decimal ? Value{*decimal} : Value{};
}

Result<Value> ToBoolean(const Value& value, const SqlType& from, const SqlType& to) {
  bool truth = false;
  if (!IsText(from)) {
    truth = value.integer() != 0;
  } else if (!absl::SimpleAtob(value.bytes(), &truth)) {
    return CannotParse(value.bytes(), to);
  }
  return Value{int64_t{truth}};
}

std::string ReplaceMalformed(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const Character character = FirstCharacter(bytes);
    text += character.valid ? bytes.substr(0, character.bytes) : "\uFFFD";
    bytes.remove_prefix(character.bytes);
  }
  return text;
}

Result<Value> ToText(const Value& value, const SqlType& from, const SqlType& to, const absl::TimeZone& zone) {
  std::string text;
  if (IsText(from)) {
    text = value.bytes();
  } else {
    ARROW_ASSIGN_OR_RAISE(const auto array, ToArray({&value, 1}, from));
    AppendValueText(*array, 0, from, {TextStyle::kCast, zone}, text);
    if (!IsUtf8(text)) text = ReplaceMalformed(text);
  }
  const auto length = static_cast<size_t>(to.precision);
  if (text.size() > length) text.resize(FirstCharacters(text, length).size());
  if (to.kind == TypeKind::kChar) text.append(length - std::min(length, CountCharacters(text)), ' ');
  return Value{std::move(text)};
}

Value ToBytes(std::string bytes, const SqlType& to) {
  const auto length = static_cast<size_t>(to.precision);
  if (bytes.size() > length || to.kind == TypeKind::kBinary) bytes.resize(length);
  return {std::move(bytes)};
}

Result<Moment> ReadMoment(const Value& value, const SqlType& from, const SqlType& to) {
  if (from.kind == TypeKind::kDate) return Moment{value.integer() * kSecondsPerDay};
  if (!IsText(from)) return ToMoment(value.integer(), from.kind == TypeKind::kTime ? kMillis : from);
  const std::string_view text = absl::StripAsciiWhitespace(value.bytes());
  const auto parsed = to.kind == TypeKind::kTime ? ParseTime(text) : ParseTimestamp(text);
  if (!parsed) return CannotParse(text, to);
  return parsed->moment;
}

Result<Value> ToTemporal(const Value& value, const SqlType& from, const SqlType& to, const absl::TimeZone& zone) {
  ARROW_ASSIGN_OR_RAISE(Moment moment, ReadMoment(value, from, to));
  if (from.kind == TypeKind::kTimestampLtz && to.kind != from.kind) {
    moment.seconds += zone.At(absl::FromUnixSeconds(moment.seconds)).offset;
  } else if (to.kind == TypeKind::kTimestampLtz && to.kind != from.kind) {
    moment.seconds = absl::ToUnixSeconds(zone.At(absl::CivilSecond(1970) + moment.seconds).pre);
  }
  const int64_t second_of_day = (moment.seconds % kSecondsPerDay + kSecondsPerDay) % kSecondsPerDay;
  if (to.kind == TypeKind::kDate) return Value{(moment.seconds - second_of_day) / kSecondsPerDay};
  if (to.kind == TypeKind::kTime) return Value{second_of_day * 1000 + moment.nanos / 1'000'000};

  int32_t step = 1;
  for (int digits = to.precision; digits < 9; ++digits) step *= 10;
  const int64_t fraction = (moment.nanos - moment.nanos % step) / (1'000'000'000 / TicksPerSecond(to));
  int64_t ticks = 0;
  if (__builtin_mul_overflow(moment.seconds, TicksPerSecond(to), &ticks) ||
      __builtin_add_overflow(ticks, fraction, &ticks)) {
    return Status::Invalid("a ", to.ToString(), " holds only the years 1678 to 2261; use a precision of 6 or less");
  }
  return Value{ticks};
}

Result<Value> ToNested(Value value, const SqlType& from, const SqlType& to, const absl::TimeZone& zone) {
  auto& items = std::get<std::vector<Value>>(value.data);
  for (size_t i = 0; i < items.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(items[i], CastValue(std::move(items[i]), ItemType(from, i), ItemType(to, i), zone));
  }
  return value;
}

bool AllFit(const arrow::BinaryArray& array, int32_t bytes) {
  int32_t longest = 0;
  for (int64_t row = 0; row < array.length(); ++row) longest = std::max(longest, array.value_length(row));
  return longest <= bytes;
}

}  // namespace

Result<Value> CastValue(Value value, const SqlType& from, const SqlType& to, const absl::TimeZone& zone) {
  if (value.is_null()) return value;
  if (IsInteger(to)) return ToInteger(value, from, to);
  if (IsReal(to)) return ToReal(value, from, to);
  if (IsText(to)) return ToText(value, from, to, zone);
  if (IsBytes(to)) return ToBytes(value.bytes(), to);
  if (IsTemporal(to)) return ToTemporal(value, from, to, zone);
  if (IsNested(to)) return ToNested(std::move(value), from, to, zone);
  return to.kind == TypeKind::kDecimal ? ToDecimal(value, from, to) : ToBoolean(value, from, to);
}

Result<std::shared_ptr<arrow::Array>> CastArray(const std::shared_ptr<arrow::Array>& array, const SqlType& from,
                                                const SqlType& to, const absl::TimeZone& zone) {
  const auto arrow_type = to.ToArrow();
  if (array->type()->Equals(arrow_type)) {
    const bool varying = to.kind == TypeKind::kVarchar || to.kind == TypeKind::kVarbinary;
    if (Widens(from, to) || (varying && AllFit(static_cast<const arrow::BinaryArray&>(*array), to.precision)))
      return array;
  } else if ((IsInteger(from) && IsInteger(to)) || ((IsInteger(from) || IsReal(from)) && IsReal(to))) {
    return arrow::compute::Cast(*array, arrow_type, arrow::compute::CastOptions::Unsafe());
  } else if (!IsNested(to) && Widens(from, to)) {
    return arrow::compute::Cast(*array, arrow_type);
  }
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(arrow_type));
  for (int64_t row = 0; row < array->length(); ++row) {
    ARROW_ASSIGN_OR_RAISE(const Value value, CastValue(ReadValue(*array, row, from), from, to, zone));
    ARROW_RETURN_NOT_OK(AppendValue(value, to, *builder));
  }
  return builder->Finish();
}

}  // namespace aglet::sql
