#include "simulation/programs.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "hudi/read/table_scan.h"
#include "hudi/services/cleaning.h"
#include "hudi/services/clustering.h"
#include "hudi/services/compaction.h"
#include "hudi/services/invariants.h"
#include "hudi/services/lost_commits.h"
#include "hudi/services/maintainer.h"
#include "hudi/write/state_folder.h"
#include "simulation/faulty_storage.h"

namespace aglet::simulation {
namespace {

using namespace std::chrono_literals;
using Writing = Setting::Writing;

Runtime RuntimeOf(Process& process) { return {.threads = 2, .clock = &process}; }

hudi::TableDeclaration DeclarationOf(const Setting& setting) {
  const SqlType number{TypeKind::kBigInt};
  hudi::TableDeclaration declared{.name = "t",
                                  .columns = {{"id", number}, {"part", number}, {"value", number}},
                                  .key_fields = {"id"},
                                  .type = setting.type,
                                  .version = setting.version,
                                  .ordering_fields = std::vector<std::string>{},
                                  .utc_timeline = true};
  if (setting.partitions > 0) declared.partition_fields = {"part"};
  if (setting.writing == Writing::kAppend) declared.operation = hudi::Operation::kInsert;
  declared.bucket_index = setting.writing == Writing::kBuckets;
  if (declared.bucket_index) declared.bucket_count = 2;
  return declared;
}

Result<ChangeBatch> ToBatch(const std::vector<Change>& changes) {
  static const auto schema = ToArrowSchema(DeclarationOf({}).columns);
  ChangeBatch batch;
  arrow::ArrayVector columns;
  for (const auto field : {&Row::id, &Row::partition, &Row::value}) {
    arrow::Int64Builder values;
    for (const Change& change : changes) ARROW_RETURN_NOT_OK(values.Append(change.row.*field));
    ARROW_RETURN_NOT_OK(values.Finish(&columns.emplace_back()));
  }
  for (const Change& change : changes) batch.kinds.push_back(change.deletes ? RowKind::kDelete : RowKind::kInsert);
  batch.rows = arrow::RecordBatch::Make(schema, std::ssize(changes), std::move(columns));
  return batch;
}

Result<Rows> ReadRows(Process& process) {
  const Result<hudi::Table> table = hudi::Table::Open(OpenFaultyStorage(process));
  if (table.status().IsKeyError() && table.status().message().starts_with("there is no Hudi table")) return Rows();
  ARROW_RETURN_NOT_OK(table);
  ARROW_RETURN_NOT_OK(hudi::CheckNoCommitIsLost(*table));
  static const auto schema = hudi::TableSchema::FromColumns(DeclarationOf({}).columns, false).ValueOrDie();
  ARROW_ASSIGN_OR_RAISE(const auto scan, hudi::TableScan::Plan(*table, schema, {schema->arrow()}, RuntimeOf(process)));
  const hudi::ChangeStream next = scan->NewStream();
  Rows rows;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, next());
    if (!batch.rows) break;
    const auto at = [&](int column, int64_t row) {
      return batch.rows->column_data(column)->GetValues<int64_t>(1)[row];
    };
    for (int64_t row = 0; row < batch.size(); ++row) rows.push_back({at(0, row), at(1, row), at(2, row)});
  }
  std::ranges::sort(rows);
  return rows;
}

// What may lie in a table that is at rest.
Status CheckNothingStray(const Disk& disk, const Model& model, const hudi::Committer& committer) {
  const hudi::Table& table = committer.table();
  if (!table.timeline().Pending().empty()) return Status::Invalid(table.timeline().Pending()[0].time, " is pending");
  for (const auto& [path, node] : disk.nodes()) {
    const auto [folder, name] = hudi::SplitPath(path);
    bool stray = folder.starts_with(hudi::kMarkersFolder) || folder == hudi::kHeartbeatFolder || name == "lock";
    if (!node->is_folder && !path.starts_with(hudi::kMetaFolder) && name != hudi::kPartitionMetadataName) {
      // Where Java appends to logs, those of a failed commit are cancelled and stay.
      stray = !model.IsCommitted(path) && hudi::WriterOf(table.config(), name).has_value();
    }
    for (const auto& [job, position] : committer.ledger().positions) {
      if (folder == hudi::StateFolderOf(job)) stray = position.find(name) == std::string::npos;
    }
    if (stray) return Status::Invalid(path, " is stray");
  }
  return Status::OK();
}

Status RecoverAndCheck(World& world, Model& model, int jobs) {
  Process process(world, "recovery");
  std::optional<Job> job;
  for (int number = 0; number < jobs; ++number) {
    ARROW_RETURN_NOT_OK(job.emplace(process, model, number).Open());
    if (number == 0) {
      ARROW_RETURN_NOT_OK(ReadTable(process, model));
      ARROW_RETURN_NOT_OK(RunService(job->committer(), model.setting(), Service::kRunPlans));
    }
    ARROW_RETURN_NOT_OK(job->Step());
  }
  hudi::Committer& committer = job->committer();
  // Past all that is kept for the sake of writers who may yet wake.
  world.Wait(std::chrono::days(8));
  ARROW_RETURN_NOT_OK(committer.Locked([&] { return committer.RollBackAbandoned(); }));
  // Once archival has passed it, whatever a failed commit left would count.
  for (const Service service : {Service::kClean, Service::kArchive}) {
    ARROW_RETURN_NOT_OK(RunService(committer, model.setting(), service));
  }
  ARROW_RETURN_NOT_OK(ReadTable(process, model));
  const bool is_global = model.setting().writing != Writing::kBuckets;
  ARROW_ASSIGN_OR_RAISE(
      const hudi::InvariantReport report,
      hudi::CheckInvariants(
          OpenFaultyStorage(process),
          {.unique = is_global ? hudi::KeyScopeRule::kTable : hudi::KeyScopeRule::kPartition, .at_rest = true},
          RuntimeOf(process)));
  if (!report.sound()) return Status::Invalid(report.ToString());
  return CheckNothingStray(world.disk(), model, committer);
}

}  // namespace

void Watch(World& world, Model& model) {
  world.on_file = [&](std::string_view path, const std::string& bytes) { model.SeeFile(path, bytes); };
  world.on_power_cut = [&](const auto& cut) { model.SeePowerCut(world.disk(), cut); };
}

Status Job::Open() {
  const Setting& setting = model_.setting();
  const int least = model_.LeastPosition(number_);
  hudi::WriteOptions options{.unique_key = {"id"}};
  if (setting.small_groups) options.files.small_file_bytes = 0;
  ARROW_ASSIGN_OR_RAISE(writer_, hudi::TableWriter::Open(OpenFaultyStorage(process_), DeclarationOf(setting),
                                                         std::move(options), RuntimeOf(process_)));
  if (process_.dead()) return Status::Cancelled("the process is dead");
  const std::string stored = Positions(writer_->positions())[PositionName(number_)];
  position_ = PositionNumber(stored);
  model_.CheckPosition(number_, least, position_);
  return setting.stateful ? ResumeState(stored) : Status::OK();
}

Status Job::ResumeState(const std::string& position) {
  state_files_.emplace(OpenFaultyStorage(process_, hudi::StateFolderOf(PositionName(number_))),
                       std::vector<exec::DividedState*>{this});
  ARROW_RETURN_NOT_OK(
      state_files_->Restore(position.empty() ? nlohmann::json() : nlohmann::json::parse(position).at("state")));
  State expected;
  for (int at = 0; at < position_; ++at) Remember(at, expected);
  if (state_ != expected)
    model_.Fail(fmt::format("the state of job {} is not that of position {}", number_, position_));
  return Status::OK();
}

void Job::Remember(int position, State& state) const {
  for (const auto& [row, deletes] : BatchAt(model_.setting(), number_, position)) {
    state[std::to_string(row.id)] = deletes ? std::nullopt : std::optional(std::to_string(row.value));
  }
}

Status Job::Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) {
  arrow::BinaryBuilder keys;
  arrow::BinaryBuilder values;
  for (const auto& [key, value] : all ? state_ : unsaved_) {
    ARROW_RETURN_NOT_OK(keys.Append(key) & (value ? values.Append(*value) : values.AppendNull()));
  }
  unsaved_.clear();
  arrow::ArrayVector columns(2);
  ARROW_RETURN_NOT_OK(keys.Finish(columns.data()) & values.Finish(&columns[1]));
  const auto schema = arrow::schema({arrow::field("key", arrow::binary()), arrow::field("value", arrow::binary())});
  return take(arrow::RecordBatch::Make(schema, columns[0]->length(), columns));
}

Status Job::Restore(const arrow::RecordBatch& entries) {
  const arrow::BinaryArray keys(entries.column_data(0));
  const arrow::BinaryArray values(entries.column_data(1));
  for (int64_t row = 0; row < entries.num_rows(); ++row) state_[keys.GetString(row)] = values[row];
  return Status::OK();
}

Status Job::Write() {
  const StageKind stage = position_ < kLoadBatches ? StageKind::kLoad : StageKind::kLive;
  if (std::exchange(stage_, stage) != stage) ARROW_RETURN_NOT_OK(writer_->BeginStage(stage, 1, PositionName(number_)));
  ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, ToBatch(BatchAt(model_.setting(), number_, position_)));
  return writer_->Write(0, batch);
}

Status Job::Step() {
  ARROW_RETURN_NOT_OK(Write());
  NamedPosition next{PositionName(number_), std::to_string(position_ + 1)};
  if (state_files_) {
    Remember(position_, state_);
    Remember(position_, unsaved_);
    ARROW_ASSIGN_OR_RAISE(const nlohmann::json manifest, state_files_->Save());
    next.value = nlohmann::json{{"at", position_ + 1}, {"state", manifest}}.dump();
  }
  ARROW_RETURN_NOT_OK(writer_->Commit(next));
  model_.Acknowledge(number_, ++position_);
  process_.world().Note(process_.name(), "COMMITTED", next.value);
  if (state_files_) state_files_->Sweep();
  return Status::OK();
}

Result<hudi::Committer> OpenForServices(Process& process) {
  return hudi::OpenForWriting(OpenFaultyStorage(process), RuntimeOf(process));
}

Status RunService(hudi::Committer& committer, const Setting& setting, Service service) {
  const hudi::ServiceOptions options{
      .compaction = {.delta_commits = 0, .only_changed_partitions = true},
      .clustering = {.delta_commits = 0, .only_changed_partitions = true},
      .clean = {.retain_commits = 0, .min_retention = 0s, .only_changed_partitions = true},
      .archive = {.min_commits = 1, .max_commits = 1}};
  switch (service) {
    case Service::kPlanCompaction:
      if (setting.type == hudi::TableType::kCopyOnWrite) return Status::OK();
      return hudi::ScheduleCompaction(committer, options.compaction).status();
    case Service::kPlanClustering:
      if (setting.writing == Writing::kBuckets) return Status::OK();
      return hudi::ScheduleClustering(committer, options.clustering).status();
    case Service::kClean: return hudi::Clean(committer, options.clean).status();
    case Service::kArchive: return hudi::Archive(committer, options).status();
    case Service::kRunPlans: break;
  }
  for (const hudi::Action action : {hudi::Action::kCompaction, hudi::Action::kClustering}) {
    ARROW_ASSIGN_OR_RAISE(const auto times, hudi::PendingPlans(committer.table(), action));
    for (const std::string& time : times) ARROW_RETURN_NOT_OK(hudi::RunPlan(committer, action, time, {}, {}));
  }
  return Status::OK();
}

Status ReadTable(Process& process, Model& model) {
  const size_t since = model.latest();
  ARROW_ASSIGN_OR_RAISE(const Rows rows, ReadRows(process));
  if (!process.dead()) model.CheckRows(process.name(), since, rows);
  return Status::OK();
}

void Recover(World& world, Model& model, int jobs) {
  if (!model.verdict().ok()) return;
  world.adversary = nullptr;
  world.FreeSpace();
  world.Rest(10min);
  if (const Status status = RecoverAndCheck(world, model, jobs); !status.ok()) {
    model.Fail("after the faults: " + status.message());
  }
}

}  // namespace aglet::simulation
