// One MySQL table and its transform, as SQL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/table_definition.h"
#include "connectors/mysql/schema/layout.h"
#include "pipeline/definition.h"

namespace aglet::pipeline {

struct Branch {
  // `stored` are the columns that the target is to keep; none if they are derived afresh.
  static Result<Branch> Make(const Definition& definition, const Target::Input& input, const mysql::Shape& shape,
                             const std::vector<Column>& stored);

  // The query that gives these columns, with NULL for those that it lacks.
  std::string Select(const std::vector<Column>& columns) const;

  const Transform* transform = nullptr;
  TableDefinition source;
  std::vector<Transform::Item> items;  // with * spelled out
  std::vector<Column> outputs;         // one for each
  std::vector<std::string> key;        // among them
};

// In any letter case, as MySQL, Spark and Hive have it. Null if there is none.
const Column* FindAnyCase(const std::vector<Column>& columns, std::string_view name);

// With its secrets masked, and a semicolon.
std::string CreateText(const TableDefinition& table);

}  // namespace aglet::pipeline
