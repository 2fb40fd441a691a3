// What a statement does, with every name resolved, every type fixed and every conversion explicit.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/change_batch.h"
#include "base/column_filter.h"
#include "base/table_definition.h"
#include "sql/value.h"

namespace aglet::sql {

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
  };

  Kind kind = Kind::kConstant;
  SqlType type;
  std::vector<Expression> operands;
  int column = 0;  // of kColumn: an index into the columns of the node's input
  Value value;     // of kConstant
};

struct Scan {
  TableDefinition table;  // with its hints applied
  std::vector<int> columns;
  std::vector<ColumnFilter> filters;
};

struct Values {
  RecordBatchPtr rows;
};

struct Filter {
  Expression condition;
};

struct Project {
  std::vector<Expression> expressions;
};

struct AggregateCall {
  enum class Function { kCount, kMin, kMax };

  Function function = Function::kCount;
  std::optional<Expression> argument;  // none in COUNT(*)
  SqlType type;
};

// One row, over all of the input.
struct Aggregate {
  std::vector<AggregateCall> calls;
};

struct Limit {
  int64_t rows = 0;
};

struct PlanNode {
  std::variant<Scan, Values, Filter, Project, Aggregate, Limit> step;
  std::vector<Column> columns;
  std::vector<PlanNode> inputs;

  template <typename Step>
  const Step* As() const {
    return std::get_if<Step>(&step);
  }

  // The nearest step of this type, going down through first inputs.
  template <typename Step>
  const Step* Find() const {
    return As<Step>() != nullptr || inputs.empty() ? As<Step>() : inputs[0].Find<Step>();
  }
};

struct InsertTarget {
  TableDefinition table;  // with its hints applied
  bool overwrite = false;
  RecordBatchPtr static_partition;
};

// A SELECT, or an INSERT whose query gives exactly the target's columns.
struct Plan {
  PlanNode query;
  std::optional<InsertTarget> target;
};

}  // namespace aglet::sql
