// Shares the work on a stream of messages among readers, and keeps each partition's order.
//
// Any reader may take the next chunk of messages and decode it, so one partition can keep all busy. Chunks are then
// given out in their order, each once those before it from the same partitions have been through the job. The offsets
// move only then, so every step ends at a barrier.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/split_source.h"
#include "connectors/formats/rejects.h"
#include "connectors/kafka/itinerary.h"
#include "connectors/kafka/message_decoder.h"

namespace aglet::kafka {

// Safe from any thread.
class Feed {
 public:
  Feed(Client& client, const Settings& settings, const MessageLayout& layout, formats::Rejects& rejects,
       const Runtime& runtime);

  // Readers that finish at the end of the itinerary.
  Result<Stage> Read(StageKind kind, Itinerary itinerary);
  // Readers that go on from there for good.
  Result<Stage> Follow();
  // They take this up in passing.
  void Extend(Itinerary growth);
  // Ends the readers after what they have given.
  void Fail(const Status& failure);

  Offsets offsets() const;
  std::vector<SplitSource::Split> splits() const;
  SourceProgress progress() const;

 private:
  class Reader;

  struct Split {
    Partition partition;
    int64_t next = 0;
    int64_t time_ms = -1;  // of the message before that
    bool at_end = false;
    bool held = false;  // by a reader whose batch may still be on its way
  };

  struct Advance {
    int32_t split;
    int64_t next;
    int64_t time_ms;
    bool at_end;
  };

  struct Chunk {
    std::optional<Decoded> decoded;
    std::vector<Advance> advances;
  };

  Result<Stage> MakeStage(StageKind kind);
  Result<SplitReader::Step> Next(MessageDecoder& decoder, std::vector<int32_t>& held);

  // These are called with the lock.
  void Adopt(Itinerary itinerary);
  void Release(std::vector<int32_t>& held);
  bool CanDeliver() const;
  Result<SplitReader::Step> Deliver(std::vector<int32_t>& held);
  Status Steer();
  void FetchAndDecode(std::unique_lock<std::mutex>& lock, MessageDecoder& decoder);

  const MessageLayout& layout_;
  formats::Rejects& rejects_;
  const Clock& clock_;
  const size_t readers_;

  mutable std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  Fetcher fetcher_;  // while polling_, it is that reader's
  bool polling_ = false;
  bool following_ = false;
  std::deque<Offsets> legs_;  // after the current one
  std::vector<Itinerary> growth_;
  std::vector<Split> splits_;
  std::deque<Chunk> chunks_;
  size_t holders_ = 0;
  int64_t offsets_to_pass_ = 0;
  int64_t offsets_passed_ = 0;
  Status failure_;
};

}  // namespace aglet::kafka
