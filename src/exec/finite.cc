#include "exec/finite.h"

#include <utility>

#include "exec/bounded/query.h"
#include "exec/expanding.h"
#include "exec/keyed_lookup.h"
#include "exec/transformed_source.h"
#include "exec/values_source.h"

namespace aglet::exec {
namespace {

void FindKeyedLookups(const sql::PlanNode& node, const Scans& scans, std::vector<const sql::PlanNode*>& found) {
  if (IsKeyedLookup(node, scans)) found.push_back(&node);
  for (const sql::PlanNode& input : node.inputs) FindKeyedLookups(input, scans, found);
}

}  // namespace

Result<std::unique_ptr<Transform>> MakeRowStep(const sql::PlanNode& node, const Runtime& runtime) {
  if (!SubqueriesOf(node).empty()) return nullptr;
  if (const auto* filter = node.As<sql::Filter>()) return MakeFilter(*filter, runtime.time_zone);
  if (const auto* project = node.As<sql::Project>()) return MakeProjection(*project, node.columns, runtime.time_zone);
  if (node.As<sql::Unnest>()) return MakeUnnest(node);
  if (node.As<sql::AssignWindows>()) return MakeWindowAssigner(node, runtime.time_zone);
  return nullptr;
}

Result<std::unique_ptr<Source>> OpenFinite(const sql::PlanNode& node, Scans& scans, const Runtime& runtime) {
  const auto open_input = [&](const sql::PlanNode& input) { return OpenFinite(input, scans, runtime); };
  if (const auto* scan = node.As<sql::Scan>()) return scans.Take(*scan);
  if (const auto* values = node.As<sql::Values>()) return MakeValuesSource(values->rows);
  // When all rows can be seen, none is late.
  if (node.As<sql::Watermark>()) return open_input(node.inputs[0]);
  ARROW_ASSIGN_OR_RAISE(auto step, MakeRowStep(node, runtime));
  if (IsKeyedLookup(node, scans)) {
    const StatefulContext context{
        .runtime = runtime, .memory_bytes = runtime.memory_bytes / 4, .input_retracts = {false}};
    ARROW_ASSIGN_OR_RAISE(step, MakeKeyedLookup(node, scans, context));
  }
  if (!step) {
    std::vector<const sql::PlanNode*> lookups;
    FindKeyedLookups(node, scans, lookups);
    return OpenBoundedQuery(node, open_input, runtime, std::move(lookups));
  }
  ARROW_ASSIGN_OR_RAISE(auto input, open_input(node.inputs[0]));
  return MakeTransformedSource(std::move(input), std::move(step));
}

}  // namespace aglet::exec
