#include "connectors/hudi/hudi_sink.h"

#include <algorithm>
#include <utility>

#include "base/divisible.h"
#include "base/row_limit.h"
#include "catalog/hive/background_sync.h"
#include "connectors/hudi/fleet_table.h"
#include "connectors/hudi/hudi_connector.h"
#include "connectors/hudi/sink_request.h"
#include "hudi/services/lost_commits.h"
#include "hudi/services/maintainer.h"
#include "hudi/write/delegation.h"
#include "hudi/write/table_writer.h"

namespace aglet::hudi {
namespace {

class HudiSink final : public Sink, public DivisibleSink {
 public:
  HudiSink(std::unique_ptr<TableWriter> writer, Options options, ServiceOptions services,
           std::unique_ptr<hive::BackgroundSync> sync)
      : writer_(std::move(writer)),
        options_(std::move(options)),
        maintainer_(writer_->committer(), std::move(services)),
        sync_(std::move(sync)) {}

  const Positions& positions() const override { return writer_->positions(); }

  Status BeginStage(StageKind kind, int lanes, const std::string& position_name) override {
    return writer_->BeginStage(kind, lanes, position_name);
  }

  Status Write(int lane, const ChangeBatch& batch) override {
    if (batch.rows) ARROW_RETURN_NOT_OK(CheckRowSizes(*batch.rows));
    return writer_->Write(lane, batch);
  }

  Status CheckDivisible() const override { return writer_->CheckAppends(); }

  Result<std::vector<nlohmann::json>> WriteOn(const Fleet& fleet, std::vector<nlohmann::json> tasks) override {
    ARROW_ASSIGN_OR_RAISE(Transaction* const transaction, writer_->CurrentTransaction());
    return Delegate(*transaction, AtTable(fleet, writer_->committer(), options_), kLoadTasks, std::move(tasks));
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
  Options options_;
  Maintainer maintainer_;
  std::unique_ptr<hive::BackgroundSync> sync_;  // null if the table is not synced
};

}  // namespace

Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request) { return OpenSinkAfter(request, std::nullopt); }

Result<std::unique_ptr<Sink>> OpenSinkAfter(const WriteRequest& request, std::optional<Table> read_from) {
  ARROW_ASSIGN_OR_RAISE(SinkRequest wanted, ReadSinkRequest(request));
  const Options& options = wanted.options;
  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenStorage(wanted.path, options));
  ARROW_ASSIGN_OR_RAISE(hive::SyncSettings sync_settings, hive::ParseSyncSettings(options, request.table.name));
  std::unique_ptr<hive::BackgroundSync> sync;
  if (sync_settings.enabled) {
    ARROW_ASSIGN_OR_RAISE(
        sync, hive::BackgroundSync::Open(options, std::move(sync_settings), storage, request.runtime.threads));
  }
  if (const Result<Table> table = Table::Open(storage); !table.status().IsKeyError()) {
    ARROW_RETURN_NOT_OK(table.ok() ? CheckNoCommitIsLost(*table) : table.status());
  }
  ARROW_ASSIGN_OR_RAISE(auto writer, TableWriter::Open(storage, wanted.declared,
                                                       {.files = wanted.services.files,
                                                        .unique_key = request.source_key,
                                                        .overwrite = wanted.overwrite,
                                                        .static_partition = wanted.static_partition,
                                                        .read_from = std::move(read_from)},
                                                       request.runtime));
  if (sync) ARROW_RETURN_NOT_OK(sync->Start());
  return std::make_unique<HudiSink>(std::move(writer), options, std::move(wanted.services), std::move(sync));
}

}  // namespace aglet::hudi
