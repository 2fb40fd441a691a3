#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "base/row_limit.h"
#include "catalog/hive/background_sync.h"
#include "connectors/hudi/checks.h"
#include "connectors/hudi/hudi_connector.h"
#include "connectors/hudi/option_names.h"
#include "connectors/hudi/row_changes.h"
#include "connectors/hudi/settings.h"
#include "hudi/services/lost_commits.h"
#include "hudi/services/maintainer.h"
#include "hudi/write/table_writer.h"

namespace aglet::hudi {
namespace {

class HudiSink final : public Sink {
 public:
  HudiSink(std::unique_ptr<TableWriter> writer, ServiceOptions services, std::unique_ptr<hive::BackgroundSync> sync)
      : writer_(std::move(writer)), maintainer_(writer_->committer(), std::move(services)), sync_(std::move(sync)) {}

  const Positions& positions() const override { return writer_->positions(); }

  Status BeginStage(StageKind kind, int lanes, const std::string& position_name) override {
    return writer_->BeginStage(kind, lanes, position_name);
  }

  Status Write(int lane, const ChangeBatch& batch) override {
    if (batch.rows) ARROW_RETURN_NOT_OK(CheckRowSizes(*batch.rows));
    return writer_->Write(lane, batch);
  }

  Result<CommitSummary> Commit(const std::optional<NamedPosition>& position) override {
    ARROW_ASSIGN_OR_RAISE(CommitSummary summary, writer_->Commit(position));
    if (summary.instant.empty()) return summary;
    if (sync_) sync_->AfterCommit();
    maintainer_.AfterCommit(writer_->committer());
    return summary;
  }

  Status Finish(bool hurry) override {
    maintainer_.Finish(writer_->committer(), hurry);
    if (sync_) sync_->Finish(hurry);
    return Status::OK();
  }

  SinkProgress Progress() const override {
    const SinkProgress services = maintainer_.Progress();
    const SinkProgress sync = sync_ ? sync_->Progress() : SinkProgress();
    return {services.compaction, sync.hive_sync, std::max(services.last_error, sync.last_error)};
  }

 private:
  std::unique_ptr<TableWriter> writer_;
  Maintainer maintainer_;
  std::unique_ptr<hive::BackgroundSync> sync_;  // null if the table is not synced
};

// Each commit of an endless append adds files. Unless the script says how to cluster them, tiny ones are merged once
// there are many.
void ClusterTinyFiles(ClusteringOptions& clustering) {
  constexpr int64_t kManyFiles = 32;
  constexpr int64_t kTinyFileBytes = int64_t{8} << 20;
  clustering.schedule = clustering.execute = true;
  clustering.delta_commits = clustering.least_files = kManyFiles;
  clustering.small_file_bytes = kTinyFileBytes;
  clustering.most_groups = INT64_MAX;
  clustering.target_file_bytes = FileOptions().max_file_bytes;
}

}  // namespace

Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request) { return OpenSinkAfter(request, std::nullopt); }

Result<std::unique_ptr<Sink>> OpenSinkAfter(const WriteRequest& request, std::optional<Table> read_from) {
  ARROW_ASSIGN_OR_RAISE(const Options options, NormalizeOptions(request.table.name, request.table.options));
  ARROW_ASSIGN_OR_RAISE(const std::string path, options.Require("path"));
  ARROW_ASSIGN_OR_RAISE(TableDeclaration declared, ParseDeclaration(request.table, options));
  ARROW_ASSIGN_OR_RAISE(ServiceOptions services, ParseServiceOptions(options));
  ARROW_RETURN_NOT_OK(CheckSink(request));
  ARROW_ASSIGN_OR_RAISE(const Overwrite overwrite, ParseOverwrite(options));
  RecordBatchPtr partition = request.static_partition;
  if (!request.overwrite && overwrite == Overwrite::kTable) partition = nullptr;
  if (!request.overwrite && overwrite == Overwrite::kPartitions && !partition) {
    partition = arrow::RecordBatch::Make(arrow::schema({}), 1, arrow::ArrayVector{});
  }
  if (!partition && (request.overwrite || overwrite == Overwrite::kTable)) {
    ARROW_ASSIGN_OR_RAISE(declared.replaces_schema, options.GetBool("aglet.overwrite-schema", false));
  }
  if (request.retracts || request.system_of_record) declared.ordered_key = request.source_key;
  if (declared.operation == Operation::kUpsert || declared.bucket_index) {
    // A pending clustering would hold up the updates to its files.
    services.clustering.schedule = false;
  } else {
    // Appends write no logs.
    services.compaction.schedule = false;
    const bool says_how = options.Find("clustering.schedule.enabled") || options.Find("clustering.async.enabled");
    if (!request.bounded && !says_how) ClusterTinyFiles(services.clustering);
  }

  for (const std::string& name : services.clustering.sort_columns) {
    if (!services.clustering.schedule || FindColumn(declared.columns, name) || IsMetaColumn(name)) continue;
    return Status::Invalid("the sort column '", name, "' is not a declared column");
  }

  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenStorage(path, options));
  ARROW_ASSIGN_OR_RAISE(hive::SyncSettings sync_settings, hive::ParseSyncSettings(options, request.table.name));
  std::unique_ptr<hive::BackgroundSync> sync;
  if (sync_settings.enabled) {
    ARROW_ASSIGN_OR_RAISE(
        sync, hive::BackgroundSync::Open(options, std::move(sync_settings), storage, request.runtime.threads));
  }
  if (const Result<Table> table = Table::Open(storage); !table.status().IsKeyError()) {
    ARROW_RETURN_NOT_OK(table.ok() ? CheckNoCommitIsLost(*table) : table.status());
  }
  ARROW_ASSIGN_OR_RAISE(auto writer,
                        TableWriter::Open(storage, declared,
                                          {.files = services.files,
                                           .unique_key = request.source_key,
                                           .overwrite = request.overwrite || overwrite != Overwrite::kNothing,
                                           .static_partition = std::move(partition),
                                           .read_from = std::move(read_from)},
                                          request.runtime));
  if (sync) ARROW_RETURN_NOT_OK(sync->Start());
  return std::make_unique<HudiSink>(std::move(writer), std::move(services), std::move(sync));
}

}  // namespace aglet::hudi
