// Which of a table's stored positions is a source's own. Servers move, fail over to replicas and are replaced, and
// several may have tables of one name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/source.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/position.h"

namespace aglet::mysql {

// Fills in the position's account of the server.
Status NameServer(const Endpoint& endpoint, Connection& connection, SourcePosition& position);

struct Inheritance {
  std::string name;  // which stays what it was on the first server
  // None if the source is new. In the past term if it was stored by the server's predecessor.
  std::optional<SourcePosition> position;
};

// Looks among the names that start with `prefix`. `fresh` names the server. Waits for a replica that is behind, and
// fails for a server that has taken the address of another but is not its replica.
Result<Inheritance> FindOwnPosition(const Positions& stored, std::string_view prefix, const SourcePosition& fresh,
                                    const Settings& settings, Connection& connection);

}  // namespace aglet::mysql
