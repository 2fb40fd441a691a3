// An INSERT as executors get it: its text, and all that its names and settings mean on the driver. So they ask no
// catalog, and need none of the driver's environment or files of secrets.
#pragma once

#include <nlohmann/json.hpp>

#include "client/environment.h"

namespace aglet {

// Null unless the task is an INSERT, or the filling of a CREATE TABLE AS.
Result<nlohmann::json> ShipInsert(const StatementContext& context, const Task& task);
// Its job, which has no sink yet. Throws on what ShipInsert did not write.
Result<exec::JobSpec> ReceiveInsert(const nlohmann::json& shipped);

}  // namespace aglet
