#include "exec/scans.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "connectors/registry.h"
#include "exec/final_rows.h"
#include "exec/metadata_casts.h"
#include "sql/plan_walk.h"

namespace aglet::exec {
namespace {

struct Found {
  const sql::PlanNode* node;
  bool looked_up;
};

void FindScans(const sql::PlanNode& node, bool looked_up, std::vector<Found>& scans) {
  if (node.As<sql::Scan>()) scans.push_back({&node, looked_up});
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

// Where the primary key is among the request's columns, to which it adds what is missing.
std::vector<int> AskForKey(ScanRequest& request) {
  std::vector<int> key;
  for (const std::string& name : request.table.primary_key) {
    const int column = *FindColumn(request.table.columns, name);
    key.push_back(static_cast<int>(std::ranges::find(request.columns, column) - request.columns.begin()));
    if (key.back() == std::ssize(request.columns)) request.columns.push_back(column);
  }
  return key;
}

// A retraction's metadata is its own, and not its row's.
std::vector<int> StoredColumns(const ScanRequest& request) {
  std::vector<int> stored;
  for (int i = 0; i < std::ssize(request.columns); ++i) {
    if (request.columns[i] < std::ssize(request.table.columns)) stored.push_back(i);
  }
  return stored;
}

}  // namespace

std::vector<const sql::PlanNode*> SubqueriesOf(const sql::PlanNode& node) {
  std::vector<const sql::PlanNode*> queries;
  for (const sql::Expression& expression : sql::ExpressionsOf(node)) FindSubqueries(expression, queries);
  return queries;
}

Result<Scans::Opened> Scans::OpenOne(const sql::PlanNode& node, ScanRequest request, const SourceOpener& open,
                                     ChangeHandling handling) {
  Opened opened;
  ARROW_ASSIGN_OR_RAISE(opened.source, open(request));
  const SourceTraits traits = opened.source->traits();
  const bool of_messages = traits.retracts && ReadsMessages(request.table);
  const bool has_key = !request.table.primary_key.empty();
  if (of_messages && handling.duplicates && !has_key) {
    return Status::Invalid("table `", request.table.name,
                           "`: 'table.exec.source.cdc-events-duplicate' needs a PRIMARY KEY");
  }
  const bool collapses = of_messages && request.batch_mode && !handling.passed_on;
  if (traits.upserts || (of_messages && has_key && (handling.duplicates || collapses))) {
    opened.key = AskForKey(request);
    if (request.columns.size() > node.columns.size()) {
      ARROW_ASSIGN_OR_RAISE(opened.source, open(request));
    }
  }
  if (!traits.bounded) opened.splits = dynamic_cast<SplitSource*>(opened.source.get());
  ARROW_ASSIGN_OR_RAISE(opened.source, CastMetadata(std::move(opened.source), request));
  if (collapses) {
    opened.source = MakeFinalRows(std::move(opened.source), node.columns,
                                  has_key ? std::exchange(opened.key, {}) : StoredColumns(request), has_key,
                                  request.runtime.merge_bytes());
  }
  opened.traits = opened.source->traits();
  return opened;
}

Result<Scans> Scans::Open(const sql::PlanNode& query, ScanRequest request, const SourceOpener& open,
                          ChangeHandling handling) {
  // More tables than this are seldom merged at the same moment, and smaller shares would cost each many passes.
  constexpr int64_t kMostShares = 4;
  std::vector<Found> found;
  FindScans(query, false, found);
  request.runtime.memory_bytes /= std::clamp<int64_t>(std::ssize(found), 1, kMostShares);

  Scans scans;
  const bool batch_mode = request.batch_mode;
  for (const auto& [node, looked_up] : found) {
    const auto* scan = node->As<sql::Scan>();
    request.table = scan->table;
    request.columns = scan->columns;
    request.filters = scan->filters;
    request.batch_mode = batch_mode || looked_up;
    ARROW_ASSIGN_OR_RAISE(scans.opened_[scan], OpenOne(*node, request, open, handling));
  }
  return scans;
}

bool Scans::Finite(const sql::PlanNode& node) const {
  std::vector<Found> found;
  FindScans(node, false, found);
  return std::ranges::all_of(found, [&](const Found& it) {
    const SourceTraits& of = traits(*it.node->As<sql::Scan>());
    return of.bounded && !of.retracts;
  });
}

bool Scans::system_of_record() const {
  return !opened_.empty() &&
         std::ranges::all_of(std::views::values(opened_), [](const Opened& it) { return it.traits.system_of_record; });
}

}  // namespace aglet::exec
