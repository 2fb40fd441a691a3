#include "sql/literal.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cmath>

#include "base/value_parser.h"
#include "sql/unicode.h"
#include "sql/wall_clock.h"

namespace aglet::sql {
namespace {

using Kind = ast::Expression::Kind;

Result<Expression> BindNumber(const std::string& text) {
  if (int64_t integer = 0; absl::SimpleAtoi(absl::StripSuffix(text, "."), &integer)) {
    return Constant({integer == static_cast<int32_t>(integer) ? TypeKind::kInt : TypeKind::kBigInt}, {integer});
  }
  if (text.find_first_of("eE") != std::string::npos) {
    double real = 0;
    if (!absl::SimpleAtod(text, &real) || std::isinf(real))
      return Status::Invalid("this number is too large for a DOUBLE");
    return Constant({TypeKind::kDouble}, {real});
  }
  const DecimalText number = *ParseDecimal(text);
  const auto precision = std::max<int64_t>({static_cast<int64_t>(number.digits.size()), number.scale, 1});
  if (precision > 38) return Status::Invalid("this number has more than the 38 digits that a DECIMAL holds");
  // Zeros at the start count, as long as there is room for them.
  const int64_t written = std::min<int64_t>(std::ranges::count_if(text, absl::ascii_isdigit), kMaxDecimalDigits);
  const SqlType type{TypeKind::kDecimal, static_cast<int32_t>(written), static_cast<int32_t>(number.scale)};
  const Int128 digits = *number.ToDecimal(type.precision, type.scale);
  return Constant(type, {arrow::Decimal128(static_cast<int64_t>(digits >> 64), static_cast<uint64_t>(digits))});
}

Result<Expression> BindTemporal(TypeKind kind, const std::string& text, std::string_view pattern) {
  const auto parsed = kind == TypeKind::kTime ? ParseTime(text) : ParseTimestamp(text);
  if (!parsed || (kind == TypeKind::kDate && parsed->has_time)) return Status::Invalid("this is not a valid ", pattern);
  const SqlType type{kind, parsed->fraction_digits};
  ARROW_ASSIGN_OR_RAISE(const int64_t value, WallClock(type, absl::UTCTimeZone()).Write(parsed->moment));
  return Constant(type, {value});
}

struct IntervalField {
  std::string_view unit;
  char separator;  // before it, when it is not the first
  int64_t size;    // in months or milliseconds
};

constexpr IntervalField kIntervalFields[] = {{"YEAR", 0, 12},          {"MONTH", '-', 1},      {"QUARTER", 0, 3},
                                             {"WEEK", 0, 604'800'000}, {"DAY", 0, 86'400'000}, {"HOUR", ' ', 3'600'000},
                                             {"MINUTE", ':', 60'000},  {"SECOND", ':', 1000}};

Result<Expression> BindInterval(std::string_view text, std::string_view range) {
  const auto invalid = [&] { return Status::Invalid("this is not a valid INTERVAL ", range); };
  const auto* first = std::ranges::find(kIntervalFields, range.substr(0, range.find(' ')), &IntervalField::unit);
  const auto* last = std::ranges::find(kIntervalFields, range.substr(range.rfind(' ') + 1), &IntervalField::unit);
  if (last < first) return invalid();
  const bool negative = !absl::ConsumePrefix(&text, "+") && absl::ConsumePrefix(&text, "-");
  int64_t total = 0;
  for (const IntervalField* field = first; field <= last; ++field) {
    if (field != first && !absl::ConsumePrefix(&text, {&field->separator, 1})) return invalid();
    uint32_t count = 0;
    if (!absl::SimpleAtoi(TakeDigits(text), &count) || (field != first && count * field->size >= field[-1].size))
      return invalid();
    total += count * field->size;
  }
  if (last->unit == "SECOND" && absl::ConsumePrefix(&text, ".")) total += TakeFraction(text) / 1'000'000;
  const bool months = first->size <= 12;
  if (!text.empty() || (months && total > INT32_MAX)) return invalid();
  return Constant({months ? TypeKind::kMonths : TypeKind::kMillis}, {negative ? -total : total});
}

Result<Expression> ReadLiteral(const ast::Expression& literal) {
  const std::string& text = literal.text;
  switch (literal.kind) {
    case Kind::kBoolean: return Constant({TypeKind::kBoolean}, {int64_t{text == "TRUE"}});
    case Kind::kNumber: return BindNumber(text);
    case Kind::kString: return Constant({TypeKind::kChar, static_cast<int32_t>(CountCharacters(text))}, {text});
    case Kind::kDate: return BindTemporal(TypeKind::kDate, text, "DATE 'yyyy-MM-dd'");
    case Kind::kTime: return BindTemporal(TypeKind::kTime, text, "TIME 'HH:mm:ss[.SSS]'");
    case Kind::kTimestamp: return BindTemporal(TypeKind::kTimestamp, text, "TIMESTAMP 'yyyy-MM-dd HH:mm:ss[.SSS]'");
    case Kind::kInterval: return BindInterval(text, literal.operands[0].text);
    case Kind::kBytes: {
      std::string bytes;
      if (!absl::HexStringToBytes(text, &bytes)) return Status::Invalid("X'...' must hold pairs of hexadecimal digits");
      return Constant({TypeKind::kBinary, static_cast<int32_t>(bytes.size())}, {bytes});
    }
    default: return Constant({TypeKind::kNull}, {});
  }
}

}  // namespace

Result<Expression> BindLiteral(const ast::Expression& literal) {
  Result<Expression> constant = ReadLiteral(literal);
  if (constant.ok()) constant->type.nullable = constant->value.is_null();
  return constant;
}

}  // namespace aglet::sql
