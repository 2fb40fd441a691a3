// Functions that choose among values, test them, or convert them.
#include <algorithm>
#include <deque>

#include "sql/cast.h"
#include "sql/functions/function.h"
#include "sql/predicates.h"
#include "sql/sql_text.h"

namespace aglet::sql {
namespace {

Result<SqlType> CaseType(const Binding& call) {
  std::vector<Expression>& operands = call.operands;
  for (size_t i = 0; i + 1 < operands.size(); i += 2) {
    ARROW_ASSIGN_OR_RAISE(operands[i], AsCondition(call.Take(i), call.settings));
  }
  // For a moment the ELSE value has a condition too, so that the values are every second operand.
  operands.emplace(operands.end() - 1);
  Result<SqlType> type = call.Unify(1, 2);
  operands.erase(operands.end() - 2);
  return type;
}

Result<Expression> If(const Binding& call) {
  const bool nullable = call.TypeOf(0).nullable;
  ARROW_ASSIGN_OR_RAISE(Expression choice, MakeCall("CASE", std::move(call.operands), call.settings));
  choice.type.nullable = choice.type.nullable || nullable;
  return choice;
}

Result<SqlType> CoalesceType(const Binding& call) {
  ARROW_ASSIGN_OR_RAISE(const SqlType type, call.Unify());
  return Nullable(type, std::ranges::all_of(call.operands, [](const Expression& it) { return it.type.nullable; }));
}

Result<Expression> NullIf(const Binding& call) {
  ARROW_RETURN_NOT_OK(CheckRepeatable(call.operands[0], 2));
  ARROW_ASSIGN_OR_RAISE(Expression equal, call.Make("=", call.operands[0], call.Take(1)));
  return call.Make("CASE", std::move(equal), Expression{}, call.Take(0));
}

Result<Expression> IsDistinct(const Binding& call) {
  for (const Expression& operand : call.operands) ARROW_RETURN_NOT_OK(CheckRepeatable(operand, 2));
  ARROW_ASSIGN_OR_RAISE(Expression unequal, call.Make("<>", call.operands[0], call.operands[1]));
  ARROW_ASSIGN_OR_RAISE(Expression left_null, call.Make("IS NULL", call.Take(0)));
  ARROW_ASSIGN_OR_RAISE(Expression right_null, call.Make("IS NULL", call.Take(1)));
  ARROW_ASSIGN_OR_RAISE(Expression one_null, call.Make("<>", std::move(left_null), std::move(right_null)));
  return call.Make("COALESCE", std::move(unequal), std::move(one_null));
}

template <bool kGreatest>
Result<Vector> Extreme(const Call& call) {
  const std::deque<Input> inputs(call.arguments.begin(), call.arguments.end());
  Output out(call);
  for (const Input& input : inputs) out.TakeNullsOf(input);
  VisitForm(call.type, [&]<typename T>(T best) {
    for (int64_t row = 0; row < call.rows; ++row) {
      if (out.IsNull(row)) continue;
      best = inputs[0].Get<T>(row);
      for (const Input& input : inputs)
        best = kGreatest ? std::max(best, input.Get<T>(row)) : std::min(best, input.Get<T>(row));
      if (!out.Put(row, best)) return;
    }
  });
  return out.Finish();
}

// The second operand is a NULL of the wanted type.
Result<SqlType> TryCastType(const Binding& call) {
  ARROW_RETURN_NOT_OK(CheckCast(call.TypeOf(0), call.TypeOf(1)));
  return call.TypeOf(1);
}

Result<Vector> TryCast(const Call& call) {
  Call forgiving = call;
  forgiving.null_on_error = true;
  return CastVector(forgiving, call.TypeOf(0));
}

constexpr Function kFunctions[] = {
    {"CASE(any...) NOT NULL", CaseType, nullptr},
    {"IF(boolean, any, any)", If},
    {"COALESCE(any...) NOT NULL", CoalesceType, nullptr},
    {"IFNULL(any, any)", [](const Binding& call) { return call.Make("COALESCE", call.Take(0), call.Take(1)); }},
    {"NULLIF(any, any)", NullIf},
    {"GREATEST(scalar...)", Common, Extreme<true>},
    {"LEAST(scalar...)", Common, Extreme<false>},
    {"IS TRUE(boolean) NOT NULL", EachRow<[](std::optional<int64_t> truth) { return truth == 1; }>},
    {"IS FALSE(boolean) NOT NULL", EachRow<[](std::optional<int64_t> truth) { return truth == 0; }>},
    {"IS DISTINCT FROM(any, any)", IsDistinct},
    {"TRY_CAST(any, any) NULL", TryCastType, TryCast},
    {"TYPEOF(any, boolean = FALSE)",
     [](const Binding& call) -> Result<Expression> { return Constant(kString, {FullTypeText(call.TypeOf(0))}); }},
    {"CURRENT_DATABASE()",
     [](const Binding& call) -> Result<Expression> { return TextConstant(call.settings.database); }},
};

}  // namespace

std::span<const Function> ConditionalFunctions() { return kFunctions; }

}  // namespace aglet::sql
