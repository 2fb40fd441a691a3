#include "verify/source_rows.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "connectors/registry.h"
#include "exec/checkpoint.h"
#include "exec/dataflow.h"
#include "hudi/format/conform.h"
#include "hudi/read/change_reader.h"
#include "pipeline/record.h"

namespace aglet::verify {
namespace {

// `name` is "<INSERT>/<table>@<server>", and the server may have changed.
std::optional<std::string> LoneSourcePosition(const pipeline::Record& record, std::string_view name) {
  if (record.sources.size() != 1) return std::nullopt;
  const pipeline::Record::Source& source = record.sources.begin()->second;
  const bool is_ours = name.substr(name.find('/') + 1).starts_with(source.name.substr(0, source.name.find('@') + 1));
  return is_ours ? std::optional(source.position) : std::nullopt;
}

}  // namespace

Result<std::unique_ptr<exec::Dataflow>> SourceRows::Start(const std::string& startup_mode, const Positions& stored,
                                                          std::string* name) const {
  exec::Settings settings = mirror_->settings;
  settings.upsert_materialize = exec::UpsertMaterialize::kNone;
  if (!startup_mode.empty()) settings.batch_mode = false;
  ARROW_ASSIGN_OR_RAISE(auto flow, exec::Dataflow::Make(mirror_->plan, settings, [&](ScanRequest request) {
                          if (!startup_mode.empty()) request.table.options.Set("scan.startup.mode", startup_mode);
                          return OpenSource(std::move(request));
                        }));
  if (startup_mode.empty()) return flow;
  if (flow->bounded) return Status::NotImplemented("its connector does not read the binlog");
  exec::Checkpoint checkpoint(mirror_->plan, *flow);
  ARROW_RETURN_NOT_OK(checkpoint.ResumeSources(stored, ""));
  if (name != nullptr) *name = checkpoint.name();
  return flow;
}

Result<SourceRows> SourceRows::Open(const Mirror& mirror, const hudi::WritePlan& plan, const Positions& stored,
                                    std::stop_token stop) {
  SourceRows source(mirror, plan, std::move(stop));
  {
    ARROW_ASSIGN_OR_RAISE(const auto flow, source.Start());
    if (flow->unique_key.empty()) {
      return Status::NotImplemented("it cannot be compared, because the table's key (",
                                    absl::StrJoin(SinkKey(mirror.plan.target->table), ", "),
                                    ") does not carry the source's PRIMARY KEY unchanged");
    }
    source.endless_ = !flow->bounded;
  }
  source.unfollowed_ = source.Start("latest-offset", stored, &source.name_).status();
  if (source.endless_) ARROW_RETURN_NOT_OK(source.unfollowed_);
  return source;
}

std::optional<std::string> SourceRows::PositionIn(const Positions& stored) const {
  if (!endless_) return std::nullopt;
  // A record that cannot be read counts as another INSERT's position, which is refused.
  if (const auto record = pipeline::Record::Find(stored).ValueOr(std::nullopt))
    return LoneSourcePosition(*record, name_);
  const auto own = stored.find(name_);
  return own == stored.end() ? std::nullopt : std::optional(own->second);
}

Result<NamedPosition> SourceRows::Now() const {
  if (!unfollowed_.ok()) return NamedPosition{};
  ARROW_ASSIGN_OR_RAISE(const auto flow, Start("latest-offset"));
  return NamedPosition{name_, flow->inputs[0].source->Position()};
}

Status SourceRows::Load(const Visit& visit) const {
  ARROW_ASSIGN_OR_RAISE(const auto flow, Start(unfollowed_.ok() ? "initial" : ""));
  ARROW_ASSIGN_OR_RAISE(const std::optional<Stage> stage, flow->inputs[0].source->NextStage());
  return stage && stage->kind == StageKind::kLoad ? Read(*flow, *stage, visit) : Status::OK();
}

Result<std::string> SourceRows::Changes(const std::string& since, const Visit& visit) const {
  if (!unfollowed_.ok()) return since;
  ARROW_ASSIGN_OR_RAISE(const auto flow, Start("initial", {{name_, since}}));
  Source& source = *flow->inputs[0].source;
  ARROW_ASSIGN_OR_RAISE(const std::optional<Stage> stage, source.NextStage());
  if (!stage || stage->kind != StageKind::kBacklog) {
    return Status::Invalid("its first load is not complete yet; compare the table once it is");
  }
  ARROW_RETURN_NOT_OK(Read(*flow, *stage, visit));
  return source.Position();
}

Status SourceRows::Read(exec::Dataflow& flow, const Stage& stage, const Visit& visit) const {
  std::stop_source failed;
  const auto read = [&](SplitReader& reader) {
    for (bool finished = false; !finished && !failed.stop_requested();) {
      if (stop_.stop_requested()) return Status::Cancelled("stopped");
      ARROW_ASSIGN_OR_RAISE(SplitReader::Step step, reader.Next());
      finished = step.finished;
      ARROW_RETURN_NOT_OK(flow.graph.Push(flow.inputs[0].vertex, std::move(step.batch),
                                          [&](const ChangeBatch& batch) { return Give(batch, visit); }));
    }
    return Status::OK();
  };
  return ParallelFor(static_cast<int>(stage.readers.size()), stage.readers.size(), [&](size_t i) {
    Status status = read(*stage.readers[i]);
    if (!status.ok()) failed.request_stop();
    return status;
  });
}

Status SourceRows::Give(const ChangeBatch& given, const Visit& visit) const {
  if (given.size() == 0) return Status::OK();
  ChangeBatch batch{.kinds = given.kinds};
  ARROW_ASSIGN_OR_RAISE(batch.rows, hudi::Conform(given.rows, plan_->schema->arrow()));
  // A row that is marked as deleted is as good as filtered out.
  ChangeBatch marked{batch.rows};
  hudi::MarkDeletedRows(marked);
  if (!marked.kinds.empty()) {
    ARROW_ASSIGN_OR_RAISE(batch, hudi::SelectRows(batch, [&](uint32_t row) {
                            return IsRetraction(marked.kinds[row]) ? std::nullopt : std::optional(given.kind(row));
                          }));
  }
  ARROW_ASSIGN_OR_RAISE(const hudi::StringArrayPtr keys, plan_->keys.RecordKeys(*batch.rows));
  return visit(batch, HashKeys(*keys));
}

}  // namespace aglet::verify
