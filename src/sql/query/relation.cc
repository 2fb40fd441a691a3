#include "sql/query/relation.h"

#include <utility>

namespace aglet::sql {
namespace {

// Keeps the binder, and all that recurses over a plan, off the stack's end.
constexpr int kMaxDepth = 400;

}  // namespace

std::optional<TimeAttribute> TimeOf(const Expression& value, std::span<const Field> fields) {
  if (IsProcessingTime(value)) return TimeAttribute{.kind = TimeKind::kProcessing, .instants = true};
  if (value.kind != Expression::Kind::kColumn || value.column >= std::ssize(fields)) return std::nullopt;
  return fields[value.column].time;
}

std::optional<WindowEnd> WindowAmong(std::span<const int> keys, std::span<const Field> fields) {
  bool start = false;
  std::optional<WindowEnd> end;
  for (const int key : keys) {
    if (key >= std::ssize(fields) || !fields[key].time) continue;
    const TimeAttribute& time = *fields[key].time;
    if (time.role == TimeAttribute::Role::kWindowStart) start = true;
    if (time.role == TimeAttribute::Role::kWindowEnd) end = {key, time.kind, time.instants};
  }
  return start ? end : std::nullopt;
}

void KeepTimesOfWindow(bool windowed, std::span<Field> keys) {
  for (Field& key : keys) {
    if (key.time && (!windowed || key.time->role == TimeAttribute::Role::kRowTime)) key.time.reset();
  }
}

Relation RelationOf(PlanNode plan) {
  Relation relation{std::move(plan)};
  for (const Column& column : relation.plan.columns) relation.fields.push_back({column});
  return relation;
}

Result<QueryContext> QueryContext::Deeper(Span span, int levels) const {
  if (depth + levels > kMaxDepth) {
    return script().Invalid(span, "this is nested too deep, counting the views and WITH queries around it");
  }
  ARROW_RETURN_NOT_OK(Spend(1, span));
  return QueryContext{bind, allowance, outer, with, depth + levels};
}

Status QueryContext::Spend(int64_t terms, Span span) const {
  allowance.terms -= terms;
  if (allowance.terms >= 0 && allowance.sources >= 0 && allowance.subqueries >= 0) return Status::OK();
  return script().Invalid(span, "the statement is too large, counting each use of a view, a WITH query or an alias");
}

}  // namespace aglet::sql
