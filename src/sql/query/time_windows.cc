#include "sql/query/time_windows.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/query/clauses.h"
#include "sql/query/row_names.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Role = TimeAttribute::Role;

// Each row is copied for each window that it lies in.
constexpr int64_t kMaxWindowsOfRow = 1'000'000;

const SqlType kBoundType{.kind = TypeKind::kTimestamp, .precision = 3, .nullable = false};

// The intervals that follow the time column. OFFSET may be left out.
std::vector<std::string_view> ParametersOf(std::string_view function) {
  if (function == "TUMBLE") return {"SIZE", "OFFSET"};
  if (function == "HOP") return {"SLIDE", "SIZE", "OFFSET"};
  if (function == "CUMULATE") return {"STEP", "SIZE", "OFFSET"};
  return {"GAP"};
}

Result<std::vector<Duration>> BindIntervals(const QueryContext& context, const TimeWindowCall& call) {
  const Script& script = context.script();
  const std::vector<std::string_view> parameters = ParametersOf(call.function);
  const std::string usage =
      fmt::format("after its time column, {} takes the intervals {}", call.function, absl::StrJoin(parameters, ", "));
  std::vector<std::optional<Duration>> given(parameters.size());
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const auto& [name, syntax] = call.arguments[i];
    const size_t slot = name.empty() ? i : std::ranges::find(parameters, name) - parameters.begin();
    if (slot >= given.size() || given[slot]) return script.Invalid(syntax.span, usage);
    ARROW_ASSIGN_OR_RAISE(const Expression interval, BindConstant(context, syntax, call.function));
    if (interval.type.kind != TypeKind::kMillis || interval.value.is_null()) {
      return script.Invalid(syntax.span, "this must be an INTERVAL of days, hours, minutes or seconds");
    }
    given[slot] = Duration(interval.value.integer());
    if (parameters[slot] != "OFFSET" && *given[slot] <= Duration::zero()) {
      return script.Invalid(syntax.span, "this interval must be positive");
    }
  }
  std::vector<Duration> intervals;
  for (size_t slot = 0; slot < given.size(); ++slot) {
    if (!given[slot] && parameters[slot] != "OFFSET") return script.Invalid(call.span, usage);
    intervals.push_back(given[slot].value_or(Duration::zero()));
  }
  return intervals;
}

Result<AssignWindows> FixedWindows(const Script& script, const TimeWindowCall& call,
                                   std::span<const Duration> lengths) {
  using enum AssignWindows::Kind;
  if (call.function == "TUMBLE") return AssignWindows{kTumble, call.time, lengths[0], lengths[0], lengths[1]};
  const AssignWindows step{call.function == "HOP" ? kHop : kCumulate, call.time, lengths[1], lengths[0], lengths[2]};
  if (step.kind == kCumulate && step.size % step.step != Duration::zero()) {
    return script.Invalid(call.span, "the size of CUMULATE must be a multiple of its step");
  }
  if (step.size / step.step > kMaxWindowsOfRow) {
    return script.Invalid(call.span, fmt::format("each row would lie in more than {} windows", kMaxWindowsOfRow));
  }
  return step;
}

// A row starts a session if it is more than `gap` after the one before. The starts so far number its session, and the
// session's first and last times give its bounds.
PlanNode AddSessions(PlanNode plan, const TimeWindowCall& call, Duration gap, std::span<const Column> bounds,
                     ExpressionMaker& make) {
  using enum AggregateCall::Function;
  std::vector<Expression> columns = ColumnsOf(plan);
  const Expression time = columns[call.time];
  const Expression length = IntegerConstant(gap.count(), TypeKind::kMillis);
  const auto last_column = [&] { return ColumnOf(plan, static_cast<int>(plan.columns.size()) - 1); };
  const auto over = [&](AggregateCall::Function function, int argument, const SqlType& type) {
    return Over::Call{.aggregate = {.function = function, .argument = argument, .type = type}};
  };

  Over::Call previous = over(kCount, call.time, Nullable(time.type));
  previous.function = Over::Call::Function::kLag;
  previous.number = 1;
  plan = OverRows(std::move(plan), {call.partition, {{call.time}}, {}, {previous}});
  ExtraColumns extra(plan.columns.size());
  const int starts = extra.Add(
      make.NullUnless(make.Call(">", {time, make.Call("+", {last_column(), length})}), BooleanConstant(true)));
  plan = OverRows(std::move(extra).AppendTo(std::move(plan)),
                  {call.partition, {{call.time}}, {}, {over(kCount, starts, kCountType)}});
  Over session{
      call.partition, {}, {.end = std::nullopt}, {over(kMin, call.time, time.type), over(kMax, call.time, time.type)}};
  session.partition.push_back(last_column().column);
  plan = OverRows(std::move(plan), std::move(session));

  const Expression end = make.Call("+", {make.Cast(last_column(), bounds[2].type), length});
  columns.push_back(make.Cast(ColumnOf(plan, last_column().column - 1), kBoundType));
  columns.push_back(make.Cast(end, kBoundType));
  columns.push_back(make.Cast(make.Call("-", {end, IntegerConstant(1, TypeKind::kMillis)}), bounds[2].type));
  for (Expression& bound : std::span(columns).last(bounds.size())) bound.type.nullable = false;
  return ProjectRows(std::move(plan), std::move(columns));
}

}  // namespace

Result<Relation> AddTimeWindows(const QueryContext& context, Relation input, const TimeWindowCall& call) {
  const Script& script = context.script();
  const Field time = input.fields[call.time];
  if (!IsTimestamp(time.column.type)) {
    return script.Invalid(call.span, fmt::format("the time of {} must be a TIMESTAMP or TIMESTAMP_LTZ, but is {}",
                                                 call.function, time.column.type.ToString()));
  }
  ARROW_ASSIGN_OR_RAISE(const std::vector<Duration> intervals, BindIntervals(context, call));
  SqlType time_type = kBoundType;
  time_type.kind = time.column.type.kind;
  const Column bounds[] = {{"window_start", kBoundType}, {"window_end", kBoundType}, {"window_time", time_type}};
  const bool sessions = call.function == "SESSION";
  if (sessions) {
    ExpressionMaker make(context.bind.settings);
    input.plan = AddSessions(std::move(input.plan), call, intervals[0], bounds, make);
    ARROW_RETURN_NOT_OK(script.Locate(call.span, make.status()));
  } else {
    ARROW_ASSIGN_OR_RAISE(const AssignWindows step, FixedWindows(script, call, intervals));
    input.plan = Above(std::move(input.plan), step, bounds);
  }
  for (Field& field : input.fields) {
    if (field.time && field.time->role != Role::kRowTime) field.time.reset();
  }
  // Without a time attribute nothing tells when a window is complete, so its results are updated for good.
  const bool closes = !sessions && time.time && time.time->IsInstantOfRow();
  const Role roles[] = {Role::kWindowStart, Role::kWindowEnd, Role::kWindowTime};
  for (size_t i = 0; i < std::size(bounds); ++i) {
    Field& field = input.fields.emplace_back(bounds[i]);
    if (closes) field.time = {roles[i], time.time->kind, time_type.kind == TypeKind::kTimestampLtz};
  }
  return input;
}

Result<Relation> BindWindowTable(const QueryContext& context, const ast::WindowTable& table, Span span) {
  ARROW_ASSIGN_OR_RAISE(Relation input, BindSource(context, table.data[0]));
  const RowNames names(context, input.fields, table.function);
  TimeWindowCall call{.function = table.function, .arguments = table.arguments, .span = span};
  ARROW_ASSIGN_OR_RAISE(call.time, names.BindColumn(table.time));
  for (const ast::Name& name : table.partition) {
    ARROW_ASSIGN_OR_RAISE(call.partition.emplace_back(), names.BindColumn(name));
  }
  ARROW_ASSIGN_OR_RAISE(Relation windowed, AddTimeWindows(context, std::move(input), call));
  // The new window_start, window_end and window_time hide those of an earlier window.
  const auto bounds = std::span(windowed.fields).last(3);
  for (Field& field : std::span(windowed.fields).first(windowed.fields.size() - bounds.size())) {
    field.qualifier.clear();
    for (const Field& bound : bounds) field.merged |= bound.column.name == field.column.name;
  }
  return windowed;
}

}  // namespace aglet::sql
