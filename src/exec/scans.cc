#include "exec/scans.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "exec/metadata_casts.h"
#include "sql/plan_walk.h"

namespace aglet::exec {
namespace {

struct Found {
  const sql::Scan* scan;
  bool looked_up;
};

void FindScans(const sql::PlanNode& node, bool looked_up, std::vector<Found>& scans) {
  if (const auto* scan = node.As<sql::Scan>()) scans.push_back({scan, looked_up});
  const auto* join = node.As<sql::Join>();
  for (const sql::PlanNode& input : node.inputs) {
    FindScans(input, looked_up || (join != nullptr && join->lookup && &input == &node.inputs[1]), scans);
  }
  for (const sql::PlanNode* query : SubqueriesOf(node)) FindScans(*query, looked_up, scans);
}

void FindSubqueries(const sql::Expression& expression, std::vector<const sql::PlanNode*>& queries) {
  if (expression.query) queries.push_back(expression.query.get());
  for (const sql::Expression& operand : expression.operands) FindSubqueries(operand, queries);
}

}  // namespace

std::vector<const sql::PlanNode*> SubqueriesOf(const sql::PlanNode& node) {
  std::vector<const sql::PlanNode*> queries;
  for (const sql::Expression& expression : sql::ExpressionsOf(node)) FindSubqueries(expression, queries);
  return queries;
}

Result<Scans> Scans::Open(const sql::PlanNode& query, ScanRequest request, const SourceOpener& open) {
  // More tables than this are seldom merged at the same moment, and smaller shares would cost each many passes.
  constexpr int64_t kMostShares = 4;
  std::vector<Found> found;
  FindScans(query, false, found);
  request.runtime.memory_bytes /= std::clamp<int64_t>(std::ssize(found), 1, kMostShares);

  Scans scans;
  const bool batch_mode = request.batch_mode;
  for (const auto& [scan, looked_up] : found) {
    request.table = scan->table;
    request.columns = scan->columns;
    request.filters = scan->filters;
    request.batch_mode = batch_mode || looked_up;
    Opened& opened = scans.opened_[scan];
    ARROW_ASSIGN_OR_RAISE(opened.source, open(request));
    ARROW_ASSIGN_OR_RAISE(opened.source, CastMetadata(std::move(opened.source), request));
    opened.traits = opened.source->traits();
  }
  return scans;
}

bool Scans::Finite(const sql::PlanNode& node) const {
  std::vector<Found> found;
  FindScans(node, false, found);
  return std::ranges::all_of(found,
                             [&](const Found& it) { return traits(*it.scan).bounded && !traits(*it.scan).retracts; });
}

bool Scans::system_of_record() const {
  return !opened_.empty() &&
         std::ranges::all_of(std::views::values(opened_), [](const Opened& it) { return it.traits.system_of_record; });
}

}  // namespace aglet::exec
