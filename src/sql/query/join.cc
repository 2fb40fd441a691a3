// Joins as they are written. The optimiser finds their keys.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/optimizer/decorrelate.h"
#include "sql/plan_walk.h"
#include "sql/query/clauses.h"
#include "sql/query/row_names.h"
#include "sql/query/temporal_join.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = ast::Join::Kind;

constexpr Join::Kind kKinds[] = {Join::Kind::kInner, Join::Kind::kLeft, Join::Kind::kRight, Join::Kind::kFull};

// The two fields of each name in USING, as columns of the join.
using CommonColumns = std::vector<std::pair<int, int>>;

Result<CommonColumns> FindCommonColumns(const QueryContext& context, const ast::Join& join, const Relation& left,
                                        const Relation& right, Span span) {
  std::vector<ast::Name> names = join.common;
  for (const Field& field : join.natural ? left.fields : std::span<const Field>()) {
    const auto same = [&](const Field& other) { return !other.merged && other.column.name == field.column.name; };
    if (!field.merged && std::ranges::any_of(right.fields, same)) names.push_back({field.column.name, span});
  }
  CommonColumns common;
  for (const ast::Name& name : names) {
    ARROW_ASSIGN_OR_RAISE(const int first, RowNames(context, left.fields, "USING").BindColumn(name));
    ARROW_ASSIGN_OR_RAISE(const int second, RowNames(context, right.fields, "USING").BindColumn(name));
    common.emplace_back(first, static_cast<int>(left.fields.size()) + second);
  }
  return common;
}

// Puts one column for each pair before all others.
void MergeCommonColumns(const CommonColumns& common, Kind kind, ExpressionMaker& make, Relation& joined) {
  std::vector<Expression> values;
  std::vector<Field> fields;
  for (const auto& [first, second] : common) {
    Expression left = ColumnOf(joined.plan, first), right = ColumnOf(joined.plan, second);
    const SqlType type = CommonType(left.type, right.type).value_or(left.type);
    values.push_back(kind == Kind::kFull ? make.Call("COALESCE", {std::move(left), std::move(right)})
                                         : make.Cast(std::move(kind == Kind::kRight ? right : left), type));
    if (kind == Kind::kInner && !joined.fields[second].column.type.nullable) values.back().type.nullable = false;
    fields.push_back({{joined.fields[first].column.name, values.back().type}, TimeOf(values.back(), joined.fields)});
    joined.fields[first].merged = joined.fields[second].merged = true;
  }
  std::ranges::move(ColumnsOf(joined.plan), std::back_inserter(values));
  std::ranges::move(joined.fields, std::back_inserter(fields));
  joined = {ProjectRows(std::move(joined.plan), std::move(values)), std::move(fields)};
}

Status CheckAliases(const Script& script, const Relation& left, const Relation& right, const ast::Source& source) {
  std::set<std::vector<std::string>> taken;
  for (const Field& field : left.fields) taken.insert(field.qualifier);
  for (const Field& field : right.fields) {
    if (field.qualifier.empty() || !taken.contains(field.qualifier)) continue;
    return script.Invalid(
        source.alias ? source.alias->span : source.span,
        fmt::format("FROM has two tables named `{}`; give one another alias", field.qualifier.back()));
  }
  return Status::OK();
}

// The column that FOR SYSTEM_TIME AS OF names, if that is an event time.
Result<std::optional<int>> BindAsOf(const QueryContext& context, const ast::Join& join, const Relation& left) {
  const ast::Expression& syntax = *join.sides[1].as_of;
  ARROW_ASSIGN_OR_RAISE(const Expression value, RowNames(context, left.fields, "FOR SYSTEM_TIME").Bind(syntax));
  const std::optional<TimeAttribute> time = TimeOf(value, left.fields);
  if (!time || (time->kind == TimeKind::kEvent && !time->IsInstantOfRow())) {
    return context.script().Invalid(
        syntax.span, "FOR SYSTEM_TIME AS OF needs a column that is declared AS PROCTIME(), or one with a WATERMARK");
  }
  if (join.kind != Kind::kInner && join.kind != Kind::kLeft) {
    return context.script().Invalid(syntax.span, "FOR SYSTEM_TIME AS OF needs an inner or a left join");
  }
  return time->kind == TimeKind::kEvent ? std::optional(value.column) : std::nullopt;
}

// The times that the condition is most likely to tie together, which the optimiser checks once WHERE has reached it:
// the ends of windows, or else the rows' own times, and event time before processing time.
std::optional<Join::Times> LikelyTimes(std::span<const Field> left, std::span<const Field> right) {
  for (const bool ends : {true, false}) {
    for (const TimeKind kind : {TimeKind::kEvent, TimeKind::kProcessing}) {
      const auto fits = [&](const Field& it) {
        return it.time && it.time->kind == kind &&
               (ends ? it.time->role == TimeAttribute::Role::kWindowEnd : it.time->IsInstantOfRow());
      };
      const auto one = std::ranges::find_if(left, fits), other = std::ranges::find_if(right, fits);
      if (one == left.end() || other == right.end() || one->time->instants != other->time->instants) continue;
      return Join::Times{static_cast<int>(one - left.begin()), static_cast<int>(other - right.begin()), kind,
                         ends && one->time->instants};
    }
  }
  return std::nullopt;
}

// Whether the condition pairs only rows of one time window, which leaves the window's columns on time.
bool JoinsWindows(const std::vector<Expression>& conjuncts, std::span<const Field> fields, int left_width) {
  return std::ranges::any_of(conjuncts, [&](const Expression& conjunct) {
    if (conjunct.kind != Expression::Kind::kEqual) return false;
    const Expression &one = conjunct.operands[0], &other = conjunct.operands[1];
    const std::optional<TimeAttribute> time = TimeOf(one, fields);
    return time && time->role == TimeAttribute::Role::kWindowEnd && time == TimeOf(other, fields) &&
           (one.column < left_width) != (other.column < left_width);
  });
}

// A joined row comes when its later half does, which is late by the time of its earlier half.
void ForgetTimes(const Join& join, bool windowed, int left_width, std::span<Field> fields) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    std::optional<TimeAttribute>& time = fields[i].time;
    const bool of_window = time && time->role != TimeAttribute::Role::kRowTime;
    const bool kept =
        join.lookup || join.versioned ? i < left_width : windowed && of_window && join.kind == Join::Kind::kInner;
    if (!kept) time.reset();
  }
}

Result<Relation> JoinUnnest(const QueryContext& context, const ast::Join& join, Relation left, Span span) {
  const bool outer = join.kind == Kind::kLeft;
  const bool always =
      !join.condition || (join.condition->kind == ast::Expression::Kind::kBoolean && join.condition->text == "TRUE");
  if (join.natural || !join.common.empty() || (join.kind != Kind::kInner && !(outer && always))) {
    return context.script().Unsupported(span, "joining UNNEST other than by an inner join or LEFT JOIN ... ON TRUE");
  }
  ARROW_ASSIGN_OR_RAISE(Relation joined, BindUnnest(context, std::move(left), join.sides[1], outer));
  if (always) return joined;
  ARROW_ASSIGN_OR_RAISE(Expression condition, RowNames(context, joined.fields, "ON").BindCondition(*join.condition));
  joined.plan = Above(std::move(joined.plan), Filter{std::move(condition)});
  return joined;
}

Result<Relation> JoinSides(const QueryContext& context, const ast::Join& join, Relation left, Relation right,
                           bool lateral, Span span) {
  const Script& script = context.script();
  ARROW_RETURN_NOT_OK(CheckAliases(script, left, right, join.sides[1]));
  Join step{.kind = kKinds[static_cast<int>(join.kind)]};
  std::optional<int> event_time;
  if (join.sides[1].as_of) {
    ARROW_ASSIGN_OR_RAISE(event_time, BindAsOf(context, join, left));
    (event_time ? step.versioned : step.lookup) = true;
  } else {
    step.times = LikelyTimes(left.fields, right.fields);
  }
  ARROW_ASSIGN_OR_RAISE(const CommonColumns common, FindCommonColumns(context, join, left, right, span));

  const int left_width = static_cast<int>(left.fields.size());
  Relation joined{.fields = std::move(left.fields)};
  std::ranges::move(right.fields, std::back_inserter(joined.fields));
  std::vector<Expression> conjuncts;
  if (join.condition) {
    ARROW_ASSIGN_OR_RAISE(Expression condition, RowNames(context, joined.fields, "ON").BindCondition(*join.condition));
    conjuncts = Conjuncts(std::move(condition));
  }
  ExpressionMaker make(context.bind.settings);
  for (const auto& [first, second] : common) {
    conjuncts.push_back(
        make.Call("=", {ColumnOf(left.plan, first), ColumnAt(second, joined.fields[second].column.type)}));
  }
  ARROW_RETURN_NOT_OK(script.Locate(span, make.status()));
  const bool windowed = JoinsWindows(conjuncts, joined.fields, left_width);

  if (lateral && Reach(right.plan) > 0) {
    const bool drives = join.kind == Kind::kInner || join.kind == Kind::kLeft;
    if (!drives || event_time || !DetachLateral(right.plan, left_width, conjuncts)) {
      return script.Unsupported(join.sides[1].span, "this form of LATERAL subquery");
    }
  }
  if (event_time) {
    Result<PlanNode> plan = JoinVersions(step.kind, std::move(left.plan), std::move(right.plan), *event_time,
                                         joined.fields, std::move(conjuncts), make);
    ARROW_RETURN_NOT_OK(script.Locate(join.sides[1].as_of->span, plan.status()));
    joined.plan = *std::move(plan);
  } else {
    // A subquery in a filter can become a join of its own.
    const bool filters = join.kind == Kind::kInner && std::ranges::any_of(conjuncts, HasSubquery);
    if (!filters && !conjuncts.empty()) step.condition = Conjunction(std::exchange(conjuncts, {}));
    joined.plan = FilterRows(JoinRows(std::move(left.plan), std::move(right.plan), step), std::move(conjuncts));
  }
  ForgetTimes(step, windowed, left_width, joined.fields);
  if (joined.plan.columns.size() > joined.fields.size()) {
    joined.plan = PickColumns(std::move(joined.plan), FirstIndices(joined.fields.size()));
  }
  for (size_t i = 0; i < joined.fields.size(); ++i) joined.fields[i].column.type = joined.plan.columns[i].type;
  if (!common.empty()) MergeCommonColumns(common, join.kind, make, joined);
  ARROW_RETURN_NOT_OK(script.Locate(span, make.status()));
  return joined;
}

}  // namespace

Result<Relation> BindJoin(const QueryContext& context, const ast::Join& join, Span span) {
  if (join.sides[0].as_of) {
    return context.script().Invalid(join.sides[0].as_of->span, "FOR SYSTEM_TIME AS OF is for a join's right side");
  }
  ARROW_ASSIGN_OR_RAISE(Relation left, BindSource(context, join.sides[0]));
  const ast::Source& source = join.sides[1];
  if (std::holds_alternative<ast::Unnest>(source.body)) return JoinUnnest(context, join, std::move(left), span);
  const auto* subquery = std::get_if<ast::Subquery>(&source.body);
  const bool lateral = subquery != nullptr && subquery->lateral;
  RowNames left_names(context, left.fields, "FROM");
  QueryContext beside = context;
  if (lateral) beside.outer = &left_names;
  ARROW_ASSIGN_OR_RAISE(Relation right, BindSource(beside, source));
  return JoinSides(context, join, std::move(left), std::move(right), lateral, span);
}

}  // namespace aglet::sql
