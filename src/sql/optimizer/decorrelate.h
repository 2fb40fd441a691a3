// Subqueries as joins, which can also be kept up to date over endless sources.
#pragma once

#include <vector>

#include "sql/plan_builder.h"

namespace aglet::sql {

// Replaces IN, EXISTS and their negations where they are conjuncts of a filter, and subqueries that give at most one
// row by their form. The others stay.
void Decorrelate(PlanNode& plan, ExpressionMaker& make);

// Makes `right`, which reads the columns of a join's left side, stand alone, if it can. That adds columns to it, and
// conjuncts to the join's condition.
bool DetachLateral(PlanNode& right, int left_width, std::vector<Expression>& conjuncts);

}  // namespace aglet::sql
