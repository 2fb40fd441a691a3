// Ways through a plan's expressions, subqueries included.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sql/plan.h"

namespace aglet::sql {

// A column that an expression reads.
struct Reference {
  // 0 for the row that the expression is computed on, 1 for that of the subquery around it, and so on.
  int distance = 0;
  int column = 0;
};

// Those of the node's own step.
std::span<Expression> ExpressionsOf(PlanNode& node);
std::span<const Expression> ExpressionsOf(const PlanNode& node);

void VisitReferences(const Expression& expression, const std::function<void(Reference)>& visit);
void MoveReferences(Expression& expression, const std::function<Reference(Reference)>& move);
// For the columns of its own row only.
void VisitColumns(const Expression& expression, const std::function<void(int)>& visit);
void MoveColumns(Expression& expression, const std::function<int(int)>& move);
bool ReadsOnly(const Expression& expression, const std::function<bool(int)>& allowed);

// The greatest distance of any reference: 0 unless it is correlated.
int Reach(const Expression& expression);
int Reach(const PlanNode& plan);

// How many parts and columns it has. A subquery counts each time that it occurs.
int64_t Size(const Expression& expression);
int64_t Size(const PlanNode& plan);

bool HasSubquery(const Expression& expression);
// The operands of a chain of ANDs, however it was parenthesised.
std::vector<Expression> Conjuncts(Expression condition);

}  // namespace aglet::sql
