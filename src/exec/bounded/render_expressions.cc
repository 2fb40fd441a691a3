// DuckDB is given only the operators that mean the same there as in Flink. All else goes to our evaluator.
#include <absl/strings/escaping.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "exec/bounded/renderer.h"
#include "exec/bounded/vectors.h"
#include "sql/plan_walk.h"
#include "sql/type_rules.h"

namespace aglet::exec::bounded {
namespace {

using sql::Expression;
using Kind = Expression::Kind;

// Whether its value comes from DuckDB.
bool IsLeaf(const Expression& expression) {
  return expression.kind == Kind::kColumn || expression.kind == Kind::kOuterColumn || expression.query != nullptr;
}

// Empty if it is no comparison, or one with rules of its own for NaN or for NULLs within values.
std::string_view ComparisonSign(const Expression& expression) {
  if (expression.kind < Kind::kEqual || expression.kind > Kind::kGreaterOrEqual) return "";
  const SqlType& type = expression.operands[0].type;
  if (sql::IsReal(type) || sql::IsNested(type)) return "";
  constexpr std::string_view kSigns[] = {" = ", " <> ", " < ", " <= ", " > ", " >= "};
  return kSigns[static_cast<int>(expression.kind) - static_cast<int>(Kind::kEqual)];
}

std::optional<std::string> Literal(const Expression& constant) {
  if (sql::IsNested(constant.type)) return std::nullopt;
  const std::string_view type = ScalarTypeOf(*constant.type.ToArrow()).name;
  const auto& data = constant.value.data;
  if (constant.value.is_null()) return fmt::format("NULL::{}", type);
  if (const auto* integer = std::get_if<int64_t>(&data)) return fmt::format("({})::{}", *integer, type);
  if (const auto* digits = std::get_if<arrow::Decimal128>(&data))
    return fmt::format("'{}'::{}", digits->ToIntegerString(), type);
  if (const auto* bytes = std::get_if<std::string>(&data))
    return fmt::format("unhex('{}')", absl::BytesToHexString(*bytes));
  return std::nullopt;
}

// Whether DuckDB can compute all of it, down to its leaves.
bool IsNative(const Expression& expression) {
  if (IsLeaf(expression)) return true;
  switch (expression.kind) {
    case Kind::kConstant: return Literal(expression).has_value();
    case Kind::kAnd:
    case Kind::kOr:
    case Kind::kNot:
    case Kind::kIsNull:
    case Kind::kIsNotNull: break;
    default:
      if (ComparisonSign(expression).empty()) return false;
  }
  return std::ranges::all_of(expression.operands, IsNative);
}

// A bit each for a join's left side, its right side and an outer row. What subqueries read does not count.
unsigned SidesRead(const Expression& value, size_t left_columns) {
  if (value.kind == Kind::kColumn) return std::cmp_less(value.column, left_columns) ? 1 : 2;
  unsigned sides = value.kind == Kind::kOuterColumn ? 4 : 0;
  for (const Expression& operand : value.operands) sides |= SidesRead(operand, left_columns);
  return sides;
}

// Whether it compares a value of one side of a join with a value of the other, or a subquery's with an outer row's.
bool RelatesTwoSides(const Expression& test, size_t left_columns) {
  if (ComparisonSign(test).empty()) return false;
  const unsigned first = SidesRead(test.operands[0], left_columns);
  const unsigned second = SidesRead(test.operands[1], left_columns);
  return first != 0 && second != 0 && (first & second) == 0;
}

// IS NOT DISTINCT FROM is bound as NOT COALESCE(a <> b, a IS NULL <> b IS NULL). Of such a test, gives the a <> b.
const Expression* NullSafeInequality(const Expression& test) {
  if (test.kind != Kind::kNot) return nullptr;
  const Expression& call = test.operands[0];
  if (call.kind != Kind::kCall || sql::CalledName(call) != "COALESCE" || call.operands.size() != 2) return nullptr;
  const Expression &values = call.operands[0], &nulls = call.operands[1];
  const auto tests_null = [](const Expression& is_null, const Expression& value) {
    if (is_null.kind != Kind::kIsNull) return false;
    const Expression& tested = is_null.operands[0];
    const bool is_widened = value.kind == Kind::kCast && sql::Widens(tested.type, value.type);
    return sql::SameExpression(tested, value) || (is_widened && sql::SameExpression(tested, value.operands[0]));
  };
  if (values.kind != Kind::kNotEqual || nulls.kind != Kind::kNotEqual) return nullptr;
  return std::ranges::equal(nulls.operands, values.operands, tests_null) ? &values : nullptr;
}

// Moves the leaves out, and puts in their place columns that index `leaves`.
void ExtractLeaves(Expression& expression, std::vector<Expression>& leaves) {
  if (!IsLeaf(expression)) {
    for (Expression& operand : expression.operands) ExtractLeaves(operand, leaves);
    return;
  }
  const auto found =
      std::ranges::find_if(leaves, [&](const Expression& leaf) { return sql::SameExpression(leaf, expression); });
  Expression parameter{
      .kind = Kind::kColumn, .type = expression.type, .column = static_cast<int>(found - leaves.begin())};
  if (found == leaves.end()) leaves.push_back(std::move(expression));
  expression = std::move(parameter);
}

// IN for rows, which DuckDB's own gets wrong where a field is NULL. Only pairs with a NULL are compared one by one.
std::string RenderRowIn(const Names& values, const Relation& rows, bool null_is_false) {
  Names equal;
  for (size_t i = 0; i < values.size(); ++i) equal.push_back(fmt::format("{} = {}", values[i], rows.columns[i]));
  const std::string match = fmt::to_string(fmt::join(equal, " AND "));
  std::string found = fmt::format("EXISTS (FROM {} WHERE {})", rows.from, match);
  if (null_is_false) return found;
  const auto unknown = [&](const Names& side) {
    return fmt::format("EXISTS (FROM {} WHERE ({} IS NULL) AND ({}) IS NULL)", rows.from,
                       fmt::join(side, " IS NULL OR "), match);
  };
  return fmt::format("CASE WHEN {} THEN true WHEN {} OR {} THEN NULL ELSE false END", found, unknown(values),
                     unknown(rows.columns));
}

}  // namespace

bool IsLocal(const Expression& expression) { return !sql::HasSubquery(expression) && sql::Reach(expression) == 0; }

Result<std::string> Renderer::RenderValue(const Expression& expression, const Names& row) {
  if (expression.kind == Kind::kColumn) return row[expression.column];
  if (expression.kind == Kind::kOuterColumn) return (*outer_rows_.rbegin()[expression.depth])[expression.column];
  if (expression.query) return RenderSubquery(expression, row, /*null_is_false=*/false);
  if (!IsNative(expression)) return RenderBridged(expression, row);
  if (expression.kind == Kind::kConstant) return *Literal(expression);
  return RenderOperator(expression, row);
}

Result<std::string> Renderer::RenderOperator(const Expression& expression, const Names& row) {
  Names operands;
  for (const Expression& operand : expression.operands) {
    ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), RenderValue(operand, row));
  }
  switch (expression.kind) {
    case Kind::kAnd: return fmt::format("({})", fmt::join(operands, " AND "));
    case Kind::kOr: return fmt::format("({})", fmt::join(operands, " OR "));
    case Kind::kNot: return fmt::format("(NOT {})", operands[0]);
    case Kind::kIsNull: return fmt::format("({} IS NULL)", operands[0]);
    case Kind::kIsNotNull: return fmt::format("({} IS NOT NULL)", operands[0]);
    default: return fmt::format("({})", fmt::join(operands, ComparisonSign(expression)));
  }
}

Result<std::string> Renderer::RenderSubquery(const Expression& expression, const Names& row, bool null_is_false) {
  Names values;
  for (const Expression& operand : expression.operands) {
    ARROW_ASSIGN_OR_RAISE(values.emplace_back(), RenderValue(operand, row));
  }
  outer_rows_.push_back(&row);
  ARROW_ASSIGN_OR_RAISE(const Relation rows, Render(*expression.query, Arrival::kIgnored));
  outer_rows_.pop_back();
  if (expression.kind == Kind::kExists) return fmt::format("(EXISTS (FROM {}))", rows.from);
  std::string select = fmt::format("(SELECT {} FROM {})", rows.columns[0], rows.from);
  if (expression.kind == Kind::kSubquery) return select;
  if (values.size() == 1 && !sql::IsNested(expression.operands[0].type))
    return fmt::format("({} IN {})", values[0], select);
  return fmt::format("({})", RenderRowIn(values, rows, null_is_false || !expression.type.nullable));
}

Result<std::string> Renderer::RenderBridged(Expression expression, const Names& row) {
  std::vector<Expression> leaves;
  ExtractLeaves(expression, leaves);
  Statement::Function function{.expression = std::move(expression)};
  Names arguments;
  for (const Expression& leaf : leaves) {
    ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), RenderValue(leaf, row));
    function.parameters.push_back({"", leaf.type});
  }
  function.name = fmt::format("compute{}", statement_.functions.size());
  return fmt::format("{}({})", statement_.functions.emplace_back(std::move(function)).name, CommaList(arguments));
}

Result<Renderer::Condition> Renderer::RenderCondition(const Expression& condition, const Names& row,
                                                      size_t left_columns) {
  const std::vector<Expression> conjuncts = sql::Conjuncts(condition);
  Names visible;
  // DuckDB tests conjuncts in any order. So the opaque part repeats those that may guard it, as `x <> 0`
  // guards `1 / x`.
  Expression opaque{.kind = Kind::kAnd, .type = condition.type};
  size_t opaque_size = 0;
  for (const Expression& conjunct : conjuncts) {
    const bool native = IsNative(conjunct);
    if (conjunct.query) {
      ARROW_ASSIGN_OR_RAISE(visible.emplace_back(), RenderSubquery(conjunct, row, /*null_is_false=*/true));
    } else if (const Expression* unequal = NullSafeInequality(conjunct);
               unequal != nullptr && RelatesTwoSides(*unequal, left_columns)) {
      ARROW_ASSIGN_OR_RAISE(const std::string first, RenderValue(unequal->operands[0], row));
      ARROW_ASSIGN_OR_RAISE(const std::string second, RenderValue(unequal->operands[1], row));
      visible.push_back(fmt::format("({} IS NOT DISTINCT FROM {})", first, second));
    } else if (native || RelatesTwoSides(conjunct, left_columns)) {
      ARROW_ASSIGN_OR_RAISE(visible.emplace_back(),
                            native ? RenderValue(conjunct, row) : RenderOperator(conjunct, row));
      if (native && IsLocal(conjunct)) opaque.operands.push_back(conjunct);
    } else {
      opaque.operands.push_back(conjunct);
      opaque_size = opaque.operands.size();
    }
  }
  Condition rendered{fmt::to_string(fmt::join(visible, " AND "))};
  opaque.operands.resize(opaque_size);
  if (opaque_size > 0) {
    ARROW_ASSIGN_OR_RAISE(rendered.opaque, RenderBridged(opaque_size == 1 ? opaque.operands[0] : opaque, row));
  }
  return rendered;
}

}  // namespace aglet::exec::bounded
