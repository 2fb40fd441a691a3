// Finding the place in a server's binlog from which a source reads.
#pragma once

#include <string>

#include "base/result.h"
#include "connectors/mysql/binlog/server.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/settings.h"

namespace aglet::mysql {

// The present end of the binlog, once all before it has been committed.
Result<Point> PresentPoint(const Server& server, Connection& connection);

// Moves a cursor from the present to where 'scan.startup.mode' says.
Status MoveToStartup(const Settings& settings, Server& server, Connection& connection, SourcePosition& position);

// Moves a cursor of a past term to the connection's server, by its GTIDs.
Status Relocate(const Settings& settings, Server& server, Connection& connection, SourcePosition& position);

}  // namespace aglet::mysql
