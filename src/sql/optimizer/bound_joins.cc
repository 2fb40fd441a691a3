#include <algorithm>
#include <utility>

#include "sql/optimizer/passes.h"
#include "sql/plan_walk.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

// Longer than all of time, and short enough for sums not to overflow.
constexpr int64_t kLongestShiftMillis = int64_t{1} << 50;

struct ShiftedColumn {
  int column = 0;
  Duration shift{};
};

// If it is a column plus or minus constant intervals.
std::optional<ShiftedColumn> AsShiftedColumn(const Expression& value) {
  if (!IsTimestamp(value.type)) return std::nullopt;
  if (value.kind == Kind::kColumn) return ShiftedColumn{value.column};
  if (value.kind == Kind::kCast) {
    const SqlType& from = value.operands[0].type;
    const bool exact = from.kind == value.type.kind && from.precision <= value.type.precision;
    return exact ? AsShiftedColumn(value.operands[0]) : std::nullopt;
  }
  if (value.kind != Kind::kCall || (CalledName(value) != "+" && CalledName(value) != "-")) return std::nullopt;
  const size_t time = IsTimestamp(value.operands[0].type) ? 0 : 1;
  const Expression& interval = value.operands[1 - time];
  if (interval.kind != Kind::kConstant || interval.type.kind != TypeKind::kMillis || interval.value.is_null()) {
    return std::nullopt;
  }
  const int64_t millis = std::clamp(interval.value.integer(), -kLongestShiftMillis, kLongestShiftMillis);
  std::optional<ShiftedColumn> shifted = AsShiftedColumn(value.operands[time]);
  if (shifted) shifted->shift += Duration(CalledName(value) == "+" ? millis : -millis);
  return shifted;
}

// Sets the bounds of the join's times, if it has both.
bool FindBounds(Join& join, int left_width) {
  Join::Times& times = *join.times;
  times.least = Duration::min();
  times.greatest = Duration::max();
  const auto note_at_most = [&](const ShiftedColumn& lesser, const ShiftedColumn& greater) {
    const Duration slack = greater.shift - lesser.shift;
    const std::pair columns(lesser.column, greater.column);
    if (columns == std::pair(times.left, left_width + times.right)) times.least = std::max(times.least, -slack);
    if (columns == std::pair(left_width + times.right, times.left)) times.greatest = std::min(times.greatest, slack);
  };
  for (const Join::Key& key : join.keys) {
    if (key.nulls_match) continue;
    note_at_most({key.left}, {left_width + key.right});
    note_at_most({left_width + key.right}, {key.left});
  }
  for (const Expression& test : join.condition ? Conjuncts(*join.condition) : std::vector<Expression>()) {
    const bool less = test.kind == Kind::kLess || test.kind == Kind::kLessOrEqual;
    if (!less && test.kind != Kind::kGreater && test.kind != Kind::kGreaterOrEqual) continue;
    const auto lesser = AsShiftedColumn(test.operands[less ? 0 : 1]);
    const auto greater = AsShiftedColumn(test.operands[less ? 1 : 0]);
    if (lesser && greater) note_at_most(*lesser, *greater);
  }
  return times.least != Duration::min() && times.greatest != Duration::max();
}

// IN and EXISTS give a row when its partner comes, which may be long after its time.
bool MayDelayRows(const PlanNode& node) {
  const auto* join = node.As<Join>();
  return (join != nullptr && join->kind == Join::Kind::kSemi) || std::ranges::any_of(node.inputs, MayDelayRows);
}

}  // namespace

void BoundJoins(PlanNode& plan) {
  for (PlanNode& input : plan.inputs) BoundJoins(input);
  auto* join = std::get_if<Join>(&plan.step);
  if (join == nullptr || !join->times || join->versioned) return;
  if (!FindBounds(*join, static_cast<int>(plan.inputs[0].columns.size())) || MayDelayRows(plan)) join->times.reset();
}

}  // namespace aglet::sql
