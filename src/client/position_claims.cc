#include "client/position_claims.h"

#include <absl/strings/str_join.h>

#include <vector>

#include "sql/plan_identity.h"

namespace aglet {

PositionClaims::Insert PositionClaims::Describe(const sql::Plan& insert) {
  const TableDefinition& table = insert.target->table;
  const std::string path = table.options.GetString("path", table.inherited.GetString("path", ""));
  if (path.empty()) return {};
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const Column& column : table.columns) columns.push_back(column.name);
  return {path, absl::StrJoin(columns, "\n"), sql::DescribeRows(insert.query, columns)};
}

Status PositionClaims::Add(const Insert& insert, const std::string& position_name) {
  if (insert.table.empty()) return Status::OK();
  const std::lock_guard lock(mutex_);
  if (selections_[{insert.table, position_name}].try_emplace(insert.columns, insert.selection).first->second ==
      insert.selection)
    return Status::OK();
  return Status::Invalid(
      "an earlier INSERT fills this table from the same source with the same WHERE and key, so the two "
      "would share one stored position; give them different keys, or make them one");
}

bool PositionClaims::Has(const Insert& insert, const std::string& position_name) {
  const std::lock_guard lock(mutex_);
  return selections_.contains({insert.table, position_name});
}

}  // namespace aglet
