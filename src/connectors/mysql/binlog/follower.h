#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/clock.h"
#include "base/source.h"
#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/key.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// The changes after a first load, less those that the load already showed. Reconnects when it can do so at a barrier.
class BinlogReader {
 public:
  // Keeps the cursor and ranges of `position` in step with what it has given.
  BinlogReader(const Table& table, const Clock& clock, SourcePosition& position);

  // Finishes at `end`, if there is one.
  Result<SplitReader::Step> Next(const std::optional<BinlogPosition>& end);

  // Safe from any thread.
  Duration lag() const { return lag_; }

 private:
  Result<SplitReader::Step> Read(const std::optional<BinlogPosition>& end);
  Result<ChangeBatch> DropLoaded(Changes& changes);
  void ForgetPassedRanges();

  const Table& table_;
  const Clock& clock_;
  SourcePosition& position_;
  std::unique_ptr<ChangeReader> changes_;
  KeyOrder order_;
  Backoff backoff_;
  bool at_barrier_ = true;
  std::atomic<Duration> lag_{};
};

}  // namespace aglet::mysql
