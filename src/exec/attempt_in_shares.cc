// A load that is divided into shares: among threads, or among executors, while the job only plans and commits it.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/divisible.h"
#include "base/log.h"
#include "exec/attempt.h"

namespace aglet::exec {
namespace {

bool IsRowByRow(const sql::PlanNode& node) {
  if (node.As<sql::Scan>()) return true;
  return (node.As<sql::Filter>() || node.As<sql::Project>() || node.As<sql::Unnest>()) && SubqueriesOf(node).empty() &&
         IsRowByRow(node.inputs[0]);
}

// Whether the query's one table goes straight into groups to which the order of its rows is nothing.
bool FoldsInAnyOrder(const sql::PlanNode& node) {
  if (node.inputs.size() != 1 || !SubqueriesOf(node).empty()) return false;
  const auto* aggregate = node.As<sql::Aggregate>();
  if (aggregate == nullptr || !IsRowByRow(node.inputs[0])) return FoldsInAnyOrder(node.inputs[0]);
  return std::ranges::all_of(aggregate->calls,
                             [](const auto& call) { return call.function <= sql::AggregateCall::Function::kMax; });
}

}  // namespace

void Job::Attempt::DivideAmongThreads() {
  if (!bounded() || divisible_ == nullptr || !divisible_->CheckDivisible().ok()) return;
  if (FoldsInAnyOrder(spec_.plan.query) || CheckDivisible().ok()) divisible_->DivideAmongThreads();
}

Status Job::Attempt::CheckDivisible() {
  if (!IsRowByRow(spec_.plan.query) || !flow_->direct) {
    return Status::NotImplemented("only a query that takes one table row by row can be divided");
  }
  if (divisible_ == nullptr) return Status::NotImplemented("only mysql-cdc, filesystem and hudi tables can be divided");
  const auto* sink = dynamic_cast<DivisibleSink*>(sink_.get());
  if (sink == nullptr) return Status::NotImplemented("executors write only Hudi tables");
  ARROW_RETURN_NOT_OK(divisible_->CheckDivisible());
  ARROW_RETURN_NOT_OK(BeginStage(StageKind::kLoad, 1));
  return sink->CheckDivisible();
}

Result<bool> Job::Attempt::LoadOnFleet() try {
  const Status divisible = CheckDivisible();
  Result<Division> division = divisible.ok() ? divisible_->Divide(*spec_.fleet) : divisible;
  if (division.status().IsNotImplemented()) {
    Log(LogLevel::kWarning, fmt::format("{} runs on the driver: {}", spec_.name, division.status().message()));
    begun_ = false;
    return false;
  }
  ARROW_RETURN_NOT_OK(division);
  const Fleet fleet = spec_.fleet->With("source", std::move(division->common));
  ARROW_ASSIGN_OR_RAISE(std::vector<nlohmann::json> results,
                        dynamic_cast<DivisibleSink&>(*sink_).WriteOn(fleet, std::move(division->shares)));
  if (job_.stopping()) return Interrupted(spec_);
  for (nlohmann::json& result : results) {
    job_.rows_read_ += result.at("rows_read").get<int64_t>();
    job_.rows_written_ += result.at("rows_written").get<int64_t>();
    result = nlohmann::json(std::move(result.at("receipt")));
  }
  ARROW_RETURN_NOT_OK(divisible_->Absorb(results));
  rounds_->MarkBegun(0);
  ARROW_RETURN_NOT_OK(Commit(/*last=*/true));
  if (!bounded()) {
    Log(LogLevel::kNotice, spec_.name + ": the first load is done; `aglet -f` with this script goes on from there");
  }
  return true;
} catch (const nlohmann::json::exception& error) {
  return Status::IOError("an executor's result is damaged: ", error.what());
}

}  // namespace aglet::exec
