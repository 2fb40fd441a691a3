#include "exec/dataflow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "connectors/registry.h"
#include "exec/event_time.h"
#include "exec/expanding.h"
#include "exec/finite.h"
#include "exec/keyed_lookup.h"
#include "exec/lookup_join.h"
#include "exec/row_identity.h"
#include "exec/unstable.h"
#include "sql/plan_analysis.h"
#include "sql/plan_builder.h"

namespace aglet::exec {
namespace {

using sql::PlanNode;
using Vertex = Graph::Vertex;

// Of the memory budget, when a plan joins, groups or sorts. What is left is for the sources' merging.
constexpr int64_t kOperatorPercent = 45;
constexpr int64_t kQueryOperatorPercent = 65;  // with no sink
constexpr int64_t kSinkPercent = 50;

Status NeedsBatchMode(std::string_view what) {
  return Status::NotImplemented(what, " over an endless source is not supported; to read the source once, SET ",
                                "'execution.runtime-mode' = 'batch'");
}

bool IsPlainLimit(const PlanNode& node) { return node.As<sql::Limit>() && !node.inputs[0].As<sql::Sort>(); }

// A few running values, which need no query engine.
bool IsTotal(const PlanNode& node) {
  const auto* aggregate = node.As<sql::Aggregate>();
  return aggregate != nullptr && aggregate->keys.empty() && std::ranges::all_of(aggregate->calls, [](const auto& call) {
           return !call.distinct && call.function <= sql::AggregateCall::Function::kMax;
         });
}

bool HoldsRows(const PlanNode& node) {
  return node.As<sql::Join>() || node.As<sql::Sort>() || node.As<sql::TopRows>() || node.As<sql::Over>() ||
         (node.As<sql::Aggregate>() && !IsTotal(node)) || (node.As<sql::SetOperation>() && !sql::IsUnionAll(node)) ||
         !SubqueriesOf(node).empty();
}

bool AnyHoldsRows(const PlanNode& node) { return HoldsRows(node) || std::ranges::any_of(node.inputs, AnyHoldsRows); }

// Whether each row that comes out stems from one row of one table.
bool IsChain(const PlanNode& node) {
  if (node.inputs.empty()) return true;
  return (node.As<sql::Filter>() || node.As<sql::Project>() || IsPlainLimit(node)) && IsChain(node.inputs[0]);
}

// The scan below a node, if there are only projections between them. Else null.
const sql::Scan* ProjectedScan(const PlanNode& node) {
  return node.As<sql::Project>() && SubqueriesOf(node).empty() ? ProjectedScan(node.inputs[0]) : node.As<sql::Scan>();
}

// An expression over such a node as one over its scan.
sql::Expression OverScan(sql::Expression expression, const PlanNode& node) {
  const auto* project = node.As<sql::Project>();
  if (project == nullptr) return expression;
  if (expression.kind == sql::Expression::Kind::kColumn)
    return OverScan(project->expressions[expression.column], node.inputs[0]);
  for (sql::Expression& operand : expression.operands) operand = OverScan(std::move(operand), node);
  return expression;
}

class Assembler {
 public:
  Assembler(const sql::Plan& plan, const Settings& settings, const SourceOpener& open_source, Dataflow& flow)
      : plan_(plan), settings_(settings), open_source_(open_source), flow_(flow), graph_(flow.graph) {}

  Status Run() {
    const PlanNode& query = plan_.query;
    const ChangeHandling handling{settings_.duplicate_changes,
                                  plan_.target && !plan_.target->overwrite && IsChain(query)};
    ARROW_ASSIGN_OR_RAISE(scans_, Scans::Open(query, Request(), open_source_, handling));
    const bool finite = scans_.Finite(query);
    ChooseKey();
    ShareMemory();

    ARROW_ASSIGN_OR_RAISE(Built result, Build(query));
    if (!finite && graph_.retracts(result.vertex) && !key_to_materialize_.empty()) {
      ARROW_ASSIGN_OR_RAISE(result, Materialize(result));
    }
    if (plan_.target) {
      if (plan_.target->overwrite && !result.ends) {
        return Status::Invalid("INSERT OVERWRITE needs a source that ends; SET 'execution.runtime-mode' = 'batch'");
      }
      result = Then(result, MakeNotNullEnforcer(plan_.target->table, settings_.drop_null_rows));
    }
    flow_.bounded = result.ends;
    // The operators of a finite plan advance only once.
    flow_.retracts = !finite && graph_.retracts(result.vertex);
    flow_.system_of_record = scans_.system_of_record();
    flow_.direct = flow_.inputs.size() == 1 && flow_.state_layout.empty();
    std::ranges::stable_partition(flow_.inputs, [](const auto& input) { return input.source->traits().bounded; });
    return Status::OK();
  }

 private:
  struct Built {
    Vertex vertex;
    bool ends;
    std::vector<int> unstable;  // the columns in which a retraction may differ from its row, such as NOW()
    std::vector<int> outside;   // those and the looked-up ones, which may too if the row is from before version 0.4.4
    bool is_widened = false;    // it has more columns than the plan says, for a stabilizer
    std::vector<int> identity;  // the stable ones among those
  };

  ScanRequest Request() const {
    return {
        .batch_mode = settings_.batch_mode, .commit_interval = settings_.commit_interval, .runtime = settings_.runtime};
  }

  std::vector<std::vector<int>> UniqueKeys(const PlanNode& node) const {
    return sql::UniqueKeys(node, [&](const sql::Scan& scan) { return scans_.traits(scan).keyed; });
  }

  // The result's unique key, and the sink's if that is not known to be unique.
  void ChooseKey() {
    if (!plan_.target) return;
    const std::vector<Column>& columns = plan_.query.columns;
    std::vector<int> sink_key;
    for (const std::string& name : SinkKey(plan_.target->table)) sink_key.push_back(*FindColumn(columns, name));
    const auto in_sink_key = [&](int column) { return std::ranges::count(sink_key, column) > 0; };

    std::optional<std::vector<int>> best;
    for (auto& key : UniqueKeys(plan_.query)) {
      if (std::ranges::all_of(key, in_sink_key) && (!best || key.size() > best->size())) best = std::move(key);
    }
    // Without operators between them, a source's changes reach the sink in their order.
    const bool ordered = best || IsChain(plan_.query) || settings_.upsert_materialize == UpsertMaterialize::kNone;
    if (!ordered || settings_.upsert_materialize == UpsertMaterialize::kForce) key_to_materialize_ = sink_key;
    if (best) NameKey(IsChain(plan_.query) ? *best : sink_key);
    sink_normalizes_ = best && std::ranges::is_permutation(*best, sink_key) && ProjectedScan(plan_.query) != nullptr &&
                       key_to_materialize_.empty() && TakesUpserts(plan_.target->table);
  }

  bool Normalizes(const PlanNode& node) const {
    return node.As<sql::Scan>() && !scans_.key_to_normalize(*node.As<sql::Scan>()).empty() && !sink_normalizes_;
  }

  void NameKey(const std::vector<int>& key) {
    flow_.unique_key.clear();
    for (const int column : key) flow_.unique_key.push_back(plan_.query.columns[column].name);
  }

  // The bounded queries in a plan run one after another, and so take one share between them.
  int64_t CountHolders(const PlanNode& node, bool& bounded_query) const {
    if (scans_.Finite(node)) return AnyHoldsRows(node) && !std::exchange(bounded_query, true) ? 1 : 0;
    int64_t holders = HoldsRows(node) || Normalizes(node) ? 1 : 0;
    for (const PlanNode& input : node.inputs) holders += CountHolders(input, bounded_query);
    return holders;
  }

  int64_t AllOperatorBytes() const {
    return settings_.runtime.memory_bytes / 100 * (plan_.target ? kOperatorPercent : kQueryOperatorPercent);
  }

  void ShareMemory() {
    bool bounded_query = false;
    int64_t holders = CountHolders(plan_.query, bounded_query);
    if (!key_to_materialize_.empty() && !scans_.Finite(plan_.query)) ++holders;
    const int64_t percent = settings_.runtime.memory_bytes / 100;
    operator_runtime_ = flow_.sink_runtime = settings_.runtime;
    operator_runtime_.memory_bytes = AllOperatorBytes() / std::max<int64_t>(holders, 1);
    if (holders > 0) flow_.sink_runtime.memory_bytes = percent * kSinkPercent;
  }

  Result<Built> Materialize(const Built& rows) {
    ARROW_ASSIGN_OR_RAISE(auto materializer, MakeUpsertMaterializer(plan_.query.columns, key_to_materialize_,
                                                                    ContextOver({&rows, 1}), rows.outside));
    flow_.state_layout += fmt::format("materialize {};", key_to_materialize_);
    NameKey(key_to_materialize_);
    return Then(rows, std::move(materializer));
  }

  Result<Built> Build(const PlanNode& node) {
    if (node.As<sql::Scan>()) return BuildScan(node);
    const bool finite = scans_.Finite(node);
    ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Operator> step, MakeRowStep(node, settings_.runtime));
    if (sql::IsUnionAll(node)) step = MakeUnionAll(node.columns);
    if (const auto* watermark = node.As<sql::Watermark>()) {
      if (finite) return Build(node.inputs[0]);
      const sql::Scan* scan = ProjectedScan(node.inputs[0]);
      if (scan != nullptr && scans_.splits(*scan) != nullptr) {
        split_watermarks_[scan] = OverScan(watermark->expression, node.inputs[0]);
        return Build(node.inputs[0]);
      }
      ARROW_ASSIGN_OR_RAISE(step, MakeWatermarkerFor(*node.Find<sql::Scan>(), watermark->expression, nullptr));
      flow_.state_layout += "watermark;";
    }
    if (step) {
      ARROW_ASSIGN_OR_RAISE(const auto inputs, BuildInputs(node));
      Built built = Add(std::move(step), inputs);
      for (const Built& input : inputs) {
        AddUnstable(node, input.unstable, built.unstable);
        AddUnstable(node, input.outside, built.outside);
      }
      return built;
    }
    if (IsPlainLimit(node)) return BuildLimit(node);
    if (finite && !(IsTotal(node) && !AnyHoldsRows(node))) {
      ARROW_ASSIGN_OR_RAISE(auto source, OpenFinite(node, scans_, operator_runtime_));
      return AddInput(std::move(source));
    }
    if (!SubqueriesOf(node).empty()) return NeedsBatchMode("a subquery that is not a join");
    if (node.As<sql::Sort>()) return NeedsBatchMode("ORDER BY without LIMIT");
    if (const auto* join = node.As<sql::Join>(); join && join->lookup) return BuildLookup(node);
    ARROW_ASSIGN_OR_RAISE(const auto inputs, BuildInputs(node.As<sql::Limit>() ? node.inputs[0] : node, true));
    return AddStateful(node, inputs);
  }

  Result<std::unique_ptr<Transform>> MakeWatermarkerFor(const sql::Scan& scan, const sql::Expression& watermark,
                                                        SplitSource* splits) const {
    ARROW_ASSIGN_OR_RAISE(const Duration idle_timeout,
                          scan.table.options.GetDuration("scan.watermark.idle-timeout", settings_.idle_timeout));
    return MakeWatermarker(watermark, settings_.runtime.time_zone, idle_timeout, splits);
  }

  Result<Built> BuildScan(const PlanNode& node) {
    const sql::Scan& scan = *node.As<sql::Scan>();
    Built rows = AddInput(scans_.Take(scan));
    if (const auto watermark = split_watermarks_.find(&scan); watermark != split_watermarks_.end()) {
      ARROW_ASSIGN_OR_RAISE(auto step, MakeWatermarkerFor(scan, watermark->second, scans_.splits(scan)));
      rows = Then(rows, std::move(step));
      flow_.state_layout += "watermarks;";
    }
    if (Normalizes(node)) {
      flow_.state_layout += fmt::format("normalize {};", scans_.key_to_normalize(scan));
      return Then(rows, MakeNormalizer(node.columns, scans_.key_to_normalize(scan), ContextOver({&rows, 1}),
                                       node.columns.size() - scans_.wanted_columns(scan)));
    }
    if (graph_.retracts(rows.vertex)) rows.outside = rows.unstable = ChangeMetadata(node);
    return rows;
  }

  Result<std::vector<Built>> BuildInputs(const PlanNode& node, bool keeps_rows = false) {
    std::vector<Built> inputs(node.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      // With its right side read first, a left join gives no rows that it must then take back.
      const size_t input = node.As<sql::Join>() ? 1 - i : i;
      const PlanNode& below = node.inputs[input];
      const bool may_stabilize = keeps_rows && WantsStableRows(node, input) && MayBeUnstable(below);
      ARROW_ASSIGN_OR_RAISE(inputs[input],
                            may_stabilize && !scans_.Finite(below) ? BuildIdentified(below) : Build(below));
    }
    return inputs;
  }

  PlanNode& CopyToWiden(const PlanNode& node) {
    PlanNode& copy = flow_.widened.emplace_back(node);
    scans_.Alias(node, copy);
    return copy;
  }

  // Of `node`, from a copy of it that has been given an identity.
  Result<Built> BuildWidened(const PlanNode& node, const PlanNode& wide) {
    ARROW_ASSIGN_OR_RAISE(Built rows, Build(wide));
    const auto is_added = [&](int column) { return column >= std::ssize(node.columns); };
    for (int column = static_cast<int>(node.columns.size()); column < std::ssize(wide.columns); ++column) {
      if (std::ranges::count(rows.unstable, column) == 0) rows.identity.push_back(column);
    }
    std::erase_if(rows.unstable, is_added);
    std::erase_if(rows.outside, is_added);
    rows.is_widened = wide.columns.size() > node.columns.size();
    return rows;
  }

  Result<Built> BuildIdentified(const PlanNode& node) {
    PlanNode& wide = CopyToWiden(node);
    ARROW_RETURN_NOT_OK(AddRowIdentity(wide, scans_));
    return BuildWidened(node, wide);
  }

  Result<Built> BuildLimit(const PlanNode& node) {
    ARROW_ASSIGN_OR_RAISE(const Built input, Build(node.inputs[0]));
    const bool only_inserts = scans_.Finite(node) || !graph_.retracts(input.vertex);
    // A look at a changing table ends, like a look at any other.
    if (!only_inserts && (plan_.target || !IsChain(plan_.query))) return AddStateful(node, {&input, 1});
    StatefulContext context = ContextOver({&input, 1});
    context.input_retracts = {false};
    ARROW_ASSIGN_OR_RAISE(auto counter, MakeStatefulOperator(node, context));
    return Built{Then(input, std::move(counter)).vertex, input.ends || plan_.target, input.unstable, input.outside};
  }

  Result<std::unique_ptr<Operator>> MakeLookup(const PlanNode& node, const StatefulContext& context) {
    if (IsKeyedLookup(node, scans_)) return MakeKeyedLookup(node, scans_, context);
    ScanRequest request = Request();
    request.batch_mode = true;
    const auto open = [&table = node.inputs[1], request, open_source = open_source_,
                       runtime = operator_runtime_]() -> Result<std::unique_ptr<Source>> {
      ARROW_ASSIGN_OR_RAISE(Scans scans, Scans::Open(table, request, open_source));
      return OpenFinite(table, scans, runtime);
    };
    return MakeLookupJoin(node, open, settings_.commit_interval, context);
  }

  // The fewest stable columns that tell apart the rows which BuildWidened gave.
  std::vector<int> StableKey(const PlanNode& node, const PlanNode& wide, const Built& rows) const {
    std::vector<int> stable = OtherColumns(node.columns.size(), rows.unstable);
    stable.insert(stable.end(), rows.identity.begin(), rows.identity.end());
    for (std::vector<int>& key : UniqueKeys(wide)) {
      if (std::ranges::includes(stable, key)) return std::move(key);
    }
    return stable;
  }

  // A row that can be retracted is taken back with the partners that it had, whatever the table holds by then.
  Result<Built> BuildLookup(const PlanNode& node) {
    PlanNode& join = CopyToWiden(node);
    ARROW_RETURN_NOT_OK(AddRowIdentityToInput(join, scans_));
    ARROW_ASSIGN_OR_RAISE(const Built input, BuildWidened(node.inputs[0], join.inputs[0]));
    StatefulContext context = ContextOver({&input, 1});
    Built rows = input;
    if (graph_.retracts(input.vertex)) {
      join.columns = join.inputs[0].columns;
      join.columns.push_back({"partners", {TypeKind::kVarbinary}});
      // Each row reads the table, but only a retraction reads the partners.
      StatefulContext memory = context;
      context.memory_bytes -= memory.memory_bytes /= 4;
      ARROW_ASSIGN_OR_RAISE(auto lookup, MakeLookup(join, context));
      rows = Then(rows, std::move(lookup));
      rows = Then(rows, MakePartnerMemory(join.columns, StableKey(node.inputs[0], join.inputs[0], input), memory));
      rows = Then(rows, MakePartnerUnpacker(node));
    } else {
      ARROW_ASSIGN_OR_RAISE(rows, Narrow(rows, node.inputs[0]));
      ARROW_ASSIGN_OR_RAISE(auto lookup, MakeLookup(node, context));
      rows = Then(rows, std::move(lookup));
    }
    rows.unstable = input.unstable;
    rows.outside = input.outside;
    for (size_t column = node.inputs[0].columns.size(); column < node.columns.size(); ++column) {
      rows.outside.push_back(static_cast<int>(column));
    }
    return rows;
  }

  Result<Built> Narrow(const Built& rows, const PlanNode& node) {
    if (!rows.is_widened) return rows;
    ARROW_ASSIGN_OR_RAISE(auto step, MakeProjection({sql::ColumnsOf(node)}, node.columns, settings_.runtime.time_zone));
    return Then(rows, std::move(step));
  }

  StatefulContext ContextOver(std::span<const Built> inputs) const {
    StatefulContext context{settings_.runtime, operator_runtime_.memory_bytes, settings_.state_ttl};
    context.all_bytes = AllOperatorBytes();
    context.shards = ShardsFor(settings_.runtime.threads, context.memory_bytes);
    for (const Built& input : inputs) context.input_retracts.push_back(graph_.retracts(input.vertex));
    return context;
  }

  Result<Built> AddStateful(const PlanNode& node, std::span<const Built> inputs) {
    StatefulContext context = ContextOver(inputs);
    std::vector<Built> stable(inputs.begin(), inputs.end());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Built& input = inputs[i];
      if (!context.input_retracts[i] || input.outside.empty() || !WantsStableRows(node, i)) continue;
      const StabilizerOptions options{input.outside, input.identity, WindowOf(node), input.unstable.empty()};
      StatefulContext share = ContextOver({&input, 1});
      context.memory_bytes -= share.memory_bytes /= options.only_if_restored ? 10 : 3;
      stable[i].vertex = Then(input, MakeStabilizer(node.inputs[i].columns, options, share)).vertex;
      // One for a window is saved after the others, and so fits state that has none.
      if (!options.window) flow_.state_layout += fmt::format("stabilize {};", input.outside);
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(stable[i], Narrow(stable[i], node.inputs[i]));
    }
    ARROW_ASSIGN_OR_RAISE(auto step, MakeStatefulOperator(node, context));
    for (const bool retracts : context.input_retracts) flow_.state_layout += retracts ? "changes," : "inserts,";
    flow_.state_layout += ";";
    return Add(std::move(step), stable);
  }

  Built AddInput(std::unique_ptr<Source> source) {
    const SourceTraits traits = source->traits();
    const Vertex vertex = graph_.AddInput(traits.retracts);
    flow_.inputs.push_back({std::move(source), vertex});
    return {vertex, traits.bounded};
  }

  Built Add(std::unique_ptr<Operator> step, std::span<const Built> inputs) {
    std::vector<Vertex> vertices;
    for (const Built& input : inputs) vertices.push_back(input.vertex);
    return {graph_.Add(std::move(step), vertices), std::ranges::all_of(inputs, &Built::ends)};
  }

  Built Then(const Built& input, std::unique_ptr<Operator> step) { return Add(std::move(step), {&input, 1}); }

  const sql::Plan& plan_;
  const Settings& settings_;
  const SourceOpener& open_source_;
  Dataflow& flow_;
  Graph& graph_;
  Scans scans_;
  Runtime operator_runtime_;  // with the memory of one operator
  std::vector<int> key_to_materialize_;
  bool sink_normalizes_ = false;  // it keeps one row for each of the source's keys, and needs no retractions for that
  std::map<const sql::Scan*, sql::Expression> split_watermarks_;  // over the scan's columns
};

}  // namespace

Result<std::unique_ptr<Dataflow>> Dataflow::Make(const sql::Plan& plan, const Settings& settings,
                                                 const SourceOpener& open_source) {
  auto flow = std::make_unique<Dataflow>();
  ARROW_RETURN_NOT_OK(Assembler(plan, settings, open_source, *flow).Run());
  return flow;
}

}  // namespace aglet::exec
