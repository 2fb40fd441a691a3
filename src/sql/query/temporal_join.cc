#include "sql/query/temporal_join.h"

#include <algorithm>
#include <utility>

#include "sql/plan_analysis.h"
#include "sql/plan_walk.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

// Every row that a table or view has had for a key. One that a filter rejects still ends the version before it, so
// filters are not applied: their verdicts follow the columns.
struct Versions {
  PlanNode plan;
  std::vector<int> key;
};

// Whether it lets through only the row number 1 of the column that is its first operand.
bool KeepsFirst(const Expression& condition) {
  if (condition.kind != Kind::kEqual && condition.kind != Kind::kLessOrEqual && condition.kind != Kind::kLess) {
    return false;
  }
  const Expression &number = condition.operands[0], &bound = condition.operands[1];
  return number.kind == Kind::kColumn && number.type.kind == TypeKind::kBigInt && bound.kind == Kind::kConstant &&
         !bound.value.is_null() && bound.value.integer() == (condition.kind == Kind::kLess ? 2 : 1);
}

bool NumbersLatestFirst(const Over& over, int time) {
  return over.calls.size() == 1 && over.calls[0].function == Over::Call::Function::kRowNumber && !over.order.empty() &&
         over.order[0].column == time && over.order[0].descending &&
         std::all_of(over.order.begin() + 1, over.order.end(),
                     [](const SortKey& it) { return it.column == SortKey::kArrival && it.descending; });
}

PlanNode Append(PlanNode plan, Expression value) {
  std::vector<Expression> values = ColumnsOf(plan);
  values.push_back(std::move(value));
  return ProjectRows(std::move(plan), std::move(values));
}

// `firsts` are the columns that the filters above hold to 1.
std::optional<Versions> VersionsOf(PlanNode node, int time, std::vector<int> firsts);

std::optional<Versions> VersionsOfProject(PlanNode node, int time, const std::vector<int>& firsts) {
  std::vector<Expression> values = std::get<Project>(std::move(node.step)).expressions;
  if (values[time].kind != Kind::kColumn) return std::nullopt;
  std::vector<int> firsts_below;
  for (const int column : firsts) {
    if (values[column].kind == Kind::kColumn) firsts_below.push_back(values[column].column);
  }
  const int width = static_cast<int>(node.inputs[0].columns.size());
  std::optional<Versions> versions = VersionsOf(std::move(node.inputs[0]), values[time].column, firsts_below);
  if (!versions) return std::nullopt;
  for (int& column : versions->key) {
    const auto shown =
        std::ranges::find_if(values, [&](const auto& it) { return it.kind == Kind::kColumn && it.column == column; });
    if (shown == values.end()) return std::nullopt;
    column = static_cast<int>(shown - values.begin());
  }
  for (int verdict = width; verdict < std::ssize(versions->plan.columns); ++verdict) {
    values.push_back(ColumnOf(versions->plan, verdict));
  }
  versions->plan = ProjectRows(std::move(versions->plan), std::move(values));
  for (size_t i = 0; i < node.columns.size(); ++i) versions->plan.columns[i].name = node.columns[i].name;
  return versions;
}

std::optional<Versions> VersionsOf(PlanNode node, int time, std::vector<int> firsts) {
  if (node.As<Project>()) return VersionsOfProject(std::move(node), time, firsts);
  if (const auto* filter = node.As<Filter>()) {
    for (const Expression& conjunct : Conjuncts(filter->condition)) {
      if (KeepsFirst(conjunct)) firsts.push_back(conjunct.operands[0].column);
    }
    std::optional<Versions> versions = VersionsOf(std::move(node.inputs[0]), time, std::move(firsts));
    if (versions) versions->plan = Append(std::move(versions->plan), filter->condition);
    return versions;
  }
  if (const auto* over = node.As<Over>()) {
    const bool deduplicates =
        NumbersLatestFirst(*over, time) && std::ranges::count(firsts, std::ssize(node.columns) - 1) > 0;
    if (!deduplicates) return std::nullopt;
    // Each row is the first for as long as it is valid.
    return Versions{Append(std::move(node.inputs[0]), IntegerConstant(1, TypeKind::kBigInt)), over->partition};
  }
  if (!node.As<Watermark>()) return std::nullopt;
  std::vector<std::vector<int>> keys = UniqueKeys(node, [](const Scan&) { return true; });
  if (keys.empty()) return std::nullopt;
  return Versions{std::move(node), std::move(keys[0])};
}

// Takes out the conjunct that equates `column` of the right side with a value of the left, with that as first operand.
std::optional<Expression> TakeEquality(std::vector<Expression>& conjuncts, int column, int left_width) {
  const auto is_column = [&](const Expression& value) {
    const bool widened = value.kind == Kind::kCast && Widens(value.operands[0].type, value.type);
    const Expression& inner = widened ? value.operands[0] : value;
    return inner.kind == Kind::kColumn && inner.column == left_width + column;
  };
  for (auto conjunct = conjuncts.begin(); conjunct != conjuncts.end(); ++conjunct) {
    if (conjunct->kind != Kind::kEqual || HasSubquery(*conjunct)) continue;
    Expression equality = *conjunct;
    if (is_column(equality.operands[0])) std::swap(equality.operands[0], equality.operands[1]);
    if (!is_column(equality.operands[1]) || !ReadsOnly(equality.operands[0], [&](int it) { return it < left_width; })) {
      continue;
    }
    conjuncts.erase(conjunct);
    return equality;
  }
  return std::nullopt;
}

}  // namespace

Result<PlanNode> JoinVersions(Join::Kind kind, PlanNode left, PlanNode right, int time, std::span<const Field> fields,
                              std::vector<Expression> conjuncts, ExpressionMaker& make) {
  const int width = static_cast<int>(left.columns.size());
  const std::span<const Field> right_fields = fields.subspan(width);
  const auto timed = std::ranges::find_if(right_fields, [](const Field& it) {
    return it.time && it.time->role == TimeAttribute::Role::kRowTime && it.time->kind == TimeKind::kEvent;
  });
  const int right_time = static_cast<int>(timed - right_fields.begin());
  std::optional<Versions> versions;
  if (timed != right_fields.end()) versions = VersionsOf(std::move(right), right_time, {});
  if (!versions) {
    return Status::Invalid(
        "FOR SYSTEM_TIME AS OF an event time needs a table with a PRIMARY KEY and a WATERMARK, or a view that keeps "
        "each key's latest row by ROW_NUMBER() and shows that key and time");
  }
  SqlType type = left.columns[time].type;
  if (type.kind != timed->column.type.kind) {
    return Status::Invalid("this time is ", type.ToString(), ", but the versions' time `", timed->column.name, "` is ",
                           timed->column.type.ToString());
  }
  type.precision = std::max(type.precision, timed->column.type.precision);

  ExtraColumns left_values(width), right_values(versions->plan.columns.size());
  Join join{.kind = kind, .versioned = true};
  join.times = {left_values.Add(make.Cast(ColumnOf(left, time), type)),
                right_values.Add(make.Cast(ColumnOf(versions->plan, right_time), type))};
  for (const int column : versions->key) {
    std::optional<Expression> equality = TakeEquality(conjuncts, column, width);
    if (!equality) {
      return Status::Invalid("the condition of a temporal join must equate the versions' key `",
                             right_fields[column].column.name, "` with a value of the left side");
    }
    MoveColumns(equality->operands[1], [&](int it) { return it - width; });
    join.keys.push_back({left_values.Add(equality->operands[0]), right_values.Add(equality->operands[1])});
  }

  const auto move = [&](int column) { return column < width ? column : column - width + left_values.width(); };
  for (Expression& conjunct : conjuncts) MoveColumns(conjunct, move);
  std::vector<Expression> tests;  // the view's filters go first, since they may guard the join's condition
  for (int verdict = static_cast<int>(right_fields.size()); verdict < std::ssize(versions->plan.columns); ++verdict) {
    tests.push_back(ColumnAt(move(width + verdict), versions->plan.columns[verdict].type));
  }
  std::ranges::move(conjuncts, std::back_inserter(tests));
  if (!tests.empty()) join.condition = Conjunction(std::move(tests));
  std::vector<int> shown = FirstIndices(fields.size());
  std::ranges::transform(shown, shown.begin(), move);
  return PickColumns(JoinRows(std::move(left_values).AppendTo(std::move(left)),
                              std::move(right_values).AppendTo(std::move(versions->plan)), std::move(join)),
                     shown);
}

}  // namespace aglet::sql
