// What queries can tell about a server's binlog.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/binlog/point.h"
#include "connectors/mysql/connection.h"

namespace aglet::mysql {

// Fails unless the binlog is on, and records in full the rows that change here or come by replication.
Status CheckBinlogSettings(const Endpoint& endpoint, Connection& connection);
// Fails if the binlog leaves out one of them.
Status CheckIsLogged(const Endpoint& endpoint, const std::set<std::string>& databases, Connection& connection);

// It lies between transactions, and past every one that a snapshot taken earlier can see.
Result<BinlogPosition> BinlogEnd(Connection& connection);

// The end of each file that the server has, oldest first.
Result<std::vector<BinlogPosition>> ListBinlogs(Connection& connection);
Result<bool> HasPosition(Connection& connection, const BinlogPosition& position);

// All that the server has committed. None if its transactions need not have GTIDs.
Result<std::optional<GtidSet>> ExecutedGtids(Connection& connection);
// Those that are in no file of its binlog.
Result<GtidSet> PurgedGtids(Connection& connection);
// The start of the last file before which all transactions are among `gtids`. None if it has been purged.
Result<std::optional<Point>> FindFileAfter(Connection& connection, const GtidSet& gtids);

// A server writes a transaction to the binlog before InnoDB commits it, so a snapshot may lack the last few that lie
// before BinlogEnd. This finds a position before which a new snapshot lacks nothing.
class VisiblePosition {
 public:
  // None if commits are still under way at the deadline; call again. The point's GTIDs may also name transactions
  // after it, but none after a later BinlogEnd. The caller sets its term.
  Result<std::optional<Point>> Await(Connection& connection, SteadyTime deadline);

 private:
  Result<bool> Probe(Connection& connection);
  Result<bool> ProbeMariadb(Connection& connection);

  std::optional<BinlogPosition> candidate_;
  BinlogPosition end_;
  int64_t advances_ = 0;           // how often the end has been seen to move since the candidate
  std::set<std::string> awaited_;  // the GTIDs that have been uncommitted ever since
};

}  // namespace aglet::mysql
