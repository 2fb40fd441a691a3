#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/clock.h"
#include "base/source.h"
#include "connectors/mysql/backoff.h"
#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/binlog/feed.h"
#include "connectors/mysql/binlog/moved_rows.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/first_load.h"
#include "connectors/mysql/key.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/shards.h"

namespace aglet::mysql {

// The changes after a first load, less those that the load already showed. It moves to a server's successor, and loads
// the shards that appear.
class Follower {
 public:
  // Subscribes at once. Keeps `position` in step with what it has given.
  Follower(Shards& shards, SourcePosition& position, const Clock& clock);

  // Once the position is known. From here on the changes are collected, even while a first load runs.
  Status Start();

  // Finishes at `end`, if there is one.
  Result<SplitReader::Step> Next(const std::optional<Point>& end);

  // It grows while nothing is read, whatever the reason. None until the binlog has told a time. Safe from any thread.
  std::optional<Duration> lag() const;

 private:
  using Step = SplitReader::Step;

  void Subscribe();
  Status Reattach();
  Result<Step> Advance(const std::optional<Point>& end);
  Result<Step> ReadChanges(const Point* end);
  Result<Step> LoadLateShard();
  Result<Step> GiveMovedRows();
  bool RowsMayHaveMoved() const;
  Status FindNewShards();
  Result<ChangeBatch> Assemble(Changes& changes);
  // For each row of a part, the range of its key. Empty if there is no choice.
  Result<std::vector<size_t>> LocateRanges(const Changes::Part& part);
  void ForgetPassed();
  void NoteTime(const Changes& changes);
  bool at_barrier() const { return between_transactions_ && !unassembled_ && !loaded_ && moved_.empty(); }

  Shards& shards_;
  SourcePosition& position_;
  const Clock& clock_;
  std::unique_ptr<Subscription> subscription_;
  std::unique_ptr<ChangeReader> reader_;
  Backoff backoff_;
  Status failure_;
  bool between_transactions_ = true;
  bool drained_ = false;
  std::optional<Changes> unassembled_;  // comparing their keys needs the server, which is away
  std::optional<KeyOrder> order_;
  size_t ordered_shard_ = 0;
  MovedRows moved_;
  bool notes_moves_ = false;  // in the changes under way

  bool may_have_new_shards_ = false;
  SteadyTime next_search_;
  std::unique_ptr<FirstLoad> late_load_;
  std::unique_ptr<SplitReader> late_reader_;
  std::optional<ChangeBatch> loaded_;    // rows of a late shard, which wait for the changes before their watermark
  std::atomic<TimePoint> current_at_{};  // by our clock, when the server last had no more than has been given
};

}  // namespace aglet::mysql
