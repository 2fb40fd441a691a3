#include "sql/cast.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arrow/array.h>

#include <algorithm>
#include <cmath>

#include "base/value_parser.h"
#include "base/value_text.h"
#include "sql/characters.h"
#include "sql/type_rules.h"
#include "sql/unicode.h"
#include "sql/vector.h"
#include "sql/wall_clock.h"

namespace aglet::sql {
namespace {

using std::string_view;

Status CannotParse(string_view text, const Call& call) {
  if (call.null_on_error) return Status::Invalid("");
  const string_view shown = FirstCharacters(text, 40);
  return Status::Invalid("'", shown, shown.size() < text.size() ? "..." : "", "' is not a valid ",
                         call.type.ToString());
}

// As in Java, a real number stops at the ends of INT or BIGINT, and only then wraps into a smaller type.
int64_t Truncate(double value, TypeKind kind) {
  const int64_t max = kind == TypeKind::kBigInt ? INT64_MAX : INT32_MAX;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(max)) return max;
  return value <= static_cast<double>(-max - 1) ? -max - 1 : static_cast<int64_t>(value);
}

Result<Vector> ToInteger(const Call& call, const SqlType& from) {
  const TypeKind kind = call.type.kind;
  if (IsReal(from)) return Map(call, [=](double value) { return Truncate(value, kind); });
  if (from.kind == TypeKind::kDecimal) {
    return Map(call, [&](Int128 value) {
      return static_cast<int64_t>(Divide(value, kPowersOfTen[from.scale], Rounding::kTowardZero));
    });
  }
  if (!IsText(from)) return Map(call, [](int64_t value) { return value; });
  return Map(call, [&](string_view text) -> Result<int64_t> {
    const std::optional<int64_t> whole = ParseWholePart(absl::StripAsciiWhitespace(text));
    if (!whole || Wrap(*whole, kind) != *whole) return CannotParse(text, call);
    return *whole;
  });
}

Result<Vector> ToReal(const Call& call, const SqlType& from) {
  if (IsReal(from)) return Map(call, [](double value) { return value; });
  if (from.kind == TypeKind::kDecimal) return Map(call, [&](Int128 value) { return DecimalToReal(value, from.scale); });
  if (!IsText(from)) return Map(call, [](int64_t value) { return static_cast<double>(value); });
  return Map(call, [&](string_view text) -> Result<double> {
    if (const std::optional<double> real = ParseReal(text)) return *real;
    if (double real = 0; !call.null_on_error && absl::SimpleAtod(text, &real)) return real;  // "inf"
    return CannotParse(text, call);
  });
}

Result<Vector> ToDecimal(const Call& call, const SqlType& from) {
  const int precision = call.type.precision;
  const int scale = call.type.scale;
  if (from.kind == TypeKind::kDecimal)
    return Map(call, [=, shift = scale - from.scale](Int128 value) { return Shift(value, shift, precision); });
  if (IsReal(from)) {
    return Map(call, [&](double value) -> Result<MaybeDecimal> {
      if (!std::isfinite(value)) return CannotParse(std::isnan(value) ? "NaN" : "Infinity", call);
      return RealToDecimal(value, precision, scale);
    });
  }
  if (!IsText(from)) return Map(call, [=](int64_t value) { return Shift(value, scale, precision); });
  return Map(call, [&](string_view text) -> Result<MaybeDecimal> {
    const auto number = ParseDecimal(absl::StripAsciiWhitespace(text));
    if (!number) return CannotParse(text, call);
    return number->ToDecimal(precision, scale);
  });
}

Result<Vector> ToBoolean(const Call& call, const SqlType& from) {
  if (IsReal(from)) return Map(call, [](double value) { return value != 0; });
  if (from.kind == TypeKind::kDecimal) return Map(call, [](Int128 value) { return value != 0; });
  if (!IsText(from)) return Map(call, [](int64_t value) { return value != 0; });
  return Map(call, [&](string_view text) -> Result<bool> {
    if (bool truth = false; absl::SimpleAtob(text, &truth)) return truth;
    return CannotParse(text, call);
  });
}

// Cuts or pads what `out` holds from `start` on.
void FitLength(const SqlType& to, size_t start, std::string& out) {
  const auto length = static_cast<size_t>(to.precision);
  const string_view text = string_view(out).substr(start);
  if (IsBytes(to)) {
    if (text.size() > length || to.kind == TypeKind::kBinary) out.resize(start + length);
  } else if (text.size() > length || to.kind == TypeKind::kChar) {
    const string_view kept = text.substr(0, SkipCharacters(text, to.precision));
    out.resize(
        start + kept.size() + (to.kind == TypeKind::kChar ? length - std::min(length, CountCharacters(kept)) : 0), ' ');
  }
}

bool AllFit(const Call& call) {
  const Input input(call.arguments[0]);
  size_t longest = 0;
  for (int64_t row = 0; row < call.rows; ++row) longest = std::max(longest, input.Get<string_view>(row).size());
  return std::cmp_less_equal(longest, call.type.precision);
}

Result<Vector> ToTextOrBytes(const Call& call, const SqlType& from) {
  const SqlType& to = call.type;
  if (IsText(from) || IsBytes(to)) {
    const bool varying = to.kind == TypeKind::kVarchar || to.kind == TypeKind::kVarbinary;
    if (IsText(from) == IsText(to) && varying && AllFit(call)) return call.arguments[0];
    return Map(call, [&](std::string& out, string_view text) {
      const size_t start = out.size();
      FitLength(to, start, out += text);
    });
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayDataPtr data, ToArrayData(call.arguments[0], from, 1));
  const auto array = arrow::MakeArray(data);
  const TextFormat format{TextStyle::kCast, call.zone};
  const bool has_bytes = IsBytes(from) || IsNested(from);
  Output out(call);
  out.TakeNullsOf(Input(call.arguments[0]));
  for (int64_t row = 0; row < call.rows; ++row) {
    if (out.IsNull(row)) continue;
    const size_t start = out.text().size();
    AppendValueText(*array, row, from, format, out.text());
    if (has_bytes) ReplaceMalformed(start, out.text());
    FitLength(to, start, out.text());
    if (!out.EndText(row)) break;
  }
  return out.Finish();
}

Result<Vector> ToTemporal(const Call& call, const SqlType& from) {
  const SqlType& to = call.type;
  // A round trip by the wall clock would lose the second of two hours that look alike.
  const absl::TimeZone zone = from.kind == to.kind ? absl::UTCTimeZone() : call.zone;
  WallClock target(to, zone);
  if (!IsText(from)) {
    WallClock source(from, zone);
    return Map(call, [&](int64_t value) { return target.Write(source.Read(value)); });
  }
  const auto as_flink = to.kind == TypeKind::kDate ? ReadDate : to.kind == TypeKind::kTime ? ReadTime : ReadTimestamp;
  return Map(call, [&](string_view text) -> Result<int64_t> {
    if (const std::optional<Moment> moment = as_flink(text)) return target.Write(*moment);
    // Where Flink would fail, the forms of a literal will do too.
    const auto literal = call.null_on_error || to.kind == TypeKind::kTime
                             ? std::nullopt
                             : ParseTimestamp(absl::StripAsciiWhitespace(text));
    return literal ? target.Write(literal->moment) : CannotParse(text, call);
  });
}

Result<Value> CastItems(Value value, const SqlType& from, const SqlType& to, const absl::TimeZone& zone) {
  auto& items = std::get<std::vector<Value>>(value.data);
  for (size_t i = 0; i < items.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(items[i], CastValue(std::move(items[i]), ItemType(from, i), ItemType(to, i), zone));
  }
  return value;
}

// A column at a time. It also fails on what lies unused under a NULL or outside a slice.
Result<ArrayDataPtr> CastChildren(const arrow::ArrayData& data, const SqlType& from, const SqlType& to,
                                  const absl::TimeZone& zone) {
  ArrayDataPtr cast = data.Copy();
  cast->type = to.ToArrow();
  arrow::ArrayData* parent = cast.get();
  if (IsMap(to)) {
    parent = (cast->child_data[0] = data.child_data[0]->Copy()).get();
    parent->type = cast->type->field(0)->type();
  }
  for (size_t i = 0; i < parent->child_data.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto child,
                          CastArray(arrow::MakeArray(parent->child_data[i]), ItemType(from, i), ItemType(to, i), zone));
    if (IsMap(to) && i == 0 && child->null_count() > 0) return Status::Invalid("a map's key cannot be NULL");
    parent->child_data[i] = child->data();
  }
  return cast;
}

Result<Vector> ToNested(const Call& call, const SqlType& from) {
  const Vector& input = call.arguments[0];
  if (input.array) {
    if (auto cast = CastChildren(*input.array, from, call.type, call.zone); cast.ok()) return Vector{*std::move(cast)};
  }
  const auto array = input.array ? arrow::MakeArray(input.array) : nullptr;
  std::vector<Value> values(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    if (array && array->IsNull(row)) continue;
    Result<Value> cast = CastItems(array ? ReadValue(*array, row, from) : input.constant, from, call.type, call.zone);
    if (!cast.ok() && !call.null_on_error) return cast.status();
    values[row] = std::move(cast).ValueOr(Value{});
  }
  if (!array) return Vector{.constant = std::move(values[0])};
  ARROW_ASSIGN_OR_RAISE(const auto cast, ToArray(values, call.type));
  return Vector{cast->data()};
}

}  // namespace

Result<Vector> CastVector(const Call& call, const SqlType& from) {
  const Vector& input = call.arguments[0];
  const SqlType& to = call.type;
  if (from.kind == TypeKind::kNull || (!input.array && input.constant.is_null())) return Vector{};
  if (Widens(from, to)) {
    const bool same_value = IsText(to) || IsInteger(to);
    if (input.array ? input.array->type->Equals(to.ToArrow()) : same_value) return input;
  }
  if (IsInteger(to) || IsInterval(to)) return ToInteger(call, from);
  if (IsReal(to)) return ToReal(call, from);
  if (IsText(to) || IsBytes(to)) return ToTextOrBytes(call, from);
  if (IsTemporal(to)) return ToTemporal(call, from);
  if (IsNested(to)) return ToNested(call, from);
  return to.kind == TypeKind::kDecimal ? ToDecimal(call, from) : ToBoolean(call, from);
}

Result<Value> CastValue(Value value, const SqlType& from, const SqlType& to, const absl::TimeZone& zone) {
  const Vector input{.constant = std::move(value)};
  ARROW_ASSIGN_OR_RAISE(Vector cast,
                        CastVector({.type = to, .arguments = {&input, 1}, .zone = zone, .once = true}, from));
  return std::move(cast.constant);
}

Result<std::shared_ptr<arrow::Array>> CastArray(const std::shared_ptr<arrow::Array>& array, const SqlType& from,
                                                const SqlType& to, const absl::TimeZone& zone) {
  const Vector input{array->data()};
  ARROW_ASSIGN_OR_RAISE(
      const Vector cast,
      CastVector({.type = to, .arguments = {&input, 1}, .zone = zone, .rows = array->length()}, from));
  ARROW_ASSIGN_OR_RAISE(const ArrayDataPtr data, ToArrayData(cast, to, array->length()));
  return arrow::MakeArray(data);
}

}  // namespace aglet::sql
