// The one binlog connection to a server, which all scans of all jobs share.
//
// A thread reads the stream and queues whole transactions for each subscription that follows it. So a reader inside a
// transaction never waits for the stream or for another reader, and a lost connection costs it nothing. Queues spill to
// scratch. Past a limit, the subscription is parked and the stream comes back for it, as it does for a late one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/gtid.h"
#include "connectors/mysql/binlog/point.h"
#include "connectors/mysql/binlog/router.h"
#include "connectors/mysql/connection.h"

namespace aglet::mysql {

// How far the stream has been read for a subscription.
struct Mark {
  BinlogPosition position;
  uint32_t file_created = 0;
  GtidSet gtids;  // some of those before it
  bool has_all_gtids = false;
  uint32_t unix_seconds = 0;  // of the last event
  bool at_end = false;        // the server has nothing more
};

struct FeedSettings {
  Endpoint endpoint;
  std::string server_name;  // no other server at the address is read
  uint32_t server_id = 0;
  int64_t memory_bytes = 0;  // the process's budget
};

class Feed;
struct Subscriber;

// For one thread at a time. It collects from the moment it is made, so a position that is asked of the server after
// that needs no rewind.
class Subscription {
 public:
  enum class Need {
    kLasting,  // rewinds wait a little for it to start, so that jobs which start together share one
    kBrief,    // for a few events, on which a snapshot or a start is waiting
  };

  // Subscriptions share a connection only if they log in alike. `subject` names what is read, for errors.
  Subscription(const FeedSettings& settings, TableFilter filter, std::string subject, Need need);
  Subscription(const Subscription&) = delete;
  ~Subscription();

  // Once, before the first Next. `file_created` may be 0. If the position is `between` transactions for certain,
  // transactions before it may come too.
  void Start(const BinlogPosition& position, uint32_t file_created, bool between);

  // False if all that lies before mark() has been given, and never between a kStart and its kEnd. Does not wait.
  Result<bool> Next(Event& event) {
    if (rest_.empty()) {
      ARROW_RETURN_NOT_OK(Refill());
      if (rest_.empty()) return false;
    }
    event = Spool::NextEvent(rest_);
    return true;
  }
  // None until the stream has come to the position.
  const std::optional<Mark>& mark() const { return mark_; }

  // Returns early if many events or an error are there, or the stream has come to `position`.
  void Wait(SteadyTime deadline, const BinlogPosition* position);

  // Whether the error of Next means that another server answers at the address.
  bool server_replaced() const;

 private:
  friend Result<uint32_t> FileCreated(const FeedSettings& settings, const BinlogPosition& position,
                                      std::string subject);

  Status Refill();

  std::shared_ptr<Feed> feed_;
  std::shared_ptr<Subscriber> subscriber_;
  std::string block_;
  std::string_view rest_;
  std::optional<Mark> mark_;
};

// When the position's file was begun. Unless the stream has been there it goes there, which also tests the privilege.
Result<uint32_t> FileCreated(const FeedSettings& settings, const BinlogPosition& position, std::string subject);

// The error for a position that the server no longer has.
Status Gone(const Endpoint& endpoint, std::string_view position, std::string_view subject);

}  // namespace aglet::mysql
