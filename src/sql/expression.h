// A value computed from a row, with every name resolved, every type fixed and every conversion explicit.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sql/value.h"

namespace aglet::sql {

struct Function;
struct PlanNode;

struct Expression {
  enum class Kind {
    kColumn,
    kConstant,
    kCast,
    kAnd,  // two or more operands, like kOr
    kOr,
    kNot,
    kIsNull,
    kIsNotNull,
    // The operands of these have one Arrow type. If only one is a constant, it is the second.
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kIn,  // the operands after the first are constants that are not null
    kCall,
    // These are only in bounded queries, and no Evaluator computes them.
    kOuterColumn,  // a column of the row for which an enclosing subquery is computed
    kSubquery,     // the one value of `query`; NULL if it has no row, and an error if it has several
    kExists,
    kInSubquery,  // whether the operands are a row of `query`, whose columns have their types. NULL as in SQL
  };

  Kind kind = Kind::kConstant;
  SqlType type;
  std::vector<Expression> operands;
  int column = 0;                         // of kColumn: an index into the columns of the node's input
  Value value;                            // of kConstant
  const Function* function = nullptr;     // of kCall
  int depth = 0;                          // of kOuterColumn: 0 for the innermost subquery around it
  std::shared_ptr<const PlanNode> query;  // of the last three kinds
};

// Whether they are the same computation. Subqueries are the same only if they share their plan.
bool SameExpression(const Expression& left, const Expression& right);

// False if a part of it reads the clock or is random, so that computing it again may give another value.
bool IsDeterministic(const Expression& expression);

// Of a kCall: the function or operator, as MakeCall takes it.
std::string_view CalledName(const Expression& call);

// Whether it is the call PROCTIME().
bool IsProcessingTime(const Expression& expression);

}  // namespace aglet::sql
