#include "pipeline/table_job.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "client/compile.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/schema/policy.h"
#include "connectors/registry.h"
#include "pipeline/branch.h"

namespace aglet::pipeline {
namespace {

// Each has a connection or two, several tables load at once, and a server allows 151 by default.
constexpr int kMostLoadReaders = 8;

// What the sources and the sink of a job share. They are opened, resumed and asked for positions on the job's thread.
struct Shared {
  TablePlan plan;
  Record record;
  std::map<TableName, const Source*> begun;
};

// Takes its position from the record. For a reload it ends after its rows, and so makes the job all or nothing.
class RecordedSource final : public Source {
 public:
  RecordedSource(std::unique_ptr<Source> source, const TablePlan::Input& input, std::shared_ptr<Shared> shared)
      : source_(std::move(source)), input_(input), shared_(std::move(shared)) {}

  SourceTraits traits() const override {
    SourceTraits traits = source_->traits();
    traits.bounded = shared_->plan.reloads;
    traits.retracts = !traits.bounded;
    return traits;
  }

  Result<std::string> Resume(const Positions& /*stored*/) override {
    Record::Source& own = shared_->record.sources[input_.id];
    ARROW_ASSIGN_OR_RAISE(std::string name,
                          source_->Resume(own.position.empty() ? Positions() : Positions{{own.name, own.position}}));
    if (!own.position.empty() && name != own.name) {
      return Status::Invalid("its rows came from another MySQL server. ", mysql::kWayOn);
    }
    return own.name = std::move(name);
  }

  Result<std::optional<Stage>> NextStage() override {
    const bool is_first = shared_->begun.emplace(input_.id, source_.get()).second;
    if (!shared_->plan.reloads) return source_->NextStage();
    if (!is_first) return std::nullopt;
    if (!source_->traits().bounded) ARROW_RETURN_NOT_OK(Resume({}));
    return source_->NextStage();
  }

  std::string Position() const override { return source_->Position(); }
  void Committed() override { source_->Committed(); }
  SourceProgress Progress() const override { return source_->Progress(); }

 private:
  std::unique_ptr<Source> source_;
  const TablePlan::Input& input_;
  std::shared_ptr<Shared> shared_;
};

// Stores the record in place of the job's own position, whose name would change with the plan.
class RecordingSink final : public Sink {
 public:
  RecordingSink(std::unique_ptr<Sink> sink, std::shared_ptr<Shared> shared)
      : sink_(std::move(sink)), shared_(std::move(shared)) {}

  const Positions& positions() const override { return none_; }

  Status BeginStage(StageKind kind, int lanes, const std::string& /*position_name*/) override {
    return sink_->BeginStage(kind, lanes, Record().ToPosition().name);
  }

  Status Write(int lane, const ChangeBatch& batch) override { return sink_->Write(lane, batch); }

  Result<CommitSummary> Commit(const std::optional<NamedPosition>& /*position*/) override {
    Record record{.partial = shared_->plan.partial};
    for (const TablePlan::Input& input : shared_->plan.inputs) {
      Record::Source own = shared_->record.sources[input.id];
      const auto begun = shared_->begun.find(input.id);
      if (begun == shared_->begun.end() && own.position.empty()) continue;
      own.transform = input.transform;
      if (begun != shared_->begun.end() && !begun->second->traits().bounded) own.position = begun->second->Position();
      record.sources.emplace(input.id, std::move(own));
    }
    return sink_->Commit(record.ToPosition());
  }

  Status Finish(bool hurry) override { return sink_->Finish(hurry); }
  SinkProgress Progress() const override { return sink_->Progress(); }

 private:
  std::unique_ptr<Sink> sink_;
  std::shared_ptr<Shared> shared_;
  Positions none_;
};

Result<std::unique_ptr<Source>> OpenInput(ScanRequest request, const std::shared_ptr<Shared>& shared) {
  const auto& input =
      *std::ranges::find(shared->plan.inputs, request.table.name, [](const auto& it) { return it.table.name; });
  request.table.options = input.table.options;
  request.table.inherited = {};
  mysql::SchemaPolicy{.pipeline = true, .planned_for = input.fingerprint, .partial = shared->plan.partial}.AttachTo(
      request.table);
  request.runtime.threads = std::min(request.runtime.threads, kMostLoadReaders);
  ARROW_ASSIGN_OR_RAISE(auto source, OpenSource(std::move(request)));
  return std::make_unique<RecordedSource>(std::move(source), input, shared);
}

// An attempt opens its sink after its sources and before it resumes them.
Result<std::unique_ptr<Sink>> OpenTarget(const WriteRequest& request, const std::shared_ptr<Shared>& shared) {
  ARROW_ASSIGN_OR_RAISE(auto sink, OpenSink(request));
  ARROW_ASSIGN_OR_RAISE(auto record, Record::Find(shared->plan.reloads ? Positions() : sink->positions()));
  shared->record = std::move(record).value_or(Record());
  shared->begun.clear();
  return std::make_unique<RecordingSink>(std::move(sink), shared);
}

}  // namespace

Result<exec::JobSpec> MakeTableJob(const TablePlan& plan, const Options& settings) {
  // The text has its secrets masked, so the job gets the options as they are.
  std::string script = CreateText(plan.sink);
  for (const TablePlan::Input& input : plan.inputs) script += CreateText(input.table);
  ARROW_ASSIGN_OR_RAISE(exec::JobSpec spec, CompileScript(script + plan.insert, settings));
  spec.name = plan.sink.name;
  sql::InsertTarget& target = *spec.plan.target;
  target.table.options = plan.sink.options;
  target.overwrite = plan.reloads;
  if (plan.reloads) target.table.options.Set("aglet.overwrite-schema", "true");
  const auto shared = std::make_shared<Shared>(plan);
  spec.open_source = [shared](const ScanRequest& request) { return OpenInput(request, shared); };
  spec.open_sink = [shared](const WriteRequest& request) { return OpenTarget(request, shared); };
  return spec;
}

}  // namespace aglet::pipeline
