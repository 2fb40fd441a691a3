#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "sql/optimizer/passes.h"
#include "sql/plan_walk.h"

namespace aglet::sql {
namespace {

// For each column of a node, whether it is needed, or whether it is still there.
using Flags = std::vector<bool>;

// Leaves at least the needed columns, in their order, and says which it left.
Flags Prune(PlanNode& node, Flags needed);

template <typename T>
void KeepFlagged(std::vector<T>& items, const Flags& flags, size_t first_flag = 0) {
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (flags[first_flag + i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

// Where each column is once the others are gone.
std::vector<int> Positions(const Flags& kept) {
  std::vector<int> positions;
  int next = 0;
  for (const bool stays : kept) positions.push_back(stays ? next++ : -1);
  return positions;
}

// Leaves exactly the needed columns, for a step that would store or copy the others.
Flags Narrow(PlanNode& node, const Flags& needed) {
  const Flags kept = Prune(node, needed);
  if (kept == needed) return needed;
  std::vector<int> picked = Positions(kept);
  KeepFlagged(picked, needed);
  node = PickColumns(std::move(node), picked);
  return needed;
}

// The places where a step with one input names a column of it, other than in expressions.
std::vector<int*> ColumnsNamedBy(PlanNode& node) {
  std::vector<int*> columns;
  const auto add = [&](std::vector<int>& keys, std::optional<WindowEnd>& window) {
    for (int& key : keys) columns.push_back(&key);
    if (window) columns.push_back(&window->column);
  };
  const auto add_order = [&](std::vector<SortKey>& keys) {
    for (SortKey& key : keys) {
      if (key.column != SortKey::kArrival) columns.push_back(&key.column);
    }
  };
  const auto add_optional = [&](std::optional<int>& column) {
    if (column) columns.push_back(&*column);
  };
  if (auto* unnest = std::get_if<Unnest>(&node.step)) columns.push_back(&unnest->column);
  if (auto* windows = std::get_if<AssignWindows>(&node.step)) columns.push_back(&windows->time);
  if (auto* sort = std::get_if<Sort>(&node.step)) add_order(sort->keys);
  if (auto* aggregate = std::get_if<Aggregate>(&node.step)) {
    add(aggregate->keys, aggregate->window);
    for (AggregateCall& call : aggregate->calls) add_optional(call.argument);
  }
  if (auto* top = std::get_if<TopRows>(&node.step)) {
    add(top->partition, top->window);
    add_order(top->order);
  }
  if (auto* over = std::get_if<Over>(&node.step)) {
    add(over->partition, over->window);
    add_order(over->order);
    for (Over::Call& call : over->calls) {
      add_optional(call.aggregate.argument);
      add_optional(call.fallback);
    }
  }
  return columns;
}

// Prunes the one input down to `needed` and what the step reads itself.
Flags PruneInput(PlanNode& node, Flags needed) {
  const std::vector<int*> named = ColumnsNamedBy(node);
  for (const int* column : named) needed[*column] = true;
  for (const Expression& it : ExpressionsOf(node)) VisitColumns(it, [&](int column) { needed[column] = true; });
  const bool passes_on = node.As<Project>() || node.As<Filter>() || node.As<Watermark>() || node.As<Limit>();
  Flags kept = passes_on ? Prune(node.inputs[0], std::move(needed)) : Narrow(node.inputs[0], needed);
  const std::vector<int> positions = Positions(kept);
  for (int* column : named) *column = positions[*column];
  for (Expression& it : ExpressionsOf(node)) MoveColumns(it, [&](int column) { return positions[column]; });
  return kept;
}

Flags PruneJoin(PlanNode& node, Flags needed) {
  Join& join = std::get<Join>(node.step);
  const int width = static_cast<int>(node.inputs[0].columns.size());
  needed.resize(width + node.inputs[1].columns.size());
  std::vector<std::pair<int*, int*>> named;
  named.reserve(join.keys.size() + 1);
  for (Join::Key& key : join.keys) named.emplace_back(&key.left, &key.right);
  if (join.times) named.emplace_back(&join.times->left, &join.times->right);
  for (const auto& [left, right] : named) needed[*left] = needed[width + *right] = true;
  if (join.condition) VisitColumns(*join.condition, [&](int column) { needed[column] = true; });
  Narrow(node.inputs[0], {needed.begin(), needed.begin() + width});
  Narrow(node.inputs[1], {needed.begin() + width, needed.end()});
  const std::vector<int> positions = Positions(needed);
  for (const auto& [left, right] : named) {
    *left = positions[*left];
    *right = positions[width + *right] - static_cast<int>(node.inputs[0].columns.size());
  }
  if (join.condition) MoveColumns(*join.condition, [&](int column) { return positions[column]; });
  needed.resize(node.columns.size());
  return needed;
}

// A step whose columns are its input's, and then its own.
Flags PruneExtension(PlanNode& node, Flags needed) {
  const size_t width = node.inputs[0].columns.size();
  if (auto* over = std::get_if<Over>(&node.step)) {
    KeepFlagged(over->calls, needed, width);
  } else if (auto* top = std::get_if<TopRows>(&node.step)) {
    top->numbered = top->numbered && needed.back();
  } else {
    std::fill(needed.begin() + width, needed.end(), true);
  }
  Flags kept = PruneInput(node, {needed.begin(), needed.begin() + width});
  kept.insert(kept.end(), needed.begin() + width, needed.end());
  return kept;
}

Flags PruneStep(PlanNode& node, Flags needed) {
  if (auto* scan = std::get_if<Scan>(&node.step)) {
    KeepFlagged(scan->columns, needed);
  } else if (auto* values = std::get_if<Values>(&node.step)) {
    std::vector<int> picked = FirstIndices(needed.size());
    KeepFlagged(picked, needed);
    values->rows = values->rows->SelectColumns(picked).ValueOrDie();
  } else if (auto* project = std::get_if<Project>(&node.step)) {
    KeepFlagged(project->expressions, needed);
    PruneInput(node, Flags(node.inputs[0].columns.size()));
  } else if (auto* aggregate = std::get_if<Aggregate>(&node.step)) {
    // Every key stays, and without keys one call, so that there is a column to make the row of.
    std::fill_n(needed.begin(), aggregate->keys.size(), true);
    if (std::ranges::count(needed, true) == 0) needed[0] = true;
    KeepFlagged(aggregate->calls, needed, aggregate->keys.size());
    PruneInput(node, Flags(node.inputs[0].columns.size()));
  } else if (const auto* operation = node.As<SetOperation>()) {
    if (operation->kind != SetOperation::Kind::kUnionAll) needed.assign(needed.size(), true);
    for (PlanNode& input : node.inputs) Narrow(input, needed);
  } else {
    return node.As<Join>() ? PruneJoin(node, std::move(needed)) : PruneExtension(node, std::move(needed));
  }
  return needed;
}

Flags Prune(PlanNode& node, Flags needed) {
  if (node.As<Over>()) {
    const auto own = needed.begin() + std::ssize(node.inputs[0].columns);
    if (std::find(own, needed.end(), true) == needed.end()) {
      node = PlanNode(std::move(node.inputs[0]));
      Flags kept = Prune(node, {needed.begin(), own});
      kept.resize(needed.size());
      return kept;
    }
  }
  Flags kept = PruneStep(node, std::move(needed));
  KeepFlagged(node.columns, kept);
  return kept;
}

}  // namespace

void PruneColumns(PlanNode& plan) { Narrow(plan, Flags(plan.columns.size(), true)); }

}  // namespace aglet::sql
