#include "exec/row_identity.h"

#include <algorithm>
#include <utility>

#include "sql/plan_analysis.h"
#include "sql/plan_builder.h"
#include "sql/plan_walk.h"

namespace aglet::exec {
namespace {

using sql::PlanNode;

// Whether it keeps no row of its first input, and gives that one's columns followed by any of its own.
bool ExtendsRows(const PlanNode& node) {
  const auto* join = node.As<sql::Join>();
  return (join != nullptr && join->lookup) || node.As<sql::Filter>() || node.As<sql::Watermark>() ||
         node.As<sql::Unnest>() || node.As<sql::AssignWindows>();
}

// Where a projection gives a column of its input.
int Carry(PlanNode& node, int column) {
  std::vector<sql::Expression>& values = std::get<sql::Project>(node.step).expressions;
  const auto found = std::ranges::find_if(values, [&](const sql::Expression& value) {
    return value.kind == sql::Expression::Kind::kColumn && value.column == column;
  });
  if (found != values.end()) return static_cast<int>(found - values.begin());
  values.push_back(sql::ColumnOf(node.inputs[0], column));
  node.columns.push_back(node.inputs[0].columns[column]);
  return static_cast<int>(values.size()) - 1;
}

// The step's first input has gained columns after its `width`. They come out after the step's own.
void PassThrough(PlanNode& node, int width) {
  const std::span<const Column> gained = std::span(node.inputs[0].columns).subspan(width);
  const int count = static_cast<int>(gained.size());
  node.columns.insert(node.columns.begin() + width, gained.begin(), gained.end());
  std::vector<int> order = sql::FirstIndices(node.columns.size());
  std::ranges::rotate(order.begin() + width, order.begin() + width + count, order.end());
  if (!std::ranges::is_sorted(order)) node = sql::PickColumns(std::move(node), order);
}

// Each input's identity gets columns of its own, which are NULL in the rows of the others.
Result<std::vector<int>> AddIdentityOfUnion(PlanNode& node, Scans& scans) {
  std::vector<std::vector<sql::Expression>> values(node.inputs.size());
  std::ranges::transform(node.inputs, values.begin(), sql::ColumnsOf);
  std::vector<int> identity;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<int> own, AddRowIdentity(node.inputs[i], scans));
    for (const int column : own) {
      identity.push_back(static_cast<int>(node.columns.size()));
      SqlType& type = node.columns.emplace_back(node.inputs[i].columns[column]).type;
      type.nullable = true;
      for (size_t other = 0; other < values.size(); ++other) {
        values[other].push_back(other == i ? sql::ColumnOf(node.inputs[i], column)
                                           : sql::Expression{.kind = sql::Expression::Kind::kConstant, .type = type});
      }
    }
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    PlanNode padded = sql::ProjectRows(node.inputs[i], std::move(values[i]));
    scans.Alias(node.inputs[i], padded.inputs[0]);
    node.inputs[i] = std::move(padded);
  }
  return identity;
}

}  // namespace

Result<std::vector<int>> AddRowIdentityToInput(PlanNode& node, Scans& scans) {
  const int width = static_cast<int>(node.inputs[0].columns.size());
  ARROW_ASSIGN_OR_RAISE(std::vector<int> identity, AddRowIdentity(node.inputs[0], scans));
  const int gained = static_cast<int>(node.inputs[0].columns.size()) - width;
  for (sql::Expression& expression : sql::ExpressionsOf(node))
    sql::MoveColumns(expression, [&](int column) { return column < width ? column : column + gained; });
  return identity;
}

Result<std::vector<int>> AddRowIdentity(PlanNode& node, Scans& scans) {
  if (node.As<sql::Scan>()) return scans.AddIdentity(node);
  if (const auto* aggregate = node.As<sql::Aggregate>()) return sql::FirstIndices(aggregate->keys.size());
  if (sql::IsUnionAll(node)) return AddIdentityOfUnion(node, scans);
  if (!node.As<sql::Project>() && !ExtendsRows(node)) return sql::FirstIndices(node.columns.size());
  const int width = static_cast<int>(node.inputs[0].columns.size());
  ARROW_ASSIGN_OR_RAISE(std::vector<int> identity, AddRowIdentityToInput(node, scans));
  if (node.As<sql::Project>()) {
    for (int& column : identity) column = Carry(node, column);
    return identity;
  }
  for (int& column : identity) column += column < width ? 0 : static_cast<int>(node.columns.size()) - width;
  PassThrough(node, width);
  return identity;
}

}  // namespace aglet::exec
