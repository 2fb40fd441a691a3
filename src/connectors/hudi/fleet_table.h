// How executors reach the table that their driver writes.
#pragma once

#include "base/fleet.h"
#include "hudi/write/committer.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

// The fleet, whose jobs then name the table. `options` are the connector's, with their references expanded.
Fleet AtTable(const Fleet& fleet, const Committer& committer, const Options& options);

struct FleetTable {
  Table table;
  FileOptions files;
  int64_t memory_bytes = 0;
};

// These take such a job, and throw on another.
Result<FleetTable> OpenFleetTable(const nlohmann::json& job);
// As in Hudi, partitions that are named by time may follow the zone of the process that writes them.
Status CheckProcessZone(const nlohmann::json& job, const Table& table);

}  // namespace aglet::hudi
