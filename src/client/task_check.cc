#include "client/task_check.h"

#include <fmt/format.h>

#include "exec/dataflow.h"

namespace aglet {
namespace {

class UnreadSource final : public Source {
 public:
  explicit UnreadSource(SourceTraits traits) : traits_(traits) {}

  SourceTraits traits() const override { return traits_; }
  Result<std::string> Resume(const Positions&) override { return ""; }
  Result<std::optional<Stage>> NextStage() override { return std::nullopt; }
  std::string Position() const override { return {}; }
  SourceProgress Progress() const override { return {}; }

 private:
  SourceTraits traits_;
};

}  // namespace

Result<TaskShape> CheckTask(const sql::Script& script, const Task& task,
                            const std::function<Result<SourceTraits>(ScanRequest)>& check_source,
                            const std::function<Status(WriteRequest)>& check_sink) {
  const exec::JobSpec& spec = task.spec;
  std::vector<TableDefinition> sources;
  const auto open_source = [&](const ScanRequest& request) -> Result<std::unique_ptr<Source>> {
    ARROW_ASSIGN_OR_RAISE(const SourceTraits traits, check_source(request));
    sources.push_back(request.table);
    return std::make_unique<UnreadSource>(traits);
  };
  const auto made = exec::Dataflow::Make(spec.plan, spec.settings, open_source);
  Status status = made.status();
  if (const auto& target = spec.plan.target; target && status.ok()) {
    status = check_sink({.table = target->table,
                         .bounded = (*made)->bounded,
                         .retracts = (*made)->retracts,
                         .overwrite = target->overwrite});
  }
  if (!status.ok()) return Annotate(status, PlaceOf(script, task.span, spec.name));
  const exec::Dataflow& flow = **made;
  return TaskShape{flow.bounded, flow.retracts, flow.system_of_record, flow.unique_key, std::move(sources)};
}

std::string PlaceOf(const sql::Script& script, sql::Span span, std::string_view task_name) {
  return fmt::format("line {}: {}", script.LineOf(span), task_name);
}

}  // namespace aglet
