#include "exec/unstable.h"

#include <algorithm>

#include "connectors/registry.h"
#include "sql/type_rules.h"

namespace aglet::exec {
namespace {

using sql::PlanNode;

bool IsUnstable(const sql::Expression& expression, const std::vector<int>& unstable) {
  if (expression.kind == sql::Expression::Kind::kColumn) return std::ranges::count(unstable, expression.column) > 0;
  return !sql::IsDeterministic(expression) ||
         std::ranges::any_of(expression.operands, [&](const auto& operand) { return IsUnstable(operand, unstable); });
}

}  // namespace

void AddUnstable(const PlanNode& node, const std::vector<int>& of_input, std::vector<int>& columns) {
  const auto* project = node.As<sql::Project>();
  for (int column = 0; column < std::ssize(node.columns); ++column) {
    const bool unstable =
        project ? IsUnstable(project->expressions[column], of_input) : std::ranges::count(of_input, column) > 0;
    if (unstable && std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
}

std::vector<int> ChangeMetadata(const PlanNode& node) {
  const sql::Scan& scan = *node.As<sql::Scan>();
  const bool of_messages = ReadsMessages(scan.table);
  std::vector<int> columns;
  for (int i = 0; i < std::ssize(scan.columns); ++i) {
    if (scan.columns[i] < std::ssize(scan.table.columns)) continue;
    if (of_messages || sql::IsTimestamp(node.columns[i].type)) columns.push_back(i);
  }
  return columns;
}

bool MayBeUnstable(const PlanNode& node) {
  if (node.As<sql::Scan>()) return !ChangeMetadata(node).empty();
  if (const auto* join = node.As<sql::Join>()) return join->lookup && MayBeUnstable(node.inputs[0]);
  if (node.As<sql::Aggregate>() || node.As<sql::TopRows>()) return false;
  std::vector<int> own;
  AddUnstable(node, {}, own);
  return !own.empty() || std::ranges::any_of(node.inputs, MayBeUnstable);
}

// OVER takes no retractions, and a version is deleted at the time given.
bool WantsStableRows(const PlanNode& node, size_t input) {
  if (const auto* join = node.As<sql::Join>()) return !join->versioned || input == 0;
  return !node.As<sql::Over>();
}

std::optional<sql::WindowEnd> WindowOf(const PlanNode& node) {
  if (const auto* aggregate = node.As<sql::Aggregate>()) return aggregate->window;
  const auto* top = node.As<sql::TopRows>();
  return top != nullptr ? top->window : std::nullopt;
}

}  // namespace aglet::exec
