// What the parts of the query binder hand to each other.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/binder.h"
#include "sql/plan_builder.h"

namespace aglet::sql {

// Marks a column whose values go forward with the stream, so that a window over it can be known to be complete.
struct TimeAttribute {
  enum class Role { kRowTime, kWindowStart, kWindowEnd, kWindowTime };

  Role role = Role::kRowTime;
  TimeKind kind = TimeKind::kEvent;
  bool instants = false;  // as in WindowEnd

  bool operator==(const TimeAttribute&) const = default;
  bool IsInstantOfRow() const { return role == Role::kRowTime || role == Role::kWindowTime; }
};

// A column as a query sees it.
struct Field {
  Column column;
  std::optional<TimeAttribute> time;
  std::vector<std::string> qualifier;  // its table's alias, or else catalog, database and table
  bool merged = false;                 // USING put another in its place, so only a qualified name means this one
  Span span;                           // the select item that gave it
};

// Rows, with a field for each column of the plan.
struct Relation {
  PlanNode plan;
  std::vector<Field> fields;
};

// The time attribute of the field that `value` is, if it is one.
std::optional<TimeAttribute> TimeOf(const Expression& value, std::span<const Field> fields);
// Whether a step with these keys works on one time window at a time. The keys may lie past the fields.
std::optional<WindowEnd> WindowAmong(std::span<const int> keys, std::span<const Field> fields);
// What grouping leaves of its keys' time attributes: those of its window, if it has one.
void KeepTimesOfWindow(bool windowed, std::span<Field> keys);
// With a field for each column as the plan has it.
Relation RelationOf(PlanNode plan);

// WITH and views are bound again at each use, so a short text can stand for a huge query. This is what one statement
// may still grow by.
struct Allowance {
  int64_t terms = 0;  // columns, and parts of expressions
  int sources = 2'000;
  int subqueries = 100;
};

class RowNames;
struct WithScope;

// Where in a statement a query stands.
struct QueryContext {
  const BindContext& bind;
  Allowance& allowance;
  RowNames* outer = nullptr;  // of the expression that it is a subquery in
  const WithScope* with = nullptr;
  int depth = 0;

  const Script& script() const { return bind.script; }
  // One level further in, or a refusal if the statement has grown too large or deep.
  Result<QueryContext> Deeper(Span span, int levels = 1) const;
  Status Spend(int64_t terms, Span span) const;
};

// The items of one WITH that a query can name.
struct WithScope {
  std::span<const ast::NamedQuery> items;
  const WithScope* parent = nullptr;
  RowNames* outer = nullptr;
};

}  // namespace aglet::sql
