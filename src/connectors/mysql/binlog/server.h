#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/result.h"
#include "connectors/mysql/binlog/feed.h"
#include "connectors/mysql/binlog/point.h"
#include "connectors/mysql/connection.h"

namespace aglet::mysql {

// How a server stands to the one from which some transactions were read.
enum class Kinship {
  kStranger,  // has none of them, or went its own way from a common past, as the shards of one database may
  kLacking,   // a replica that has not had them all
  kSuccessor,
};
Kinship JudgeKinship(const std::optional<GtidSet>& read, const std::optional<GtidSet>& executed);
// The errors for kStranger, and for kLacking, which may pass.
Status Replaced(const Endpoint& endpoint);
Status Lacking(const Endpoint& endpoint, const GtidSet& read, const GtidSet& executed);

// The server that a source reads, and after a failover its successor. Safe from any thread.
class Server {
 public:
  struct Reign {
    Term term = 0;
    FeedSettings feed;
  };

  Server(FeedSettings first, bool may_fail_over) : may_fail_over_(may_fail_over), reign_{.feed = std::move(first)} {}

  // A connection to that server and not merely to its address. If another answers there and has all that Require was
  // told, a new term begins.
  Result<std::unique_ptr<Connection>> Connect();

  Reign reign() const;
  Term term() const;
  // Fails in a way that passes if the connection is to a past server.
  Result<Term> TermOf(const Connection& connection) const;

  // Records transactions whose rows have been given. Until the first call, and after one with none, there is no
  // failover.
  void Require(const std::optional<GtidSet>& gtids);

 private:
  Status FailOver(Connection& connection);

  const bool may_fail_over_;
  mutable std::mutex mutex_;
  Reign reign_;
  std::optional<GtidSet> required_;
};

}  // namespace aglet::mysql
