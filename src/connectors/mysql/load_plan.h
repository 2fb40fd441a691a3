#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "connectors/mysql/key.h"
#include "connectors/mysql/position.h"

namespace aglet::mysql {

// Which keys of a first load have been given, and which reader has the rest. Safe from any thread.
// A region is a range without a watermark. Only the reader that claimed it changes it.
class LoadPlan {
  struct Entry {
    KeyRange range;
    bool claimed = false;
  };

 public:
  using Region = std::list<Entry>::iterator;

  LoadPlan(std::span<const KeyRange> ranges, int64_t rows, int readers);

  // Waits up to a step for a region that no reader has.
  std::optional<Region> Claim();
  KeyBounds Bounds(Region region) const;

  // How many readers there is no region for.
  int IdleReaders() const;
  // Leaves the region's keys after `last` to another reader.
  void Share(Region region, Key last);

  // Records that the region's rows up to `last` were given as of the watermark. Without `last`, the region is gone.
  void Advance(Region region, std::optional<Key> last, const Point& watermark, int64_t rows);

  bool complete() const;
  int64_t rows() const;
  std::vector<KeyRange> ranges() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> entries_;
  int readers_;
  int regions_ = 0;
  int64_t rows_;
};

}  // namespace aglet::mysql
