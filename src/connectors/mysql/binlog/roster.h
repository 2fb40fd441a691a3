// The subscribers of one feed, and where its stream should be to serve them. The feed's lock guards it all.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/feed.h"
#include "connectors/mysql/binlog/router.h"
#include "connectors/mysql/binlog/spool.h"

namespace aglet::mysql {

// The feed's side of a subscription. Unless it is following, its queue ends at `next`.
struct Subscriber : Router::Inbox {
  Subscriber(TableFilter wanted, BlockStore& store) : Inbox(std::move(wanted), store), queue(store) {}

  // Set by the subscription.
  std::string subject;
  bool brief = false;
  SteadyTime made_at = SteadyNow();
  std::optional<BinlogPosition> start;
  bool starts_between = false;
  bool closed = false;
  const BinlogPosition* awaited = nullptr;
  bool waiting = false;
  std::condition_variable ready;

  // Set by the feed.
  bool routed = false;
  bool started = false;
  BinlogPosition collected_since;  // until it has started
  BinlogPosition next;
  uint32_t next_file_created = 0;
  std::optional<Mark> parked_at;
  std::optional<SteadyTime> parked_since;  // and has had room
  bool was_live = false;                   // it has been at the server's end
  Spool queue;
  Status failure;
  bool server_replaced = false;
};

class Roster {
 public:
  // What the stream is to do.
  struct Course {
    std::optional<BinlogPosition> move_to;
    bool read = false;
  };
  // How the stream stands, if there is one.
  struct Pass {
    SteadyTime began;
    bool caught_up = false;
    bool looking_back = false;  // for prepared XA work, which must not be interrupted
  };

  Roster(Router& router, const Mark& head, int64_t memory_bytes);

  void Add(std::shared_ptr<Subscriber> subscriber);

  // Starts it if it has already collected all from its start on, and need not wait for the feed's thread.
  bool TryStartAtOnce(Subscriber& subscriber);

  // The rest is called between transactions.

  // Takes in the subscriptions that have been made, started or closed.
  void Update();
  // Lets those follow whose turn it is: no transaction lies between `quiet_since` and the head.
  void Admit(const BinlogPosition& quiet_since);
  Course Steer(const std::optional<Pass>& pass);
  // Whether Admit may have to act once the head has come here.
  bool IsExpected(const BinlogPosition& position) const { return next_turn_ && *next_turn_ <= position; }

  // Queues the subscriber's pending transactions, which end at the head.
  Status Deliver(Subscriber& subscriber, bool scratch_is_full);
  void ParkAll(bool live);
  bool AnyStartedFollower() const;
  bool HasRoom(const Subscriber& subscriber) const { return subscriber.queue.bytes() < room_bytes_; }
  // Whether the stream should be told that it has room again.
  bool IsHungry(const Subscriber& subscriber) const { return subscriber.queue.bytes() < room_bytes_ / 2; }

  void NoteFile(const BinlogFile& file) { files_[file.name] = file.created; }
  // Zero if the stream has not been there.
  uint32_t FileCreated(const std::string& name) const;

  // Has WakeArrived tell the subscriber when the head reaches what it awaits.
  void Await(const BinlogPosition& position);
  void WakeArrived();

  // Ends those that have started and stand at `position`, or all that have started.
  void Fail(const BinlogPosition* position, const std::function<Status(const Subscriber&)>& error,
            bool server_replaced = false);

  // For errors.
  Endpoint endpoint;

 private:
  bool WantsTurn(const Subscriber& subscriber) const;
  void Start(Subscriber& subscriber);
  void Join(Subscriber& subscriber);
  void Park(Subscriber& subscriber);
  bool CheckFile(Subscriber& subscriber);

  Router& router_;
  const Mark& head_;
  int64_t room_bytes_;
  std::vector<std::shared_ptr<Subscriber>> subscribers_;
  std::map<std::string, uint32_t> files_;
  std::optional<BinlogPosition> next_turn_;
  std::optional<BinlogPosition> first_awaited_;
  SteadyTime last_start_;   // of a lasting subscription
  bool in_series_ = false;  // jobs are being opened one after another
};

}  // namespace aglet::mysql
