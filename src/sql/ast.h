// Statements as they were written, before any name is looked up.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/options.h"
#include "base/types.h"
#include "sql/script.h"

namespace aglet::sql::ast {

struct Name {
  std::string text;
  Span span;
};

// [[catalog.]database.]table
struct TableName {
  std::vector<std::string> parts;
  Span span;
};

struct Expression {
  enum class Kind : uint8_t {
    kNull,
    // `text` is the literal's, unquoted. A number's includes its sign, and bytes are in hexadecimal.
    kBoolean,
    kNumber,
    kString,
    kBytes,
    kDate,
    kTime,
    kTimestamp,
    kName,      // `text` is the last part; the operands are the parts before it
    kStar,      // the operands are the parts before it
    kOperator,  // `text` is "AND", "=", "IS NULL", "IN", "ARRAY" and so on. x NOT IN (...) is NOT over IN
    kFunction,  // `text` is its name in capitals
    kCast,
  };

  Kind kind = Kind::kNull;
  Span span;
  std::string text;
  std::vector<Expression> operands;
  std::shared_ptr<const SqlType> type;  // of kCast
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

struct Statement {
  std::variant<Set, ShowSettings, Reset, CreateTable, DropTable, Insert, Query> body;
  Span span;
};

}  // namespace aglet::sql::ast
