#include "sql/predicates.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/value_parser.h"
#include "sql/cast.h"
#include "sql/literal.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

struct Comparison {
  std::string_view symbol;
  Kind kind;
  Kind mirrored;
};

constexpr Comparison kComparisons[] = {
    {"=", Kind::kEqual, Kind::kEqual},  {"<>", Kind::kNotEqual, Kind::kNotEqual},
    {"<", Kind::kLess, Kind::kGreater}, {"<=", Kind::kLessOrEqual, Kind::kGreaterOrEqual},
    {">", Kind::kGreater, Kind::kLess}, {">=", Kind::kGreaterOrEqual, Kind::kLessOrEqual}};

bool IsConstant(const Expression& expression) { return expression.kind == Kind::kConstant; }

Expression Predicate(Kind kind, std::vector<Expression> operands) {
  const bool nullable = kind != Kind::kIsNull && kind != Kind::kIsNotNull &&
                        std::ranges::any_of(operands, [](const Expression& it) { return it.type.nullable; });
  return {.kind = kind, .type = {.kind = TypeKind::kBoolean, .nullable = nullable}, .operands = std::move(operands)};
}

// Text that is compared with a date or time is read as one, with all the digits that it gives.
std::optional<SqlType> ComparisonType(const Expression& left, const Expression& right) {
  const bool spelt = IsTemporal(left.type) && IsText(right.type);
  if (!spelt)
    return IsText(left.type) && IsTemporal(right.type) ? ComparisonType(right, left)
                                                       : CommonType(left.type, right.type);
  SqlType type = left.type;
  if (IsTimestamp(type) && IsConstant(right) && !right.value.is_null()) {
    type.precision =
        std::max(type.precision, ParseTimestamp(right.value.bytes()).value_or(TemporalText{}).fraction_digits);
  }
  return type;
}

// A constant of the common type as one of `type`, if that loses nothing. The column then needs no cast, and its source
// can skip rows by the comparison.
std::optional<Expression> ExactlyAs(const Expression& constant, const SqlType& type, const SqlType& common,
                                    const absl::TimeZone& zone) {
  if (!IsConstant(constant) || IsText(type) || !CanCast(common, type)) return std::nullopt;
  const Result<Value> narrowed = CastValue(constant.value, common, type, zone);
  if (!narrowed.ok()) return std::nullopt;
  const Result<Value> restored = CastValue(*narrowed, type, common, zone);
  if (!restored.ok() || *restored != constant.value) return std::nullopt;
  return Constant(Nullable(type, constant.type.nullable), *narrowed);
}

// Flink reads text as a number in IN and in every comparison but = and <>.
Status ReadAsNumber(Expression& text, const SqlType& other, const ExpressionSettings& settings) {
  if (!IsText(text.type) || !IsNumber(other)) return Status::OK();
  return Convert(std::move(text), *CommonType(other, {TypeKind::kBigInt}), settings).Value(&text);
}

Result<Expression> Compare(Kind kind, Expression left, Expression right, const ExpressionSettings& settings);

// Whether 38 digits leave too little room for the fraction of a decimal.
bool IsRoundedBy(const Expression& side, const SqlType& common) {
  if (common.kind != TypeKind::kDecimal || side.type.scale <= common.scale) return false;
  if (!IsConstant(side)) return true;
  return !side.value.is_null() && side.value.decimal()
                                          .ReduceScaleBy(side.type.scale - common.scale)
                                          .IncreaseScaleBy(side.type.scale - common.scale) != side.value.decimal();
}

Result<Expression> CompareExactly(Kind kind, std::vector<Expression> sides, const ExpressionSettings& settings) {
  for (Expression& side : sides) {
    const SqlType decimal = DecimalOf(side.type);
    ARROW_ASSIGN_OR_RAISE(side, Convert(std::move(side), decimal, settings));
  }
  ARROW_ASSIGN_OR_RAISE(Expression sign, MakeCall("$COMPARE_DECIMALS", std::move(sides), settings));
  return Predicate(kind, Operands(std::move(sign), IntegerConstant(0)));
}

// Field by field, so that a NULL field makes the answer unknown.
Result<Expression> CompareRows(Kind kind, const Expression& left, const Expression& right,
                               const ExpressionSettings& settings) {
  const int64_t width = std::ssize(left.type.children);
  ARROW_RETURN_NOT_OK(CheckRepeatable(left, width) & CheckRepeatable(right, width));
  std::vector<Expression> tests;
  for (int64_t i = 0; i < width; ++i) {
    ARROW_ASSIGN_OR_RAISE(Expression first, MakeField(left, left.type.children[i].name, settings));
    ARROW_ASSIGN_OR_RAISE(Expression second, MakeField(right, right.type.children[i].name, settings));
    ARROW_ASSIGN_OR_RAISE(tests.emplace_back(), Compare(kind, std::move(first), std::move(second), settings));
  }
  return width == 1 ? std::move(tests[0]) : Predicate(kind == Kind::kEqual ? Kind::kAnd : Kind::kOr, std::move(tests));
}

Result<Expression> Compare(Kind kind, Expression left, Expression right, const ExpressionSettings& settings) {
  if (kind != Kind::kEqual && kind != Kind::kNotEqual) {
    ARROW_RETURN_NOT_OK(ReadAsNumber(left, right.type, settings));
    ARROW_RETURN_NOT_OK(ReadAsNumber(right, left.type, settings));
  }
  if (IsConstant(left) && !IsConstant(right)) {
    return Compare(std::ranges::find(kComparisons, kind, &Comparison::kind)->mirrored, std::move(right),
                   std::move(left), settings);
  }
  std::optional<SqlType> common = ComparisonType(left, right);
  if (!common) {
    return Status::Invalid(left.type.ToString(), " cannot be compared with ", right.type.ToString(),
                           "; CAST one of them");
  }
  if (IsNested(*common) && kind != Kind::kEqual && kind != Kind::kNotEqual) {
    return Status::Invalid("values of ", common->ToString(), " have no order");
  }
  if (left.type.kind == TypeKind::kRow && right.type.kind == TypeKind::kRow)
    return CompareRows(kind, left, right, settings);
  // For = and <>, Flink does round.
  if (kind != Kind::kEqual && kind != Kind::kNotEqual && (IsRoundedBy(left, *common) || IsRoundedBy(right, *common))) {
    return CompareExactly(kind, Operands(std::move(left), std::move(right)), settings);
  }
  // For = alone, text that spells no date or time is NULL.
  for (Expression* side : {&left, &right}) {
    if (kind != Kind::kEqual || !IsTemporal(*common) || !IsText(side->type) || IsConstant(*side)) continue;
    ARROW_ASSIGN_OR_RAISE(*side, MakeCall("TRY_CAST", Operands(std::move(*side), Constant(*common, {})), settings));
  }
  if (common->kind == TypeKind::kNull) common->kind = TypeKind::kBoolean;
  // Text and bytes are compared as they are, whatever their declared lengths.
  const bool alike = (IsText(left.type) && IsText(right.type)) || (IsBytes(left.type) && IsBytes(right.type));
  if (!alike) {
    ARROW_ASSIGN_OR_RAISE(right, Convert(std::move(right), *common, settings));
    if (auto exact = IsConstant(left) ? std::nullopt : ExactlyAs(right, left.type, *common, settings.zone)) {
      right = *std::move(exact);
    } else {
      ARROW_ASSIGN_OR_RAISE(left, Convert(std::move(left), *common, settings));
    }
  }
  return Predicate(kind, Operands(std::move(left), std::move(right)));
}

// x IN (a, b) is x = a OR x = b. The constants of x's own type are gathered into one lookup.
Result<Expression> MakeIn(std::vector<Expression> operands, const ExpressionSettings& settings) {
  ARROW_RETURN_NOT_OK(ReadAsNumber(operands[0], operands[1].type, settings));
  const Expression& subject = operands[0];
  // Stands for the subject until it is known that a comparison needs its own copy.
  const Expression proxy = IsConstant(subject) ? subject : ColumnAt(0, subject.type);
  std::vector<Expression> lookup = {subject};
  std::vector<Expression> alternatives;
  for (size_t i = 1; i < operands.size(); ++i) {
    ARROW_RETURN_NOT_OK(ReadAsNumber(operands[i], subject.type, settings));
    if (!IsConstant(subject) && IsConstant(operands[i]) && !operands[i].value.is_null() && !IsNested(subject.type)) {
      ARROW_ASSIGN_OR_RAISE(Expression equal, Compare(Kind::kEqual, proxy, operands[i], settings));
      if (equal.operands[0].kind == Kind::kColumn) {
        lookup.push_back(std::move(equal.operands[1]));
        continue;
      }
    }
    ARROW_RETURN_NOT_OK(CheckRepeatable(subject, std::ssize(alternatives) + 2));
    ARROW_ASSIGN_OR_RAISE(alternatives.emplace_back(),
                          Compare(Kind::kEqual, subject, std::move(operands[i]), settings));
  }
  if (lookup.size() > 1) alternatives.push_back(Predicate(Kind::kIn, std::move(lookup)));
  return alternatives.size() == 1 ? std::move(alternatives[0]) : Predicate(Kind::kOr, std::move(alternatives));
}

Result<Expression> MakeBetween(const Expression& subject, const Expression& low, const Expression& high,
                               const ExpressionSettings& settings) {
  ARROW_RETURN_NOT_OK(CheckRepeatable(subject, 2));
  ARROW_ASSIGN_OR_RAISE(Expression above, Compare(Kind::kGreaterOrEqual, subject, low, settings));
  ARROW_ASSIGN_OR_RAISE(Expression below, Compare(Kind::kLessOrEqual, subject, high, settings));
  return Predicate(Kind::kAnd, Operands(std::move(above), std::move(below)));
}

int64_t CountTerms(const Expression& expression) {
  int64_t terms = 1;
  for (const Expression& operand : expression.operands) terms += CountTerms(operand);
  return terms;
}

}  // namespace

Status CheckRepeatable(const Expression& expression, int64_t times) {
  constexpr int64_t kFewTerms = 20;
  constexpr int64_t kMaxTerms = 50'000;
  const int64_t terms = CountTerms(expression);
  if (terms <= kFewTerms || terms * times <= kMaxTerms) return Status::OK();
  return Status::Invalid("this is too complex; compute a part of it in a subquery or a view");
}

Result<Expression> AsCondition(Expression expression, const ExpressionSettings& settings) {
  const SqlType boolean{TypeKind::kBoolean};
  if (!CanAssign(expression.type, boolean)) {
    return Status::Invalid("a condition must be BOOLEAN, but this is ", expression.type.ToString());
  }
  return Convert(std::move(expression), boolean, settings);
}

Result<std::optional<Expression>> MakePredicate(std::string_view name, std::vector<Expression>& operands,
                                                const ExpressionSettings& settings) {
  if (name == "AND" || name == "OR" || name == "NOT") {
    for (Expression& operand : operands) {
      ARROW_ASSIGN_OR_RAISE(operand, AsCondition(std::move(operand), settings));
    }
    if (name != "NOT" && operands.size() == 1) return std::move(operands[0]);
    return Predicate(name == "AND" ? Kind::kAnd : name == "OR" ? Kind::kOr : Kind::kNot, std::move(operands));
  }
  if (name == "IS NULL") return Predicate(Kind::kIsNull, std::move(operands));
  if (name == "IS NOT NULL") return Predicate(Kind::kIsNotNull, std::move(operands));
  if (name == "IN") return MakeIn(std::move(operands), settings);
  if (name == "BETWEEN") return MakeBetween(operands[0], operands[1], operands[2], settings);
  if (name == "BETWEEN SYMMETRIC") {
    for (const Expression& operand : operands) ARROW_RETURN_NOT_OK(CheckRepeatable(operand, 4));
    ARROW_ASSIGN_OR_RAISE(Expression rising, MakeBetween(operands[0], operands[1], operands[2], settings));
    ARROW_ASSIGN_OR_RAISE(Expression falling, MakeBetween(operands[0], operands[2], operands[1], settings));
    return Predicate(Kind::kOr, Operands(std::move(rising), std::move(falling)));
  }
  const auto* comparison = std::ranges::find(kComparisons, name, &Comparison::symbol);
  if (comparison == std::end(kComparisons)) return std::nullopt;
  return Compare(comparison->kind, std::move(operands[0]), std::move(operands[1]), settings);
}

}  // namespace aglet::sql
