// A connection to a cluster, and the questions that are put to it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/kafka/partition.h"
#include "connectors/kafka/properties.h"

namespace aglet::kafka {

// Owns an object of librdkafka's.
template <auto kDestroy>
struct Destroyer {
  void operator()(auto* object) const { kDestroy(object); }
};
template <typename T, void (*kDestroy)(T*)>
using Owned = std::unique_ptr<T, Destroyer<kDestroy>>;

// How long a request is tried. It then fails with an IOError; one that cannot succeed fails at once, as Invalid.
struct Patience {
  Duration time = std::chrono::seconds(30);
  std::stop_token stop;
};

// Safe from any thread.
class Client {
 public:
  // The place of a partition's first and next message, in place of a time.
  static constexpr int64_t kEarliest = RD_KAFKA_OFFSET_SPEC_EARLIEST;
  static constexpr int64_t kLatest = RD_KAFKA_OFFSET_SPEC_LATEST;

  struct Found {
    Offsets offsets;
    Offsets timestamps;  // when a time was asked for
  };

  // Sizes the fetches and their queue by `memory_bytes`.
  static Result<std::unique_ptr<Client>> Open(ClientSettings settings, int64_t memory_bytes);

  rd_kafka_t* handle() const { return handle_.get(); }
  const std::string& servers() const { return settings_.servers(); }

  // Of `topics`, which must exist, or else of all that match `pattern`. Until one has succeeded, it gives up as soon as
  // the brokers have refused, since the options are then most likely wrong.
  Result<Survey> TakeSurvey(std::vector<std::string> topics, const std::string& pattern, const Patience& patience = {});

  // The first message at or after a time, in those partitions that have one. kLatest stops before an open transaction,
  // unless that is to be read or `with_open` is given.
  Result<Found> FindOffsets(std::span<const Partition> partitions, int64_t time_ms, const Patience& patience = {},
                            bool with_open = false);

  // Of those partitions in which the group has one.
  Result<Offsets> GroupOffsets(const std::string& group, std::span<const Partition> partitions);
  Status SetGroupOffsets(const std::string& group, const Offsets& offsets, const Patience& patience);

  // What last went wrong with a connection, for a message.
  std::string trouble() const;

 private:
  using Send = std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;
  // Takes the answer. An IOError has the request sent again.
  using Receive = std::function<Status(rd_kafka_event_t*)>;

  explicit Client(ClientSettings settings) : settings_(std::move(settings)) {}

  Status Request(const Patience& patience, const Send& send, const Receive& receive);
  Status CheckFirstContact() const;
  Result<std::vector<std::string>> MatchingTopics(const std::string& pattern);

  static void OnError(rd_kafka_t* handle, int error, const char* reason, void* client);
  static int OnSocket(int domain, int type, int protocol, void* client);

  const ClientSettings settings_;
  std::atomic<bool> surveyed_ = false;

  mutable std::mutex mutex_;  // guards the members up to handle_
  std::string trouble_;
  bool refused_ = false;  // a login or a certificate
  int times_all_down_ = 0;

  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace aglet::kafka
