// Statements as they were written, before any name is looked up.
#pragma once

#include <map>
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

struct Reset {
  std::optional<std::string> key;  // none: all
};

struct CreateCatalog {
  Name name;
  bool if_not_exists = false;
  Options options;
};

// Here and below, a database is named [catalog.]database, and a catalog by one part.
struct CreateDatabase {
  TableName name;
  bool if_not_exists = false;
  std::string comment;
  Options options;
};

struct ColumnDefinition {
  Name name;
  SqlType type;                             // unless it is computed
  std::optional<Span> expression;           // name AS expression
  std::optional<std::string> metadata_key;  // METADATA [FROM 'key']
  bool is_virtual = false;
  std::optional<std::string> comment;
};

struct Watermark {
  Name column;
  Span expression;
};

// What stands between the parentheses of CREATE TABLE.
struct TableElements {
  std::vector<ColumnDefinition> columns;
  std::vector<Name> primary_key;
  std::optional<Watermark> watermark;
};

struct Like {
  enum class Feature { kAll, kConstraints, kGenerated, kMetadata, kOptions, kPartitions, kWatermarks };
  enum class Strategy { kIncluding, kExcluding, kOverwriting };

  TableName source;
  std::map<Feature, Strategy> strategies;
};

struct CreateTable {
  TableName name;
  bool temporary = false;
  bool if_not_exists = false;
  TableElements elements;
  std::string comment;
  std::vector<Name> partition_keys;
  Options options;
  std::optional<Like> like;
  std::optional<Query> query;  // AS
};

struct CreateView {
  enum class Mode { kCreate, kIfNotExists, kOrReplace, kAlter };

  TableName name;
  bool temporary = false;
  Mode mode = Mode::kCreate;
  std::vector<Name> columns;
  std::string comment;
  Query query;
  Span text;  // of the query
};

enum class ObjectKind { kCatalog, kDatabase, kTable, kView };

struct Drop {
  ObjectKind kind = ObjectKind::kTable;
  TableName name;
  bool temporary = false;
  bool if_exists = false;
  bool cascade = false;
};

struct Use {
  ObjectKind kind = ObjectKind::kDatabase;
  TableName name;
};

// Of a table or, if it only renames, of a view.
struct Alter {
  ObjectKind kind = ObjectKind::kTable;
  TableName name;
  bool if_exists = false;
  std::optional<TableName> new_name;
  TableElements added;
  Options set;
  std::vector<std::string> reset;
};

struct PartitionText {
  Name column;
  std::string value;
};

struct Show {
  enum class Kind {
    kCatalogs,
    kCurrentCatalog,
    kDatabases,
    kCurrentDatabase,
    kTables,
    kViews,
    kColumns,  // also DESCRIBE
    kPartitions,
    kCreateTable,
    kCreateView,
    kFunctions,
    kUserFunctions,
    kModules,
    kFullModules,
    kJars,
    kJobs,
    kSettings,  // SET;
  };

  // [NOT] LIKE or ILIKE 'pattern'
  struct Pattern {
    std::string text;
    bool negated = false;
    bool ignores_case = false;
  };

  Kind kind = Kind::kTables;
  std::optional<TableName> subject;  // the catalog, database or table
  std::optional<Pattern> pattern;
  std::vector<PartitionText> partition;
};

struct StatementSet {
  struct Member {
    Insert insert;
    Span span;
  };

  std::vector<Member> members;
};

struct Assignment {
  Name column;
  Expression value;
};

// UPDATE, or without assignments DELETE.
struct Modify {
  TableName table;
  Options hints;
  std::optional<Name> alias;
  std::vector<Assignment> assignments;
  std::optional<Expression> where;
};

struct Truncate {
  TableName table;
};

struct Explain {
  std::variant<Query, Insert, StatementSet, Modify> subject;
};

// ADD JAR and its like, which set up a JVM.
struct WithoutEffect {
  std::string reason;
};

struct StopJob {
  std::string id;
};

struct Help {};
struct Quit {};

struct Statement {
  using Body = std::variant<Set, Reset, CreateCatalog, CreateDatabase, CreateTable, CreateView, Drop, Use, Alter, Show,
                            Query, Insert, StatementSet, Modify, Truncate, Explain, WithoutEffect, StopJob, Help, Quit>;

  Body body;
  Span span;
};

}  // namespace aglet::sql::ast
