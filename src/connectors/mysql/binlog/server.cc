#include "connectors/mysql/binlog/server.h"

#include "base/outage.h"
#include "connectors/mysql/binlog/status.h"

namespace aglet::mysql {

Kinship JudgeKinship(const std::optional<GtidSet>& read, const std::optional<GtidSet>& executed) {
  if (!read || !executed || !read->SharesSourceWith(*executed)) return Kinship::kStranger;
  const GtidSet missing = read->Without(*executed);
  if (missing.empty()) return Kinship::kSuccessor;
  return missing.SharesSourceWith(*executed) || read->Contains(*executed) ? Kinship::kLacking : Kinship::kStranger;
}

Status Replaced(const Endpoint& endpoint) {
  return Status::Invalid("another MySQL server now answers at ", endpoint.Address(),
                         ", and no GTIDs show it to be a replica of the last. ", kWayOn);
}

Status Lacking(const Endpoint& endpoint, const GtidSet& read, const GtidSet& executed) {
  return Outage("the MySQL server at ", endpoint.Address(), " lacks transactions that were read from its ",
                "predecessor (", read.Without(executed).ToString(), "). Let it catch up if it can. ", kWayOn);
}

Result<std::unique_ptr<Connection>> Server::Connect() {
  ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(reign().feed.endpoint));
  const std::lock_guard lock(mutex_);
  if (connection->server_name() != reign_.feed.server_name) ARROW_RETURN_NOT_OK(FailOver(*connection));
  return connection;
}

Status Server::FailOver(Connection& connection) {
  const Endpoint& endpoint = reign_.feed.endpoint;
  std::optional<GtidSet> executed;
  if (required_ && may_fail_over_) {
    ARROW_ASSIGN_OR_RAISE(executed, ExecutedGtids(connection));
  }
  const Kinship kinship = JudgeKinship(required_, executed);
  if (kinship == Kinship::kLacking) return Lacking(endpoint, *required_, *executed);
  if (kinship == Kinship::kStranger) return Replaced(endpoint);
  ARROW_RETURN_NOT_OK(CheckBinlogSettings(endpoint, connection));
  reign_.feed.server_name = connection.server_name();
  ++reign_.term;
  return Status::OK();
}

Server::Reign Server::reign() const {
  const std::lock_guard lock(mutex_);
  return reign_;
}

Term Server::term() const {
  const std::lock_guard lock(mutex_);
  return reign_.term;
}

Result<Term> Server::TermOf(const Connection& connection) const {
  const std::lock_guard lock(mutex_);
  if (connection.server_name() == reign_.feed.server_name) return reign_.term;
  return Outage("another MySQL server now answers at ", reign_.feed.endpoint.Address());
}

void Server::Require(const std::optional<GtidSet>& gtids) {
  const std::lock_guard lock(mutex_);
  if (gtids && required_) {
    required_->Add(*gtids);
  } else {
    required_ = gtids;
  }
}

}  // namespace aglet::mysql
