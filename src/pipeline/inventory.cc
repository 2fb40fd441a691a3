#include "pipeline/inventory.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/schema/describe.h"
#include "connectors/mysql/schema/history.h"

namespace aglet::pipeline {
namespace {

bool IsToolTable(const TableName& name, const std::set<TableName>& tables) {
  if (!name.table.starts_with('_')) return false;
  for (auto it = tables.lower_bound({name.database}); it != tables.end() && it->database == name.database; ++it) {
    if (mysql::IsToolTableName(name.table, it->table)) return true;
  }
  return false;
}

}  // namespace

Result<std::map<TableName, Target>> Inventory::ListTargets() {
  std::unique_ptr<mysql::Connection> connection = std::move(connection_);  // not kept after an error
  if (!connection) {
    ARROW_ASSIGN_OR_RAISE(connection, mysql::Connection::Open(definition_.endpoint));
  }
  ARROW_ASSIGN_OR_RAISE(std::vector<TableName> tables, mysql::ListTables(*connection));
  connection_ = std::move(connection);
  seen_.insert(tables.begin(), tables.end());
  std::erase_if(tables, [&](const TableName& name) { return IsToolTable(name, seen_); });
  return RouteTables(definition_, tables);
}

std::string DescribedTarget::Fingerprint() const {
  std::string text;
  for (size_t i = 0; i < shapes.size(); ++i) text += target.inputs[i].id.Name() + ":" + shapes[i].Fingerprint();
  return text;
}

Result<DescribedTarget> DescribeTarget(const Definition& definition, const Target& target) {
  const mysql::Endpoint& endpoint = definition.endpoint;
  ARROW_ASSIGN_OR_RAISE(const auto connection, mysql::Connection::Open(endpoint));
  DescribedTarget described{{.id = target.id, .problem = target.problem}};
  for (const Target::Input& input : target.inputs) {
    const auto describe = [&] {
      return mysql::DescribeShape(endpoint, input.id.database, input.id.table, *connection);
    };
    Result<mysql::Shape> shape = describe();
    if (shape.status().IsInvalid()) {
      ARROW_ASSIGN_OR_RAISE(const std::vector<TableName> tables, mysql::ListTables(*connection));
      if (std::ranges::count(tables, input.id) == 0) continue;
      shape = describe();
    }
    ARROW_ASSIGN_OR_RAISE(described.shapes.emplace_back(), std::move(shape));
    described.target.inputs.push_back(input);
  }
  return described;
}

}  // namespace aglet::pipeline
