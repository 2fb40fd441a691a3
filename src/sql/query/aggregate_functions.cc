#include "sql/query/aggregate_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/decimal.h"
#include "sql/literal.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using enum AggregateCall::Function;

constexpr int kLeastMeanScale = 6;

// One call's arguments, and the means to write its formula.
class Formula : public ExpressionMaker {
 public:
  Formula(const ExpressionSettings& settings, const AddAggregateCall& add) : ExpressionMaker(settings), add_(add) {}

  // The primitive over the rows that the call's DISTINCT and FILTER leave.
  Expression Of(AggregateCall::Function function, std::optional<Expression> value) {
    if (filter) value = NullUnless(*filter, value.value_or(BooleanConstant(true)));
    SqlType type = function == kCount ? kCountType : Nullable(value->type);
    if (function == kList) type = ArrayOf(type);
    const bool once = distinct && function != kMin && function != kMax;
    return add_({.function = function, .distinct = once, .type = std::move(type)}, std::move(value));
  }

  const Expression& first() const { return arguments[0]; }

  std::vector<Expression> arguments;
  std::optional<Expression> filter;
  bool distinct = false;

 private:
  const AddAggregateCall& add_;
};

SqlType WidestOfKind(const SqlType& type) {
  if (type.kind == TypeKind::kDecimal) return {TypeKind::kDecimal, kMaxDecimalDigits, type.scale};
  return {IsReal(type) ? TypeKind::kDouble : TypeKind::kBigInt};
}

SqlType MeanType(const SqlType& type) {
  if (type.kind != TypeKind::kDecimal) return type;
  return {TypeKind::kDecimal, kMaxDecimalDigits, std::max(kLeastMeanScale, type.scale)};
}

Expression WideSum(Formula& f, const Expression& value) { return f.Of(kSum, f.Cast(value, WidestOfKind(value.type))); }

// A sum of integers keeps their type, and wraps around.
Expression SumOf(Formula& f, const Expression& value) {
  return value.type.kind == TypeKind::kDecimal ? WideSum(f, value) : f.Cast(WideSum(f, value), value.type);
}

Expression CountOrNull(Formula& f, int unless) {
  const Expression count = f.Of(kCount, f.first());
  return f.NullUnless(f.Call(">", {count, IntegerConstant(unless)}), count);
}

Expression Count(Formula& f) {
  if (f.arguments.empty()) return f.Of(kCount, std::nullopt);
  if (f.arguments.size() == 1) {
    const bool every_row = f.first().kind == Expression::Kind::kConstant && !f.first().value.is_null() && !f.distinct;
    return f.Of(kCount, every_row ? std::nullopt : std::optional(f.first()));
  }
  std::vector<Expression> present;
  present.reserve(f.arguments.size());
  for (const Expression& argument : f.arguments) present.push_back(f.Call("IS NOT NULL", {argument}));
  return f.Of(kCount, f.NullUnless(Conjunction(std::move(present)), f.Call("ROW", f.arguments)));
}

Expression CountDistinct(Formula& f) {
  f.distinct = true;
  return Count(f);
}

Expression Sum(Formula& f) { return SumOf(f, f.first()); }

Expression SumOrZero(Formula& f) {
  const Expression sum = Sum(f);
  return f.Call("COALESCE", {sum, f.Cast(IntegerConstant(0), sum.type)});
}

Expression Average(Formula& f) {
  const bool decimal = f.first().type.kind == TypeKind::kDecimal;
  return f.Cast(f.Call(decimal ? "$DIVIDE_DECIMAL" : "/", {WideSum(f, f.first()), CountOrNull(f, 0)}),
                MeanType(f.first().type));
}

// (SUM(x * x) - SUM(x) * SUM(x) / n) / (n - correction), in the type of the mean, as Flink computes it.
template <int kCorrection, bool kRoot>
Expression Spread(Formula& f) {
  const SqlType type = MeanType(f.first().type);
  const Expression value = f.Cast(f.first(), type), sum = f.Cast(Sum(f), type), count = CountOrNull(f, kCorrection);
  const Expression squares = SumOf(f, f.Call("*", {value, value}));
  const Expression excess = f.Call("-", {squares, f.Call("/", {f.Call("*", {sum, sum}), count})});
  const Expression variance = f.Call("/", {excess, f.Call("-", {count, IntegerConstant(kCorrection)})});
  return f.Cast(kRoot ? f.Call("POWER", {variance, Constant({TypeKind::kDouble}, {0.5})}) : variance, type);
}

template <AggregateCall::Function kFunction>
Expression Primitive(Formula& f) {
  return f.Of(kFunction, f.first());
}

Expression ListAgg(Formula& f) {
  const Expression comma = Constant({TypeKind::kChar, 1}, {std::string(",")});
  return f.Call("ARRAY_JOIN", {f.Of(kList, f.first()), f.arguments.size() > 1 ? f.arguments[1] : comma});
}

Expression Collect(Formula& f) { return f.Call("$MULTISET_OF", {f.Of(kList, f.first())}); }

// In a ROW, a NULL is not skipped.
Expression RowsFrom(Formula& f, size_t first) {
  return f.Of(kList, f.Call("ROW", {f.arguments.begin() + first, f.arguments.end()}));
}

Expression ArrayAgg(Formula& f) { return f.Call("$FIELDS_OF", {RowsFrom(f, 0)}); }
Expression JsonArrayAgg(Formula& f) { return f.Call("$JSON_ARRAY_OF", {f.first(), RowsFrom(f, 1)}); }
Expression JsonObjectAgg(Formula& f) { return f.Call("$JSON_OBJECT_OF", {f.first(), RowsFrom(f, 1)}); }

enum class Takes { kAnything, kNumber, kOrdered, kText };
enum class Null { kNever, kWithoutValues, kPossible };

struct AggregateFunction {
  std::string_view name;
  Expression (*formula)(Formula&);
  Takes takes;
  Null null;
  size_t least = 1;  // arguments
  size_t most = 1;
  std::string_view usage = "one argument";
};

constexpr AggregateFunction kFunctions[] = {
    {"COUNT", Count, Takes::kAnything, Null::kNever, 1, SIZE_MAX, "*, or one or more arguments"},
    {"APPROX_COUNT_DISTINCT", CountDistinct, Takes::kAnything, Null::kNever},
    {"SUM", Sum, Takes::kNumber, Null::kWithoutValues},
    {"SUM0", SumOrZero, Takes::kNumber, Null::kNever},
    {"AVG", Average, Takes::kNumber, Null::kWithoutValues},
    {"MIN", Primitive<kMin>, Takes::kOrdered, Null::kWithoutValues},
    {"MAX", Primitive<kMax>, Takes::kOrdered, Null::kWithoutValues},
    {"VAR_POP", Spread<0, false>, Takes::kNumber, Null::kWithoutValues},
    {"VAR_SAMP", Spread<1, false>, Takes::kNumber, Null::kPossible},
    {"VARIANCE", Spread<1, false>, Takes::kNumber, Null::kPossible},
    {"STDDEV_POP", Spread<0, true>, Takes::kNumber, Null::kWithoutValues},
    {"STDDEV_SAMP", Spread<1, true>, Takes::kNumber, Null::kPossible},
    {"STDDEV", Spread<1, true>, Takes::kNumber, Null::kPossible},
    {"FIRST_VALUE", Primitive<kFirst>, Takes::kAnything, Null::kWithoutValues},
    {"LAST_VALUE", Primitive<kLast>, Takes::kAnything, Null::kWithoutValues},
    {"LISTAGG", ListAgg, Takes::kText, Null::kWithoutValues, 1, 2, "text and perhaps a separator"},
    {"COLLECT", Collect, Takes::kAnything, Null::kNever},
    {"ARRAY_AGG", ArrayAgg, Takes::kAnything, Null::kPossible},
    {"JSON_ARRAYAGG", JsonArrayAgg, Takes::kAnything, Null::kNever, 2, 2, "one value"},
    {"JSON_OBJECTAGG", JsonObjectAgg, Takes::kAnything, Null::kNever, 3, 3, "one key with its VALUE"},
};

Status CheckArguments(const AggregateFunction& function, std::span<const Expression> arguments) {
  if (arguments.size() < function.least || arguments.size() > function.most) {
    return Status::Invalid(function.name, " takes ", function.usage);
  }
  const SqlType& type = arguments[0].type;
  if (function.takes == Takes::kNumber && !IsNumber(type)) {
    return Status::Invalid(function.name, " takes a number, but is given ", type.ToString());
  }
  if (function.takes == Takes::kOrdered && (IsNested(type) || type.kind == TypeKind::kNull)) {
    return Status::Invalid("values of ", type.ToString(), " have no order for ", function.name);
  }
  if (function.takes != Takes::kText) return Status::OK();
  if (!IsText(type)) return Status::Invalid(function.name, " takes text, but is given ", type.ToString());
  if (arguments.size() > 1 && (arguments[1].kind != Expression::Kind::kConstant || !IsText(arguments[1].type))) {
    return Status::Invalid("the separator of ", function.name, " must be constant text");
  }
  return Status::OK();
}

}  // namespace

bool IsAggregateFunction(std::string_view name) {
  return std::ranges::find(kFunctions, name, &AggregateFunction::name) != std::end(kFunctions);
}

std::vector<std::string_view> AggregateFunctionNames() {
  std::vector<std::string_view> names;
  for (const AggregateFunction& function : kFunctions) names.push_back(function.name);
  return names;
}

Result<Expression> BindAggregateFunction(const ast::Expression& call, RowNames& names, bool never_empty,
                                         const AddAggregateCall& add) {
  const Script& script = names.context().script();
  const AggregateFunction& function = *std::ranges::find(kFunctions, call.text, &AggregateFunction::name);
  Formula formula(names.context().bind.settings, add);
  formula.distinct = call.distinct;
  const bool counts_rows = call.text == "COUNT" && !call.distinct && call.operands.size() == 1 &&
                           call.operands[0].kind == ast::Expression::Kind::kStar && call.operands[0].operands.empty();
  if (!counts_rows) {
    for (const ast::Expression& operand : call.operands) {
      ARROW_ASSIGN_OR_RAISE(formula.arguments.emplace_back(), names.Bind(operand));
    }
    ARROW_RETURN_NOT_OK(script.Locate(call.span, CheckArguments(function, formula.arguments)));
  }
  if (call.filter) {
    ARROW_ASSIGN_OR_RAISE(formula.filter, names.BindCondition(*call.filter));
  }
  Expression result = function.formula(formula);
  ARROW_RETURN_NOT_OK(script.Locate(call.span, formula.status()));
  result.type.nullable = function.null == Null::kWithoutValues
                             ? !never_empty || call.filter || formula.first().type.nullable
                             : function.null == Null::kPossible;
  return result;
}

}  // namespace aglet::sql
