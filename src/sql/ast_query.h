// Queries and INSERT as they were written.
#pragma once

#include <cstdint>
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
  std::optional<Name> alias;
};

struct SelectItem {
  Expression expression;
  std::optional<Name> alias;
};

struct Select {
  std::vector<SelectItem> items;
  std::optional<TableReference> from;
  std::optional<Expression> where;
};

struct Values {
  std::vector<Expression> rows;  // each the operator "ROW"
};

struct Query {
  std::variant<Select, Values> body;
  std::optional<int64_t> limit;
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
