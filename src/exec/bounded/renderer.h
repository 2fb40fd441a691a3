// Private to the files that render a Statement: steps, expressions, and the calls of Aggregate and Over.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exec/bounded/relation.h"
#include "exec/bounded/statement.h"

namespace aglet::exec::bounded {

// How much a step cares for the order in which its rows arrive.
enum class Arrival {
  kIgnored,
  kBreaksTies,  // any answer would be right, so inputs are still read in parallel
  kDecides,
};

// Whether our evaluator can compute it alone.
bool IsLocal(const sql::Expression& expression);

class Renderer {
 public:
  Renderer(Grouping grouping, std::vector<const sql::PlanNode*> outside) : grouping_(grouping) {
    statement_.outside = std::move(outside);
  }

  Result<Statement> Render(const sql::PlanNode& query) &&;

 private:
  // A condition in two parts, either of which may be empty.
  struct Condition {
    std::string visible;  // DuckDB may plan joins by it, and move it
    std::string opaque;   // may fail on rows that another test was to remove
  };

  // statement.cc
  Result<Relation> Render(const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderInput(const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::Filter& filter, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::Project& project, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::Unnest& unnest, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderTemporalJoin(const sql::Join& join, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::Join& join, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::SetOperation& operation, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::Sort& sort, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::Limit& limit, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::TopRows& top, const sql::PlanNode& node, Arrival arrival);

  // render_calls.cc
  Result<Relation> RenderStep(const sql::Aggregate& aggregate, const sql::PlanNode& node, Arrival arrival);
  Result<Relation> RenderStep(const sql::Over& over, const sql::PlanNode& node, Arrival arrival);

  // render_expressions.cc. `row` names the columns that the expression reads.
  Result<std::string> RenderValue(const sql::Expression& expression, const Names& row);
  Result<std::string> RenderOperator(const sql::Expression& expression, const Names& row);
  Result<std::string> RenderSubquery(const sql::Expression& expression, const Names& row, bool null_is_false);
  Result<std::string> RenderBridged(sql::Expression expression, const Names& row);
  // The first `left_columns` of the row come from one side of a join.
  Result<Condition> RenderCondition(const sql::Expression& condition, const Names& row, size_t left_columns);

  std::string NewName(std::string_view prefix = "c");
  // Makes a SELECT an item of a FROM clause.
  std::string Nest(std::string_view select);
  // Adds columns to the relation's FROM item, and returns their names.
  Names Extend(Relation& relation, const Names& values);
  void Restrict(Relation& relation, std::string_view clauses);

  const Grouping grouping_;
  Statement statement_;
  std::vector<const Names*> outer_rows_;  // of the subqueries being rendered, the innermost last
  int names_ = 0;
};

}  // namespace aglet::exec::bounded
