// What queries can tell about a server's binlog.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/settings.h"

namespace aglet::mysql {

// Fails unless the binlog is on and records the database's rows in full.
Status CheckBinlogSettings(const Settings& settings, Connection& connection);

// It lies between transactions, and past every one that a snapshot taken earlier can see.
Result<BinlogPosition> BinlogEnd(Connection& connection);

// The end of each file that the server has, oldest first.
Result<std::vector<BinlogPosition>> ListBinlogs(Connection& connection);

// MySQL writes a transaction to the binlog before InnoDB commits it, so a snapshot may lack the last few that lie
// before BinlogEnd. This finds a position before which a new snapshot lacks nothing.
class VisiblePosition {
 public:
  // None if commits are still under way at the deadline; call again.
  Result<std::optional<BinlogPosition>> Await(Connection& connection, SteadyTime deadline);

 private:
  Result<bool> Probe(Connection& connection);

  std::optional<BinlogPosition> candidate_;
  BinlogPosition end_;
  int64_t advances_ = 0;           // how often the end has been seen to move since the candidate
  std::set<std::string> awaited_;  // the GTIDs that have been uncommitted ever since
};

}  // namespace aglet::mysql
