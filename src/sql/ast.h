// Statements as they were written, before any name is looked up.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast_query.h"

namespace aglet::sql::ast {

struct Set {
  std::string key;
  std::string value;
};

struct ShowSettings {};

struct Reset {
  std::optional<std::string> key;  // none: all
};

struct ColumnDefinition {
  Name name;
  SqlType type;
};

struct CreateTable {
  TableName name;
  bool temporary = false;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;
  std::vector<Name> primary_key;
  std::vector<Name> partition_keys;
  Options options;
};

struct DropTable {
  TableName name;
  bool temporary = false;
  bool if_exists = false;
};

struct Statement {
  std::variant<Set, ShowSettings, Reset, CreateTable, DropTable, Insert, Query> body;
  Span span;
};

}  // namespace aglet::sql::ast
