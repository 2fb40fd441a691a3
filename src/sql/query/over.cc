#include "sql/query/over.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/value_text.h"
#include "sql/plan_walk.h"
#include "sql/query/aggregate_functions.h"
#include "sql/query/clauses.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Over::Call::Function;
using Bound = ast::Window::Bound;

constexpr int kFirstProvisionalColumn = 1 << 28;
// Each is a step of the plan.
constexpr size_t kMaxWindows = 50;

struct WindowFunction {
  std::string_view name;
  Kind function;
  TypeKind type;
  size_t least = 0;  // arguments
  size_t most = 0;
};

constexpr WindowFunction kFunctions[] = {
    {"ROW_NUMBER", Kind::kRowNumber, TypeKind::kBigInt}, {"RANK", Kind::kRank, TypeKind::kBigInt},
    {"DENSE_RANK", Kind::kDenseRank, TypeKind::kBigInt}, {"PERCENT_RANK", Kind::kPercentRank, TypeKind::kDouble},
    {"CUME_DIST", Kind::kCumeDist, TypeKind::kDouble},   {"NTILE", Kind::kNtile, TypeKind::kBigInt, 1, 1},
    {"LAG", Kind::kLag, TypeKind::kNull, 1, 3},          {"LEAD", Kind::kLag, TypeKind::kNull, 1, 3}};

Result<int64_t> BindCount(const QueryContext& context, const ast::Expression& syntax, int64_t least) {
  ARROW_ASSIGN_OR_RAISE(const Expression count, BindConstant(context, syntax, "a count of rows"));
  if (IsInteger(count.type) && !count.value.is_null() && count.value.integer() >= least) return count.value.integer();
  return context.script().Invalid(syntax.span, fmt::format("this must be a whole number, {} or more", least));
}

// In the unit of `key`'s Arrow type.
Result<int64_t> BindRange(const QueryContext& context, const ast::Expression& syntax, const SqlType& key) {
  if (IsNumber(key)) return BindCount(context, syntax, 0);
  ARROW_ASSIGN_OR_RAISE(const Expression interval, BindConstant(context, syntax, "RANGE"));
  if (!IsTemporal(key) || interval.type.kind != TypeKind::kMillis || interval.value.is_null() ||
      interval.value.integer() < 0) {
    return context.script().Invalid(syntax.span,
                                    "RANGE takes a whole number when ordered by a number, and an INTERVAL of days, "
                                    "hours, minutes or seconds when ordered by a time");
  }
  const int64_t millis = interval.value.integer();
  if (key.kind == TypeKind::kDate) return millis / kMillisPerDay;
  const int64_t per_milli = IsTimestamp(key) ? TicksPerSecond(key) / 1000 : 1;
  return std::min(millis, INT64_MAX / per_milli) * per_milli;
}

// `key` is the type of the one sort key, if there is just one.
Result<Over::Frame> BindFrame(const QueryContext& context, const ast::Window& window, const SqlType* key) {
  if (!window.frame) return window.order.empty() ? Over::Frame{.end = std::nullopt} : Over::Frame{};
  const bool by_rows = window.frame->by_rows;
  const auto bind = [&](const Bound& bound) -> Result<std::optional<int64_t>> {
    if (bound.kind == Bound::Kind::kCurrentRow) return 0;
    if (!bound.distance) return std::nullopt;
    if (!by_rows && key == nullptr) {
      return context.script().Invalid(bound.distance->span, "RANGE with a distance needs exactly one ORDER BY key");
    }
    ARROW_ASSIGN_OR_RAISE(const int64_t distance,
                          by_rows ? BindCount(context, *bound.distance, 0) : BindRange(context, *bound.distance, *key));
    return bound.kind == Bound::Kind::kPreceding ? -distance : distance;
  };
  Over::Frame frame{by_rows};
  ARROW_ASSIGN_OR_RAISE(frame.start, bind(window.frame->start));
  ARROW_ASSIGN_OR_RAISE(frame.end, bind(window.frame->end));
  if (window.frame->start.kind > window.frame->end.kind ||
      (!frame.start && window.frame->start.kind == Bound::Kind::kFollowing) ||
      (!frame.end && window.frame->end.kind == Bound::Kind::kPreceding)) {
    return context.script().Invalid(window.span, "this window's frame starts after its end");
  }
  return frame;
}

bool NumbersRows(const Over& step) { return step.calls[0].function == Kind::kRowNumber; }

// `times` are the time attributes of the step's sort keys.
void OrderByTime(std::span<const std::optional<TimeAttribute>> times, Over& step) {
  const auto is_row_time = [&](size_t key, TimeKind kind) {
    return times[key] && times[key]->role == TimeAttribute::Role::kRowTime && times[key]->kind == kind;
  };
  const bool measured = !step.frame.by_rows && (step.frame.start.value_or(0) != 0 || step.frame.end.value_or(0) != 0);
  for (size_t key = 0; key < times.size() && !measured; ++key) {
    if (!is_row_time(key, TimeKind::kProcessing)) continue;
    step.order[key].column = SortKey::kArrival;
    step.frame.by_rows = true;  // no two rows arrive together
  }
  if (!step.window && !times.empty() && times[0] && times[0]->kind == TimeKind::kEvent && !step.order[0].descending &&
      times[0]->IsInstantOfRow()) {
    step.window = {step.order[0].column, TimeKind::kEvent, times[0]->instants};
  }
  // Of two rows with the latest event time, Flink's deduplication keeps the one that came last.
  if (NumbersRows(step) && times.size() == 1 && is_row_time(0, TimeKind::kEvent) && step.order[0].descending) {
    step.order.push_back({SortKey::kArrival, /*descending=*/true, /*nulls_first=*/false});
  }
}

bool SameWindow(const Over& one, const Over& other) {
  const auto key = [](const SortKey& it) { return std::tie(it.column, it.descending, it.nulls_first); };
  const auto frame = [](const Over::Frame& it) { return std::tie(it.by_rows, it.start, it.end); };
  return one.partition == other.partition && std::ranges::equal(one.order, other.order, {}, key, key) &&
         frame(one.frame) == frame(other.frame);
}

bool SameCall(const Over::Call& one, const Over::Call& other) {
  const auto parts = [](const Over::Call& it) {
    return std::tie(it.function, it.aggregate.function, it.aggregate.argument, it.aggregate.distinct, it.number,
                    it.fallback);
  };
  return parts(one) == parts(other);
}

}  // namespace

bool IsWindowFunction(std::string_view name) {
  return std::ranges::find(kFunctions, name, &WindowFunction::name) != std::end(kFunctions);
}

std::vector<std::string_view> QueryFunctionNames() {
  std::vector<std::string_view> names = AggregateFunctionNames();
  for (const WindowFunction& function : kFunctions) names.push_back(function.name);
  return names;
}

Result<Expression> OverCalls::Bind(const ast::Expression& call, RowNames& names) {
  const Script& script = names.context().script();
  if (!IsWindowFunction(call.text) && !IsAggregateFunction(call.text)) {
    const std::vector<std::string_view> known = QueryFunctionNames();
    return script.Invalid(call.span, fmt::format("there is no aggregate or window function {}{}", call.text,
                                                 Suggestion(call.text, known)));
  }
  if (steps_.size() >= kMaxWindows) {
    return script.Invalid(call.span, fmt::format("one SELECT can have at most {} different windows", kMaxWindows));
  }
  ARROW_ASSIGN_OR_RAISE(const ast::Window syntax, Complete(script, *call.over));
  ARROW_ASSIGN_OR_RAISE(Over window, BindWindow(syntax, names));
  if (IsWindowFunction(call.text)) return BindWindowFunction(call, names, std::move(window));
  const bool never_empty = window.frame.start.value_or(0) <= 0 && window.frame.end.value_or(0) >= 0;
  return BindAggregateFunction(call, names, never_empty, [&](AggregateCall aggregate, std::optional<Expression> value) {
    if (value) aggregate.argument = AddValue(*std::move(value));
    return AddCall(window, {.aggregate = std::move(aggregate)});
  });
}

// The window with what it takes from the named ones. Each of those may build only on those before it.
Result<ast::Window> OverCalls::Complete(const Script& script, const ast::Window& window) const {
  ast::Window complete = window;
  for (auto earlier = named_; complete.base;) {
    const ast::Name name = *complete.base;
    const auto found = std::ranges::find(earlier, name.text, [](const ast::NamedWindow& it) { return it.name.text; });
    if (found == earlier.end()) return script.Invalid(name.span, "there is no window `" + name.text + "`");
    const ast::Window& base = found->window;
    if (!complete.partition.empty() || (!complete.order.empty() && !base.order.empty()) ||
        (complete.frame && base.frame)) {
      return script.Invalid(window.span, "this can only add the ORDER BY or the frame that `" + name.text + "` lacks");
    }
    complete.base = base.base;
    complete.partition = base.partition;
    if (complete.order.empty()) complete.order = base.order;
    if (!complete.frame) complete.frame = base.frame;
    earlier = earlier.first(found - earlier.begin());
  }
  return complete;
}

Result<Over> OverCalls::BindWindow(const ast::Window& window, RowNames& names) {
  Over step;
  for (const ast::Expression& syntax : window.partition) {
    ARROW_ASSIGN_OR_RAISE(Expression value, names.Bind(syntax));
    step.partition.push_back(AddValue(std::move(value)));
  }
  SqlType type;
  for (const ast::SortItem& item : window.order) {
    ARROW_ASSIGN_OR_RAISE(Expression value, names.Bind(item.expression));
    type = value.type;
    ARROW_ASSIGN_OR_RAISE(step.order.emplace_back(),
                          BindSortKey(names.context().script(), item, AddValue(std::move(value)), type));
  }
  ARROW_ASSIGN_OR_RAISE(step.frame, BindFrame(names.context(), window, step.order.size() == 1 ? &type : nullptr));
  return step;
}

Result<Expression> OverCalls::BindWindowFunction(const ast::Expression& call, RowNames& names, Over window) {
  const QueryContext& context = names.context();
  const WindowFunction& function = *std::ranges::find(kFunctions, call.text, &WindowFunction::name);
  if (call.operands.size() < function.least || call.operands.size() > function.most || call.distinct || call.filter) {
    return context.script().Invalid(call.span, fmt::format("{} takes {}", call.text,
                                                           function.most == 0   ? "no arguments"
                                                           : function.most == 1 ? "a number of tiles"
                                                                                : "a value, an offset and a default"));
  }
  window.frame = {};
  Over::Call bound{function.function, {.type = {.kind = function.type, .nullable = false}}};
  if (function.function == Kind::kNtile) {
    ARROW_ASSIGN_OR_RAISE(bound.number, BindCount(context, call.operands[0], 1));
  } else if (function.function == Kind::kLag) {
    ARROW_ASSIGN_OR_RAISE(Expression value, names.Bind(call.operands[0]));
    SqlType& type = bound.aggregate.type = Nullable(value.type);
    ARROW_ASSIGN_OR_RAISE(const int64_t rows, call.operands.size() > 1 ? BindCount(context, call.operands[1], 0) : 1);
    bound.number = call.text == "LEAD" ? -rows : rows;
    if (call.operands.size() > 2) {
      ARROW_ASSIGN_OR_RAISE(Expression fallback, names.Bind(call.operands[2]));
      if (!CommonType(fallback.type, type) || !CanCast(fallback.type, type)) {
        return context.script().Invalid(call.operands[2].span, fmt::format("this default is {}, but the value is {}",
                                                                           fallback.type.ToString(), type.ToString()));
      }
      type.nullable = value.type.nullable || fallback.type.nullable;
      ExpressionMaker make(context.bind.settings);
      bound.fallback = AddValue(make.Cast(std::move(fallback), type));
      ARROW_RETURN_NOT_OK(context.script().Locate(call.operands[2].span, make.status()));
    }
    bound.aggregate.argument = AddValue(std::move(value));
  }
  return AddCall(window, std::move(bound));
}

int OverCalls::AddValue(Expression value) {
  const auto found = std::ranges::find_if(values_, [&](const Expression& it) { return SameExpression(it, value); });
  const int index = static_cast<int>(found - values_.begin());
  if (found == values_.end()) values_.push_back(std::move(value));
  return index;
}

// ROW_NUMBER has a step to itself, so that a filter can make a TopRows of it.
Expression OverCalls::AddCall(const Over& window, Over::Call call) {
  const size_t step =
      std::ranges::find_if(steps_,
                           [&](const Over& it) {
                             return SameWindow(it, window) && NumbersRows(it) == (call.function == Kind::kRowNumber);
                           }) -
      steps_.begin();
  if (step == steps_.size()) steps_.push_back(window);
  std::vector<Over::Call>& calls = steps_[step].calls;
  const size_t index = std::ranges::find_if(calls, [&](const auto& it) { return SameCall(it, call); }) - calls.begin();
  Expression column = ColumnAt(kFirstProvisionalColumn + static_cast<int>(results_.size()), call.aggregate.type);
  if (index == calls.size()) {
    calls.push_back(std::move(call));
    results_.emplace_back(step, index);
  } else {
    column.column = kFirstProvisionalColumn +
                    static_cast<int>(std::ranges::find(results_, std::pair(step, index)) - results_.begin());
  }
  return column;
}

PlanNode OverCalls::Build(PlanNode input, std::span<const Field> fields, std::span<Expression* const> users) && {
  if (steps_.empty()) return input;
  ExtraColumns extra(input.columns.size());
  std::vector<int> columns;
  columns.reserve(values_.size());
  for (const Expression& value : values_) columns.push_back(extra.Add(value));
  PlanNode plan = std::move(extra).AppendTo(std::move(input));

  std::vector<int> order = FirstIndices(steps_.size());
  std::ranges::stable_sort(order, {}, [&](int step) { return NumbersRows(steps_[step]); });
  std::vector<int> first_result(steps_.size());
  for (const int index : order) {
    Over& step = steps_[index];
    for (int& key : step.partition) key = columns[key];
    std::vector<std::optional<TimeAttribute>> times;
    for (SortKey& key : step.order) {
      times.push_back(TimeOf(values_[key.column], fields));
      key.column = columns[key.column];
    }
    step.window = WindowAmong(step.partition, fields);
    OrderByTime(times, step);
    for (Over::Call& call : step.calls) {
      if (call.aggregate.argument) call.aggregate.argument = columns[*call.aggregate.argument];
      if (call.fallback) call.fallback = columns[*call.fallback];
    }
    first_result[index] = static_cast<int>(plan.columns.size());
    plan = OverRows(std::move(plan), std::move(step));
  }
  for (Expression* user : users) {
    MoveColumns(*user, [&](int column) {
      if (column < kFirstProvisionalColumn) return column;
      const auto [step, call] = results_[column - kFirstProvisionalColumn];
      return first_result[step] + static_cast<int>(call);
    });
  }
  return plan;
}

}  // namespace aglet::sql
