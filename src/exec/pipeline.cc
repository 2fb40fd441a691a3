#include "exec/pipeline.h"

#include <algorithm>

namespace aglet::exec {
namespace {

Status NeedsBatchMode(std::string_view what) {
  return Status::NotImplemented(
      what, " is not supported yet; to read the source once, SET 'execution.runtime-mode' = 'batch'");
}

}  // namespace

Result<Pipeline> Pipeline::Make(const sql::Plan& plan, const SourceTraits& source, const Settings& settings) {
  Pipeline pipeline;
  pipeline.bounded_ = source.bounded;
  pipeline.retracts_ = source.retracts;
  ARROW_RETURN_NOT_OK(pipeline.Add(plan.query, settings, plan.target.has_value()));
  if (plan.target) {
    if (plan.target->overwrite && !pipeline.bounded_) {
      return Status::Invalid("INSERT OVERWRITE needs a source that ends; SET 'execution.runtime-mode' = 'batch'");
    }
    pipeline.operators_.push_back(MakeNotNullEnforcer(plan.target->table, settings.drop_null_rows));
  }
  return pipeline;
}

Status Pipeline::Add(const sql::PlanNode& node, const Settings& settings, bool inserting) {
  if (node.inputs.empty()) return Status::OK();
  ARROW_RETURN_NOT_OK(Add(node.inputs[0], settings, inserting));
  if (const auto* aggregate = node.As<sql::Aggregate>()) {
    const auto counts = [](const sql::AggregateCall& call) {
      return call.function == sql::AggregateCall::Function::kCount;
    };
    if (retracts_ && !std::ranges::all_of(aggregate->calls, counts))
      return NeedsBatchMode("MIN or MAX over updates and deletes");
    if (inserting && !bounded_) return NeedsBatchMode("inserting an aggregate of an endless source");
    retracts_ = !bounded_;
  } else if (node.As<sql::Limit>() && inserting) {
    if (retracts_) return NeedsBatchMode("inserting a LIMIT of updates and deletes");
    bounded_ = true;
  }
  ARROW_ASSIGN_OR_RAISE(operators_.emplace_back(), MakeOperator(node, settings.runtime.time_zone));
  return Status::OK();
}

Result<ChangeBatch> Pipeline::ApplyFrom(size_t first, ChangeBatch batch) const {
  for (size_t i = first; i < operators_.size() && batch.size() > 0; ++i) {
    ARROW_ASSIGN_OR_RAISE(batch, operators_[i]->Apply(std::move(batch)));
  }
  return batch;
}

// A plan has at most one operator that holds rows back.
Result<ChangeBatch> Pipeline::Flush() const {
  for (size_t i = 0; i < operators_.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, operators_[i]->Flush());
    if (batch.size() > 0) return ApplyFrom(i + 1, std::move(batch));
  }
  return ChangeBatch{};
}

bool Pipeline::satisfied() const { return std::ranges::any_of(operators_, &Operator::satisfied); }

}  // namespace aglet::exec
