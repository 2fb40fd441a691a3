#include "connectors/mysql/load_plan.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace aglet::mysql {

LoadPlan::LoadPlan(std::span<const KeyRange> ranges, int64_t rows, int readers) : readers_(readers), rows_(rows) {
  for (const KeyRange& range : ranges) {
    entries_.push_back({range});
    if (!range.watermark) ++regions_;
  }
}

std::optional<LoadPlan::Region> LoadPlan::Claim() {
  std::unique_lock lock(mutex_);
  Region free;
  changed_.wait_for(lock, kStepTime, [&] {
    free = std::ranges::find_if(entries_, [](const Entry& entry) { return !entry.range.watermark && !entry.claimed; });
    return free != entries_.end() || regions_ == 0;
  });
  if (free == entries_.end()) return std::nullopt;
  free->claimed = true;
  return free;
}

KeyBounds LoadPlan::Bounds(Region region) const {
  const std::lock_guard lock(mutex_);
  return {region == entries_.begin() ? std::nullopt : std::prev(region)->range.last, region->range.last};
}

int LoadPlan::IdleReaders() const {
  const std::lock_guard lock(mutex_);
  return readers_ - regions_;
}

void LoadPlan::Share(Region region, Key last) {
  const std::lock_guard lock(mutex_);
  entries_.insert(std::next(region), {{.last = std::exchange(region->range.last, std::move(last))}});
  ++regions_;
  changed_.notify_all();
}

void LoadPlan::Advance(Region region, std::optional<Key> last, const Point& watermark, int64_t rows) {
  const std::lock_guard lock(mutex_);
  rows_ += rows;
  Region done = region;
  if (last) {
    done = entries_.insert(region, {{.last = std::move(last)}});
  } else if (--regions_ == 0) {
    changed_.notify_all();
  }
  done->range.watermark = watermark;
  if (done != entries_.begin() && std::prev(done)->range.watermark == watermark) entries_.erase(std::prev(done));
  if (std::next(done) != entries_.end() && std::next(done)->range.watermark == watermark) entries_.erase(done);
}

bool LoadPlan::complete() const {
  const std::lock_guard lock(mutex_);
  return regions_ == 0;
}

int64_t LoadPlan::rows() const {
  const std::lock_guard lock(mutex_);
  return rows_;
}

std::vector<KeyRange> LoadPlan::ranges() const {
  const std::lock_guard lock(mutex_);
  std::vector<KeyRange> ranges;
  ranges.reserve(entries_.size());
  for (const Entry& entry : entries_) ranges.push_back(entry.range);
  return ranges;
}

}  // namespace aglet::mysql
