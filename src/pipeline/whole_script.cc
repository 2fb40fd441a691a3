#include "pipeline/whole_script.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "pipeline/branch.h"
#include "pipeline/table_runner.h"
#include "sql/secrets.h"
#include "sql/sql_text.h"

namespace aglet::pipeline {
namespace {

Result<TablePlan> Plan(const Definition& definition, const Target& target) {
  if (!target.problem.empty()) return Status::Invalid(target.problem);
  ARROW_ASSIGN_OR_RAISE(const DescribedTarget now, DescribeTarget(definition, target));
  if (now.shapes.empty()) return Status::Invalid("it has just been dropped");
  ARROW_ASSIGN_OR_RAISE(const hudi::StoredTable stored, ReadTarget(definition, target));
  Result<TablePlan> plan = PlanTable(definition, now.target, now.shapes, stored, {});
  // What is stored may call for --reload, after which this is the plan.
  return plan.ok() ? std::move(plan) : PlanTable(definition, now.target, now.shapes, {}, {});
}

}  // namespace

Result<std::string> WholeScript(const Definition& definition, const std::map<TableName, Target>& targets) {
  std::string script;
  for (const auto& [key, value] : definition.settings.entries()) {
    script += fmt::format("SET {} = {};\n", sql::QuoteString(key), sql::QuoteString(sql::MaskOption(key, value)));
  }
  std::set<std::string> declared;
  for (const auto& [id, target] : targets) {
    ARROW_ASSIGN_OR_RAISE(const TablePlan plan, Annotate(Plan(definition, target), id.Name()));
    script += "\n";
    for (const TablePlan::Input& input : plan.inputs) {
      const bool is_routed_again = !declared.insert(input.table.name).second;
      if (is_routed_again) script += fmt::format("DROP TEMPORARY TABLE {};\n", sql::QuoteName(input.table.name));
      script += CreateText(input.table);
    }
    script += CreateText(plan.sink) + plan.insert;
  }
  return script;
}

}  // namespace aglet::pipeline
