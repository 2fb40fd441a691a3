// A pipeline, as Flink CDC's YAML format defines one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "base/result.h"
#include "connectors/mysql/settings.h"
#include "pipeline/table_pattern.h"
#include "pipeline/transform.h"

namespace aglet::pipeline {

// What schema.change.behavior and the lists of included and excluded changes come to.
struct SchemaRules {
  // When MySQL removes rows wholesale: by TRUNCATE, by dropping a partition, or by putting another table in its place.
  enum class Removal { kHalt, kFollow, kKeepRows };

  bool forbids_changes = false;
  bool adds_columns = true;
  bool changes_types = true;
  bool drops_columns = false;
  Removal removal = Removal::kHalt;
};

struct Route {
  TablePattern source;
  TableName sink;  // with $1 or the symbol in it; without a database, it is the source's
  std::string replace_symbol;
};

struct TransformRule {
  TablePattern source;
  Transform transform;
};

// Options keep their ${env:...} references.
struct Definition {
  Options source;  // of the mysql-cdc connector, but for the table's name
  mysql::Endpoint endpoint;
  mysql::Startup startup = mysql::Startup::kInitial;
  std::optional<TablePattern> tables;
  std::optional<TablePattern> excluded_tables;
  bool booleans = true;               // TINYINT(1) is one
  std::vector<std::string> metadata;  // the source's metadata that a transform may use

  std::string warehouse;
  Options sink;  // of the Hudi connector

  std::vector<Route> routes;
  bool first_route_only = false;
  std::vector<TransformRule> transforms;
  SchemaRules rules;
  Options settings;  // SET keys
};

// Errors start with "FILE:LINE", and show no value that may be secret.
Result<Definition> ParseDefinition(std::string_view yaml, const std::string& file);

// A table in the warehouse, and what feeds it.
struct Target {
  struct Input {
    TableName id;
    const Transform* transform = nullptr;

    bool operator==(const Input&) const = default;
  };

  TableName id;
  std::vector<Input> inputs;  // in order
  std::string problem;        // with its name
};

// Where the definition sends these tables of the server. The result points into it.
std::map<TableName, Target> RouteTables(const Definition& definition, const std::vector<TableName>& tables);

}  // namespace aglet::pipeline
