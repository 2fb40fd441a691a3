// The driver's side of a transaction whose files executors write. See staged_files.h for the other.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "base/fleet.h"
#include "hudi/write/transaction.h"

namespace aglet::hudi {

// Those that call PublishFiles.
inline constexpr std::string_view kPublishTasks = "publish";

// Runs the tasks, each of which writes through StagedFiles, and gives their results. The files that those results name
// are then in their partitions and in the transaction, and no other attempt's are.
Result<std::vector<nlohmann::json>> Delegate(Transaction& transaction, const Fleet& fleet, std::string_view kind,
                                             std::vector<nlohmann::json> tasks);

}  // namespace aglet::hudi
