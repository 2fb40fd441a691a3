#include "connectors/mysql/binlog/follower.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/gather.h"

namespace aglet::mysql {

BinlogReader::BinlogReader(const Table& table, const Clock& clock, SourcePosition& position)
    : table_(table), clock_(clock), position_(position), order_(table), backoff_(table.settings.endpoint.timeout) {}

Result<SplitReader::Step> BinlogReader::Next(const std::optional<BinlogPosition>& end) {
  if (!backoff_.Wait()) return SplitReader::Step{};
  Result<SplitReader::Step> step = Read(end);
  if (step.ok() || !at_barrier_) return step;
  changes_.reset();
  ARROW_RETURN_NOT_OK(backoff_.Absorb(step.status()));
  return SplitReader::Step{};
}

Result<SplitReader::Step> BinlogReader::Read(const std::optional<BinlogPosition>& end) {
  if (!changes_) {
    ARROW_ASSIGN_OR_RAISE(changes_, ChangeReader::Make(table_, position_.cursor));
  }
  ForgetPassedRanges();
  const bool overlaps_load = !position_.ranges.empty();
  ARROW_ASSIGN_OR_RAISE(Changes changes, changes_->Read(end, /*with_keys=*/overlaps_load));
  if (overlaps_load && changes.batch.size() > 0) {
    ARROW_ASSIGN_OR_RAISE(changes.batch, DropLoaded(changes));
  }
  ARROW_RETURN_NOT_OK(table_.metadata.AddTo(changes.batch, changes.seconds));
  if (changes_->healthy()) backoff_.Reset();
  at_barrier_ = changes.at_barrier;
  if (at_barrier_) {
    position_.cursor = changes_->cursor();
    ForgetPassedRanges();
  }
  const bool finished = at_barrier_ && end && position_.cursor.position >= *end;
  const Duration lag = changes.newest_event ? clock_.Now() + table_.clock_lead - *changes.newest_event : Duration{};
  if (changes_->healthy()) lag_ = finished ? Duration{} : std::max(lag, Duration{});
  return SplitReader::Step{.batch = std::move(changes.batch), .at_barrier = at_barrier_, .finished = finished};
}

Result<ChangeBatch> BinlogReader::DropLoaded(Changes& changes) {
  std::vector<Key> bounds;
  for (const KeyRange& range : position_.ranges) {
    if (range.last) bounds.push_back(*range.last);
  }
  ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> ranges, order_.Locate(changes.keys, bounds));
  ChangeBatch kept;
  std::vector<RowRef> rows;
  for (uint32_t row = 0; row < ranges.size(); ++row) {
    if (changes.origins[row] < position_.ranges[ranges[row]].watermark) continue;
    changes.seconds[rows.size()] = changes.seconds[row];
    rows.push_back({.batch = 0, .row = row});
    if (!changes.batch.kinds.empty()) kept.kinds.push_back(changes.batch.kinds[row]);
  }
  if (!rows.empty()) {
    ARROW_ASSIGN_OR_RAISE(kept.rows, GatherRows(table_.schema, std::span(&changes.batch.rows, 1), rows));
  }
  return kept;
}

void BinlogReader::ForgetPassedRanges() {
  const BinlogPosition& now = position_.cursor.position;
  std::vector<KeyRange> ranges;
  for (KeyRange& range : position_.ranges) {
    if (range.watermark < now) range.watermark = now;
    if (!ranges.empty() && ranges.back().watermark == range.watermark) ranges.pop_back();
    ranges.push_back(std::move(range));
  }
  if (ranges.size() == 1 && ranges[0].watermark == now) ranges.clear();
  position_.ranges = std::move(ranges);
}

}  // namespace aglet::mysql
