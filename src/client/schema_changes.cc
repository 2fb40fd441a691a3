#include "client/schema_changes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "connectors/hudi/declared_fields.h"
#include "connectors/hudi/stored_table.h"
#include "connectors/mysql/schema/policy.h"
#include "connectors/registry.h"
#include "sql/plan_walk.h"

namespace aglet {
namespace {

bool IsCopy(const sql::Expression& expression) {
  return expression.kind == sql::Expression::Kind::kColumn ||
         (expression.kind == sql::Expression::Kind::kCast && IsCopy(expression.operands[0]));
}

// Once MySQL has dropped a column, a row is taken back with NULL in place of the value that it was given with. That is
// harmless only where nothing but the column itself depends on it. `copies` are those among the node's own columns.
void AttachPolicies(sql::PlanNode& node, const std::set<int>& copies, bool restarts) {
  if (auto* scan = std::get_if<sql::Scan>(&node.step)) {
    mysql::SchemaPolicy policy{.restarts = restarts};
    for (const int column : copies) policy.copied.push_back(node.columns[column].name);
    if (scan->table.options.Find("connector") == "mysql-cdc") policy.AttachTo(scan->table);
    return;
  }
  const auto* project = node.As<sql::Project>();
  const auto* filter = node.As<sql::Filter>();
  std::set<int> of_input = filter != nullptr ? copies : std::set<int>();
  const auto depends_on = [&](const sql::Expression& expression) {
    sql::VisitColumns(expression, [&](int column) { of_input.erase(column); });
  };
  if (filter != nullptr) depends_on(filter->condition);
  if (project != nullptr) {
    for (int i = 0; i < std::ssize(node.inputs[0].columns); ++i) of_input.insert(i);
    for (int i = 0; i < std::ssize(node.columns); ++i) {
      if (!copies.contains(i) || !IsCopy(project->expressions[i])) depends_on(project->expressions[i]);
    }
  }
  for (sql::PlanNode& input : node.inputs) AttachPolicies(input, of_input, restarts);
}

// Those by which the sink finds a row.
std::vector<std::string> LocatingColumns(const TableDefinition& table) {
  std::vector<std::string> names = hudi::NamedPartitionFields(table, table.options);
  std::ranges::copy(SinkKey(table), std::back_inserter(names));
  return names;
}

bool HasPositions(const TableDefinition& table) {
  if (table.options.GetString("connector", "hudi") != "hudi") return false;
  const Result<TableDefinition> prepared = PrepareTable(table);
  return prepared.ok() && !hudi::ReadStoredTable(*prepared).ValueOr(hudi::StoredTable()).positions.empty();
}

}  // namespace

void AllowSchemaChanges(exec::JobSpec& spec) {
  const auto& target = spec.plan.target;
  const std::vector<Column>& columns = target ? target->table.columns : spec.plan.query.columns;
  const std::vector<std::string> locating = target ? LocatingColumns(target->table) : std::vector<std::string>();
  std::set<int> copies;
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].type.nullable && std::ranges::count(locating, columns[i].name) == 0) copies.insert(i);
  }
  const bool restarts = target && target->table.options.GetString("connector", "hudi") == "hudi";
  AttachPolicies(spec.plan.query, copies, restarts);
  if (!restarts) return;
  // A misspelt column is refused before the sink is made. Only a job that has run may know better.
  spec.open_source = [open = std::move(spec.open_source), sink = target->table](ScanRequest request) {
    Result<std::unique_ptr<Source>> source = open(request);
    if (mysql::StopReason(source.status()) != mysql::SchemaStop::kMissingColumn || !HasPositions(sink)) return source;
    mysql::SchemaPolicy{.may_resume = true}.AttachTo(request.table);
    return open(request);
  };
}

}  // namespace aglet
