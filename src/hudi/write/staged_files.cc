#include "hudi/write/staged_files.h"

#include <fmt/format.h>

#include <utility>

#include "base/chance.h"
#include "base/parallel.h"
#include "hudi/format/markers.h"
#include "hudi/write/rollback.h"
#include "storage/move.h"

namespace aglet::hudi {
namespace {

using Json = nlohmann::json;

// Only spares work: safety does not rest on it.
Status CheckWanted(Storage& storage, const std::string& instant) {
  ARROW_ASSIGN_OR_RAISE(const bool wanted, storage.Exists(HeartbeatPath(instant)));
  if (wanted) return Status::OK();
  return Conflict(fmt::format("commit {} to {} is over, or was rolled back", instant, storage.location()));
}

}  // namespace

StagedFiles::StagedFiles(Table table, TableSchemaPtr schema, const Json& ticket, int64_t task)
    : table_(std::move(table)),
      schema_(std::move(schema)),
      instant_(ticket.at("instant")),
      plan_attempt_(ticket.at("attempt")),
      tasks_(ticket.at("tasks")),
      folder_(fmt::format("{}/{}-{:016x}", StagingFolder(instant_), task, RandomBits())),
      next_number_(task) {}

Result<std::unique_ptr<StagedFiles>> StagedFiles::Open(Table table, const Json& job, const Json& task) {
  const Json& ticket = job.at("transaction");
  ARROW_RETURN_NOT_OK(CheckWanted(table.storage(), ticket.at("instant")));
  ARROW_ASSIGN_OR_RAISE(TableSchemaPtr schema,
                        TableSchema::FromAvro(ticket.at("schema").get<std::string>(), ticket.at("has_operation")));
  return std::unique_ptr<StagedFiles>(new StagedFiles(std::move(table), std::move(schema), ticket, task.at("number")));
}

StagedFiles::~StagedFiles() {
  // The driver, or a later sweep, takes what this leaves.
  if (!finished_) std::ignore = table_.storage().DeleteFolder(folder_);
}

std::string StagedFiles::BaseFileName(std::string_view file_id) const {
  return hudi::BaseFileName(file_id, instant_, plan_attempt_);
}

Result<DataFileSpec> StagedFiles::AddFile(const std::string& partition, const std::string& file_id,
                                          const std::string& name) {
  ARROW_RETURN_NOT_OK(CheckWanted(table_.storage(), instant_));
  const std::lock_guard lock(mutex_);
  // A compaction's files may have the same name in different partitions.
  return DataFileSpec{.path = JoinPath(JoinPath(folder_, partition), name),
                      .partition_path = partition,
                      .file_id = file_id,
                      .instant = instant_,
                      .task = std::exchange(next_number_, next_number_ + tasks_),
                      .schema = schema_,
                      .table_version = table_.config().version};
}

void StagedFiles::AddStat(WriteStat stat) {
  stat.path.erase(0, folder_.size() + 1);
  const std::lock_guard lock(mutex_);
  stats_.push_back(std::move(stat));
}

Status StagedFiles::Finish(Json& result) {
  ARROW_RETURN_NOT_OK(CheckWanted(table_.storage(), instant_));
  result["folder"] = folder_;
  result["files"] = ToJson(CommitMetadata{.stats = std::move(stats_)});
  finished_ = true;
  return Status::OK();
}

Status PublishFiles(const Table& table, const Json& task) {
  Storage& storage = table.storage();
  const std::string instant = task.at("instant");
  const std::vector<std::pair<std::string, std::string>> files = task.at("files");
  ARROW_RETURN_NOT_OK(CheckWanted(storage, instant));
  return ParallelFor(storage.Threads(), files.size(), [&](size_t i) {
    const auto& [folder, path] = files[i];
    const auto [partition, name] = SplitPath(path);
    ARROW_RETURN_NOT_OK(WriteMarker(storage, table.config(), instant, partition, name));
    return MoveFile(storage, JoinPath(folder, path), path);
  });
}

}  // namespace aglet::hudi
