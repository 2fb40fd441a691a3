// A first load as ranges of keys that executors read. Each reads its range as a job that resumes a load does: in
// chunks, whose watermarks the driver puts together into the position.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "base/divisible.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/shards.h"

namespace aglet::mysql {

Status CheckHasLoad(const Shards& shards, const SourcePosition& position);
// Cuts the position's unloaded ranges, and gives a share for each.
Result<Division> DivideLoad(const Shards& shards, SourcePosition& position, const Fleet& fleet);
// Replaces those ranges by the ones that were read.
Status AbsorbLoad(std::span<const nlohmann::json> receipts, SourcePosition& position);

// Makes a new position the driver's, in which all but the share counts as loaded.
Status ConfineLoad(const Shards& shards, const nlohmann::json& common, const nlohmann::json& share,
                   SourcePosition& position);
// Of such a position, once the share has been loaded too.
Result<nlohmann::json> ReceiptOf(const SourcePosition& position);

}  // namespace aglet::mysql
