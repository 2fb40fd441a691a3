#include "connectors/mysql/lineage.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "connectors/mysql/backoff.h"
#include "connectors/mysql/binlog/server.h"
#include "connectors/mysql/binlog/status.h"

namespace aglet::mysql {
namespace {

bool IsSameServer(const SourcePosition& a, const SourcePosition& b) {
  return a.server_name == b.server_name && (a.server_host == b.server_host || a.address == b.address);
}

// The first of `others` that the server can go on from.
Result<Inheritance*> FindPredecessor(std::vector<Inheritance>& others, const SourcePosition& fresh,
                                     const Settings& settings, Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<GtidSet> executed, ExecutedGtids(connection));
  Status lacking;
  for (Inheritance& other : others) {
    const SourcePosition& position = *other.position;
    // No MariaDB has the id of the one that it replicates, but unrelated ones often have the same.
    if (position.server_name == fresh.server_name) continue;
    const std::optional<GtidSet> read = position.Gtids();
    const Kinship kinship = JudgeKinship(read, executed);
    if (kinship == Kinship::kSuccessor) return &other;
    if (kinship == Kinship::kLacking) lacking = Lacking(settings.endpoint, *read, *executed);
  }
  ARROW_RETURN_NOT_OK(lacking);
  return nullptr;
}

}  // namespace

Status NameServer(const Endpoint& endpoint, Connection& connection, SourcePosition& position) {
  position.address = fmt::format("{}:{}", endpoint.Place(), endpoint.port);
  position.server_name = connection.server_name();
  if (!connection.is_mariadb()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const TextRow host, connection.QueryRow("SELECT CONCAT(@@hostname, ':', @@port, @@datadir)"));
  position.server_host = host[0];
  return Status::OK();
}

Result<Inheritance> FindOwnPosition(const Positions& stored, std::string_view prefix, const SourcePosition& fresh,
                                    const Settings& settings, Connection& connection) {
  std::vector<Inheritance> others;
  for (const auto& [name, json] : stored) {
    if (!name.starts_with(prefix)) continue;
    ARROW_ASSIGN_OR_RAISE(SourcePosition position, SourcePosition::FromJson(json));
    if (IsSameServer(position, fresh)) return Inheritance{name, std::move(position)};
    others.push_back({name, std::move(position)});
  }
  const std::string new_name =
      fmt::format("{}{}{}", prefix, fresh.server_name, fresh.server_host.empty() ? "" : "@" + fresh.address);
  if (settings.follows_failover && !others.empty()) {
    std::ranges::stable_partition(others, [&](const Inheritance& it) { return it.position->address == fresh.address; });
    ARROW_ASSIGN_OR_RAISE(Inheritance* const predecessor, Persist(settings.endpoint.timeout, [&] {
                            return FindPredecessor(others, fresh, settings, connection);
                          }));
    if (predecessor != nullptr) {
      predecessor->position->MoveToPastTerm();
      return std::move(*predecessor);
    }
  }
  // A table of the same name at another address is another source, such as a shard.
  for (const auto& [name, position] : others) {
    if (position->address != fresh.address && name != new_name) continue;
    return Status::Invalid(settings.Name(), " was read from the MySQL server ", position->server_name,
                           ", but a different one (", fresh.server_name, ") now answers at ", fresh.address,
                           ", and no GTIDs show it to be a replica of that one. ", kWayOn);
  }
  return Inheritance{new_name};
}

}  // namespace aglet::mysql
