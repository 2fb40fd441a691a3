#include "client/executor.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/divisible.h"
#include "base/outage.h"
#include "client/shipped_insert.h"
#include "connectors/hudi/fleet_table.h"
#include "connectors/hudi/share_sink.h"
#include "hudi/services/clustering.h"
#include "hudi/services/compaction.h"
#include "hudi/write/delegation.h"
#include "hudi/write/staged_files.h"

namespace aglet {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFailureMark = "Aglet task failed: ";

Status Load(const Json& job, const Json& task, int threads, hudi::FileTarget& target, Json& result) {
  ARROW_RETURN_NOT_OK(hudi::CheckProcessZone(job, target.table()));
  ARROW_ASSIGN_OR_RAISE(exec::JobSpec spec, ReceiveInsert(job.at("insert")));
  spec.settings.runtime.threads = threads;
  spec.open_source = [&, open = spec.open_source](const ScanRequest& request) -> Result<std::unique_ptr<Source>> {
    ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Source> source, open(request));
    try {
      ARROW_RETURN_NOT_OK(dynamic_cast<DivisibleSource&>(*source).Confine(job.at("source"), task, result["receipt"]));
    } catch (const std::exception& error) {
      return Status::Invalid("the task is damaged: ", error.what());
    }
    return source;
  };
  spec.open_sink = [&](const WriteRequest& request) { return hudi::OpenShareSink(request, target); };
  spec.one_attempt = true;
  const exec::Job load(std::move(spec));
  ARROW_RETURN_NOT_OK(load.Wait());
  result["rows_read"] = load.progress().rows_read;
  result["rows_written"] = load.progress().rows_written;
  return Status::OK();
}

Result<Json> Run(const Json& job, const Json& task, int threads) {
  const std::string kind = job.at("kind");
  ARROW_ASSIGN_OR_RAISE(const hudi::FleetTable opened, hudi::OpenFleetTable(job));
  Json result = Json::object();
  if (kind == hudi::kPublishTasks) {
    ARROW_RETURN_NOT_OK(PublishFiles(opened.table, task));
    return result;
  }
  ARROW_ASSIGN_OR_RAISE(const auto files, hudi::StagedFiles::Open(opened.table, job, task));
  if (kind == kLoadTasks) {
    ARROW_RETURN_NOT_OK(Load(job, task, threads, *files, result));
  } else {
    const Runtime runtime{.threads = threads, .memory_bytes = opened.memory_bytes};
    const auto rewrite = kind == hudi::kCompactTasks ? hudi::RunCompactTask : hudi::RunClusterTask;
    ARROW_RETURN_NOT_OK(rewrite(*files, task, opened.files, runtime));
  }
  ARROW_RETURN_NOT_OK(files->Finish(result));
  return result;
}

}  // namespace

Result<std::string> RunTask(std::string_view job, std::string_view task, int threads) try {
  ARROW_ASSIGN_OR_RAISE(const Json common, DecodeJob(job));
  ARROW_ASSIGN_OR_RAISE(const Json own, DecodeMessage(task));
  return Run(common, own, std::max(threads, 1)).Map(EncodeMessage);
} catch (const std::exception& error) {
  return Status::Invalid("the task is damaged: ", error.what());
}

std::string DescribeFailure(const Status& failure) {
  const Json line = {{"message", failure.message()},
                     {"code", failure.code()},
                     {"conflict", IsConflict(failure)},
                     {"outage", IsOutage(failure)}};
  return std::string(kFailureMark) + line.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Status FindFailure(std::string_view report) {
  const size_t mark = report.find(kFailureMark);
  const std::string_view rest =
      report.substr(mark == std::string_view::npos ? report.size() : mark + kFailureMark.size());
  const Json line = Json::parse(rest.substr(0, rest.find('\n')), nullptr, /*allow_exceptions=*/false);
  if (!line.is_object()) return Status::IOError(report);
  const std::string message = line.value("message", "");
  if (line.value("conflict", false)) return Conflict(message);
  if (line.value("outage", false)) return Outage(message);
  return {line.value("code", arrow::StatusCode::IOError), message};
}

}  // namespace aglet
