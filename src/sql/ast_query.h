// Queries and INSERT as they were written.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/options.h"
#include "sql/ast_expression.h"

namespace aglet::sql::ast {

// [[catalog.]database.]table
struct TableName {
  std::vector<std::string> parts;
  Span span;
};

struct TableReference {
  TableName name;
  Options hints;
};

struct SortItem {
  Expression expression;
  bool descending = false;
  std::optional<bool> nulls_first;
};

// What follows OVER, or AS in a WINDOW clause.
struct Window {
  struct Bound {
    enum class Kind { kPreceding, kCurrentRow, kFollowing };

    Kind kind = Kind::kCurrentRow;
    std::optional<Expression> distance;  // none is UNBOUNDED
  };

  struct Frame {
    bool by_rows = false;
    Bound start;
    Bound end;
  };

  std::optional<Name> base;  // a window of the WINDOW clause that this one adds to
  std::vector<Expression> partition;
  std::vector<SortItem> order;
  std::optional<Frame> frame;
  Span span;
};

struct Source;

struct Join {
  enum class Kind { kInner, kLeft, kRight, kFull };

  Kind kind = Kind::kInner;
  std::vector<Source> sides;  // two
  bool natural = false;
  std::vector<Name> common;  // of USING
  std::optional<Expression> condition;
};

struct Subquery {
  std::shared_ptr<const Query> query;
  bool lateral = false;
};

struct Unnest {
  Expression collection;
};

// TABLE(TUMBLE(TABLE t, DESCRIPTOR(time), ...)) and its like.
struct WindowTable {
  struct Argument {
    std::string name;  // in capitals; empty if it is given by position
    Expression value;
  };

  std::string function;      // in capitals
  std::vector<Source> data;  // one
  std::vector<Name> partition;
  Name time;
  std::vector<Argument> arguments;
};

// An item of FROM.
struct Source {
  std::variant<TableReference, Subquery, Join, Unnest, WindowTable> body;
  std::optional<Name> alias;
  std::vector<Name> column_aliases;
  std::optional<Expression> as_of;  // FOR SYSTEM_TIME AS OF
  Span span;
};

struct SelectItem {
  Expression expression;
  std::optional<Name> alias;
};

struct GroupBy {
  std::vector<Expression> keys;
  // The grouping sets, as indices into `keys`. A plain GROUP BY has one.
  std::vector<std::vector<int>> sets;
};

struct NamedWindow {
  Name name;
  Window window;
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  std::optional<Source> from;
  std::optional<Expression> where;
  std::optional<GroupBy> group_by;
  std::optional<Expression> having;
  std::vector<NamedWindow> windows;
  std::optional<Expression> qualify;
};

struct Values {
  std::vector<Expression> rows;  // each the operator "ROW"
};

struct SetOperation {
  enum class Kind { kUnion, kIntersect, kExcept };

  Kind kind = Kind::kUnion;
  bool all = false;
  std::vector<Query> operands;  // two or more
};

// An item of WITH.
struct NamedQuery {
  Name name;
  std::vector<Name> columns;
  std::shared_ptr<const Query> query;
};

struct Query {
  std::variant<Select, Values, SetOperation, Subquery> body;
  std::vector<NamedQuery> with;
  std::vector<SortItem> order;
  std::optional<int64_t> limit;
  int64_t offset = 0;
  int depth = 0;  // how deeply it is nested in its statement's text
  Span span;
};

struct PartitionValue {
  Name column;
  Expression value;
};

struct Insert {
  TableReference target;
  bool overwrite = false;
  std::vector<PartitionValue> partition;
  std::vector<Name> columns;
  Query query;
};

}  // namespace aglet::sql::ast
