#include "connectors/hudi/share_sink.h"

#include <optional>
#include <utility>

#include "base/row_limit.h"
#include "connectors/hudi/sink_request.h"
#include "hudi/write/append_writer.h"
#include "hudi/write/stored_form.h"
#include "hudi/write/table_setup.h"

namespace aglet::hudi {
namespace {

class ShareSink final : public Sink {
 public:
  ShareSink(FileTarget& target, WritePlan plan, const FileOptions& files, const Runtime& runtime)
      : target_(target), plan_(std::move(plan)), files_(files), runtime_(runtime) {}

  Status Open(Operation operation) { return StoredForm::Make(target_.table(), plan_, operation).Value(&form_); }

  const Positions& positions() const override { return none_; }

  Status BeginStage(StageKind /*kind*/, int lanes, const std::string& /*position_name*/) override {
    if (!appender_) appender_.emplace(plan_, files_, [this] { return &target_; }, runtime_, lanes);
    return Status::OK();
  }

  Status Write(int lane, const ChangeBatch& batch) override {
    if (batch.size() == 0) return Status::OK();
    ARROW_RETURN_NOT_OK(CheckRowSizes(*batch.rows));
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch stored, form_->Of(batch));
    return appender_->Write(lane, stored.rows);
  }

  Result<CommitSummary> Commit(const std::optional<NamedPosition>& /*position*/) override {
    ARROW_RETURN_NOT_OK(appender_->Finish());
    return CommitSummary{};
  }

  Status Finish(bool /*hurry*/) override { return Status::OK(); }

 private:
  FileTarget& target_;
  const WritePlan plan_;
  const FileOptions files_;
  const Runtime runtime_;
  const Positions none_;
  std::optional<StoredForm> form_;
  std::optional<AppendWriter> appender_;
};

}  // namespace

Result<std::unique_ptr<Sink>> OpenShareSink(const WriteRequest& request, FileTarget& target) {
  ARROW_ASSIGN_OR_RAISE(const SinkRequest wanted, ReadSinkRequest(request));
  ARROW_ASSIGN_OR_RAISE(WritePlan plan, MakePlan(wanted.declared, target.table()));
  if (plan.schema->avro() != target.schema()->avro()) {
    return Conflict("another writer changed the schema of " + target.table().storage().location());
  }
  auto sink = std::make_unique<ShareSink>(target, std::move(plan), wanted.services.files, request.runtime);
  ARROW_RETURN_NOT_OK(sink->Open(wanted.declared.operation));
  return sink;
}

}  // namespace aglet::hudi
