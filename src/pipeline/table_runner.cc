#include "pipeline/table_runner.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <utility>

#include "base/log.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/schema/policy.h"
#include "connectors/registry.h"
#include "pipeline/table_job.h"
#include "storage/access_options.h"

namespace aglet::pipeline {
namespace {

using mysql::SchemaStop;
using Removal = SchemaRules::Removal;

// Without the advice that the source gives to SQL's jobs.
std::string Cause(const Status& failure) {
  return std::string(absl::StripSuffix(absl::StripSuffix(failure.message(), mysql::kWayOn), ". "));
}

Status WithAdvice(const Status& failure, const TableName& target) {
  if (absl::StrContains(failure.message(), "BOOLEAN, which cannot hold")) {
    return failure.WithMessage(Cause(failure), ". If it is a TINYINT(1), set treat-tinyint1-as-boolean.enabled: false");
  }
  if (!failure.message().ends_with(mysql::kWayOn)) return failure;
  return failure.WithMessage(Cause(failure), ". ", ReloadAdvice(target));
}

}  // namespace

void TableRunner::OnEnded(const Status& outcome, bool reloaded) {
  failure_ = outcome.IsCancelled() ? Status::OK() : outcome;
  if (reloaded && outcome.ok()) demands_ = {};
}

Result<TableRunner::Next> TableRunner::Prepare(const Target& target) {
  if (failure_.IsIOError()) return failure_;
  ARROW_ASSIGN_OR_RAISE(const DescribedTarget now, DescribeTarget(definition_, target));
  if (now.shapes.empty()) {
    failure_ = Status::OK();
    return Next{};
  }
  ARROW_RETURN_NOT_OK(WithAdvice(Digest(now), target.id));
  fingerprint_ = now.Fingerprint();
  inputs_ = now.shapes.size();
  Result<Next> next = Plan(now);
  failure_ = next.status();
  return next;
}

// Succeeds if another job may get further than the one that failed.
Status TableRunner::Digest(const DescribedTarget& now) {
  const std::optional<SchemaStop> reason = mysql::StopReason(failure_);
  if (failure_.ok() || reason == SchemaStop::kStalePlan) return Status::OK();
  if (!reason || reason == SchemaStop::kMissingColumn) {
    // One more try is for a table that was away for a moment, while a tool swapped it.
    const bool has_changed = now.Fingerprint() != fingerprint_;
    return !std::exchange(tried_again_, !has_changed) || has_changed ? Status::OK() : failure_;
  }
  if (reason == SchemaStop::kGone && now.shapes.size() < inputs_)
    return Status::OK();  // a shard, which the plan judges

  const SchemaRules& rules = definition_.rules;
  if (rules.forbids_changes) return failure_;
  if (reason == SchemaStop::kRowsChanged || rules.removal == Removal::kFollow) {
    demands_.reload_reason = Cause(failure_);
  } else if (reason == SchemaStop::kTruncated && rules.removal == Removal::kKeepRows) {
    demands_.keep_rows = true;
  } else {
    return failure_.WithMessage(
        Cause(failure_), ". Its rows are kept. To follow such changes, use schema.change.behavior: evolve",
        reason == SchemaStop::kTruncated ? "; to go on without them, add truncate.table to exclude.schema.changes" : "",
        ". ", mysql::kWayOn);
  }
  return Status::OK();
}

Result<TableRunner::Next> TableRunner::Plan(const DescribedTarget& now) {
  if (!now.target.problem.empty()) return Status::Invalid(now.target.problem);
  ARROW_ASSIGN_OR_RAISE(const hudi::StoredTable stored, ReadTarget(definition_, now.target));
  ARROW_ASSIGN_OR_RAISE(const TablePlan plan, PlanTable(definition_, now.target, now.shapes, stored, demands_));
  ARROW_ASSIGN_OR_RAISE(exec::JobSpec job, MakeTableJob(plan, definition_.settings));
  if (!plan.reloads) demands_.user_reloads = false;  // there was nothing to replace
  if (!plan.reloads && !plan.evolution.empty()) {
    // Readers are not to wait for a row that changes.
    ARROW_ASSIGN_OR_RAISE(const TableDefinition sink, PrepareTable(job.plan.target->table));
    ARROW_RETURN_NOT_OK(hudi::EvolveStoredTable(sink));
    Log(LogLevel::kNotice, fmt::format("{}: {}", job.name, plan.evolution));
  }
  return Next{std::move(job), now.target.inputs, plan.reloads, plan.reload_reason};
}

Result<hudi::StoredTable> ReadTarget(const Definition& definition, const Target& target) {
  TableDefinition sink = DeclareSink(definition, target);
  sink.inherited = AccessOptions(definition.settings);
  ARROW_ASSIGN_OR_RAISE(sink, PrepareTable(std::move(sink)));
  return hudi::ReadStoredTable(sink);
}

}  // namespace aglet::pipeline
