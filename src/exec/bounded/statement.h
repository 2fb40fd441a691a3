// A plan as a statement in DuckDB's SQL. All names in it are generated, and it holds none of the user's text.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "sql/plan.h"

namespace aglet::exec::bounded {

struct Statement {
  // A table function without arguments. Its first column numbers the rows from 0, and the node's columns follow.
  struct Input {
    std::string name;
    const sql::PlanNode* node = nullptr;  // one that OpenInput takes
    bool in_order = false;                // the answer depends on those numbers, so they must not depend on chance
    int64_t most_rows = INT64_MAX;        // no more need be read
  };

  // A scalar function, for our evaluator to compute. The columns of its expression are its parameters.
  struct Function {
    std::string name;
    std::vector<Column> parameters;
    sql::Expression expression;
  };

  std::string sql;                            // gives the plan's columns, or if it has none, one to ignore
  std::vector<const sql::PlanNode*> outside;  // nodes that are inputs, whatever their steps
  std::vector<Input> inputs;
  std::vector<Function> functions;
  bool sorted = false;
};

// How to group where a call keeps text or a nested value, which DuckDB's hash tables cannot spill.
enum class Grouping { kByHash, kBySort };

// Only `sql` depends on the grouping.
Result<Statement> RenderStatement(const sql::PlanNode& query, Grouping grouping,
                                  std::vector<const sql::PlanNode*> outside);

}  // namespace aglet::exec::bounded
