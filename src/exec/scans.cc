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

// Where the named columns are among the request's, to which it adds what is missing.
std::vector<int> AskFor(std::span<const std::string> names, ScanRequest& request) {
  std::vector<int> places;
  for (const std::string& name : names) {
    const int column = *FindColumn(request.table.columns, name);
    places.push_back(static_cast<int>(std::ranges::find(request.columns, column) - request.columns.begin()));
    if (places.back() == std::ssize(request.columns)) request.columns.push_back(column);
  }
  return places;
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

Status Scans::OpenOne(const sql::PlanNode& node, ScanRequest request, Opened& opened) const {
  ARROW_ASSIGN_OR_RAISE(opened.source, open_(request));
  const SourceTraits traits = opened.source->traits();
  const bool of_messages = traits.retracts && ReadsMessages(request.table);
  const bool has_key = !request.table.primary_key.empty();
  if (of_messages && handling_.duplicates && !has_key) {
    return Status::Invalid("table `", request.table.name,
                           "`: 'table.exec.source.cdc-events-duplicate' needs a PRIMARY KEY");
  }
  const bool collapses = of_messages && request.batch_mode && !handling_.passed_on;
  if (traits.upserts || (of_messages && has_key && (handling_.duplicates || collapses))) {
    opened.key = AskFor(request.table.primary_key, request);
    if (request.columns.size() > node.columns.size()) {
      ARROW_ASSIGN_OR_RAISE(opened.source, open_(request));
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
  return Status::OK();
}

Result<Scans> Scans::Open(const sql::PlanNode& query, ScanRequest request, const SourceOpener& open,
                          ChangeHandling handling) {
  // More tables than this are seldom merged at the same moment, and smaller shares would cost each many passes.
  constexpr int64_t kMostShares = 4;
  std::vector<Found> found;
  FindScans(query, false, found);
  request.runtime.memory_bytes /= std::clamp<int64_t>(std::ssize(found), 1, kMostShares);

  Scans scans;
  scans.open_ = open;
  scans.handling_ = handling;
  const bool batch_mode = request.batch_mode;
  for (const auto& [node, looked_up] : found) {
    const auto* scan = node->As<sql::Scan>();
    request.table = scan->table;
    request.columns = scan->columns;
    request.filters = scan->filters;
    request.batch_mode = batch_mode || looked_up;
    const auto& opened = scans.opened_[scan] = std::make_shared<Opened>(Opened{.request = request});
    ARROW_RETURN_NOT_OK(scans.OpenOne(*node, request, *opened));
  }
  return scans;
}

void Scans::Alias(const sql::PlanNode& node, const sql::PlanNode& copy) {
  if (const auto* scan = node.As<sql::Scan>()) opened_[copy.As<sql::Scan>()] = opened_.at(scan);
  for (size_t i = 0; i < node.inputs.size(); ++i) Alias(node.inputs[i], copy.inputs[i]);
}

Result<std::vector<int>> Scans::AddIdentity(sql::PlanNode& node) {
  auto& scan = std::get<sql::Scan>(node.step);
  Opened& opened = *opened_.at(&scan);
  if (!opened.traits.retracts) return std::vector<int>();
  std::vector<std::string> names = scan.table.primary_key;
  if (names.empty()) std::ranges::transform(scan.table.columns, std::back_inserter(names), &Column::name);
  ScanRequest request = opened.request;
  std::vector<int> identity = AskFor(names, request);
  if (request.columns == scan.columns) return identity;
  scan.columns = request.columns;
  while (node.columns.size() < scan.columns.size())
    node.columns.push_back(scan.table.columns[scan.columns[node.columns.size()]]);
  // One that is normalized gives its key already.
  if (opened.key.empty()) ARROW_RETURN_NOT_OK(OpenOne(node, std::move(request), opened));
  return identity;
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
         std::ranges::all_of(std::views::values(opened_), [](const auto& it) { return it->traits.system_of_record; });
}

}  // namespace aglet::exec
