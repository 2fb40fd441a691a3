#include "hudi/write/delegation.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "hudi/write/staged_files.h"

namespace aglet::hudi {
namespace {

using Json = nlohmann::json;

// So few files are moved sooner than a task starts.
constexpr size_t kFewFiles = 32;
constexpr size_t kMostFilesOfTask = 1000;

Status Publish(Transaction& transaction, const Fleet& fleet, const std::vector<Json>& results) {
  std::vector<WriteStat> stats;
  Json files = Json::array();
  for (const Json& result : results) {
    ARROW_ASSIGN_OR_RAISE(CommitMetadata written, CommitMetadataFromJson(result.at("files")));
    for (WriteStat& stat : written.stats) {
      files.push_back(Json::array({result.at("folder"), stat.path}));
      stats.push_back(std::move(stat));
    }
  }
  ARROW_RETURN_NOT_OK(transaction.Adopt(std::move(stats)));

  const size_t each = std::clamp<size_t>(files.size() / fleet.slots() + 1, kFewFiles, kMostFilesOfTask);
  std::vector<Json> tasks;
  for (size_t i = 0; i < files.size(); ++i) {
    if (i % each == 0) tasks.push_back({{"instant", transaction.instant()}});
    tasks.back()["files"].push_back(std::move(files[i]));
  }
  if (tasks.size() == 1 && files.size() <= kFewFiles) return PublishFiles(transaction.table(), tasks[0]);
  return fleet.Run(kPublishTasks, "publish in " + transaction.table().storage().location(), tasks).status();
}

}  // namespace

Result<std::vector<Json>> Delegate(Transaction& transaction, const Fleet& fleet, std::string_view kind,
                                   std::vector<Json> tasks) {
  for (size_t i = 0; i < tasks.size(); ++i) tasks[i]["number"] = i;
  const Json ticket = {{"instant", transaction.instant()},
                       {"attempt", transaction.attempt()},
                       {"tasks", tasks.size()},
                       {"schema", transaction.schema()->avro()},
                       {"has_operation", transaction.schema()->has_operation()}};
  transaction.ExpectStagedFiles();
  const std::string title = fmt::format("{} {}", kind, transaction.table().storage().location());
  ARROW_ASSIGN_OR_RAISE(std::vector<Json> results, fleet.With("transaction", ticket).Run(kind, title, tasks));
  ARROW_RETURN_NOT_OK(Publish(transaction, fleet, results));
  return results;
}

}  // namespace aglet::hudi
