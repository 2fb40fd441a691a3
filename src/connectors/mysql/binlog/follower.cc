#include "connectors/mysql/binlog/follower.h"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/gather.h"
#include "connectors/mysql/binlog/start.h"

namespace aglet::mysql {
namespace {

// A migration may make a thousand shards one by one.
constexpr Duration kSearchInterval{500};

// The watermarks that the cursor has passed become the earliest point, and so can be merged.
void ForgetPassedRanges(const Point& cursor, std::vector<KeyRange>& ranges) {
  std::vector<KeyRange> kept;
  for (KeyRange& range : ranges) {
    if (range.watermark && cursor.Covers(*range.watermark)) range.watermark = Point{};
    if (!kept.empty() && kept.back().watermark == range.watermark) kept.pop_back();
    kept.push_back(std::move(range));
  }
  if (kept.size() == 1 && kept[0].watermark == Point{}) kept.clear();
  ranges = std::move(kept);
}

}  // namespace

Follower::Follower(Shards& shards, SourcePosition& position, const Clock& clock)
    : shards_(shards), position_(position), clock_(clock), backoff_(shards.settings().endpoint.timeout) {
  Subscribe();
}

void Follower::Subscribe() {
  reader_.reset();
  subscription_ = std::make_unique<Subscription>(shards_.server().reign().feed, shards_.Filter(),
                                                 shards_.settings().Name(), Subscription::Need::kLasting);
}

Status Follower::Start() {
  shards_.server().Require(position_.Gtids());
  auto reader = std::make_unique<ChangeReader>(*subscription_, position_.cursor, /*with_keys=*/false);
  for (size_t i = 0; i < position_.shards.size(); ++i) {
    ARROW_RETURN_NOT_OK(reader->Follow(shards_.tables[i], position_.shards[i]));
  }
  reader_ = std::move(reader);
  may_have_new_shards_ = shards_.is_pattern();
  return Status::OK();
}

Status Follower::Reattach() {
  // Hundreds of jobs come here together, and the server allows only so many connections.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  reader_.reset();
  late_reader_.reset();
  Server& server = shards_.server();
  ARROW_ASSIGN_OR_RAISE(const auto connection, server.Connect());
  Subscribe();
  if (position_.cursor.at.term != server.term()) {
    ARROW_RETURN_NOT_OK(Relocate(shards_.settings(), server, *connection, position_));
  }
  return Start();
}

Result<SplitReader::Step> Follower::Next(const std::optional<Point>& end) {
  ARROW_RETURN_NOT_OK(failure_);
  if (!backoff_.Wait()) return Step{.at_barrier = at_barrier()};
  Result<Step> step = Advance(end);
  if (step.ok()) {
    if (reader_->healthy()) backoff_.Reset();
    return step;
  }
  const bool reader_failed = reader_ && !reader_->healthy() && !unassembled_;
  const bool has_waited = reader_failed && reader_->subscription_failed() && !subscription_->server_replaced();
  const bool is_final = has_waited || (reader_failed && !between_transactions_);
  failure_ = is_final ? step.status() : backoff_.Absorb(step.status());
  if (reader_failed) reader_.reset();
  // The caller learns first whether it may still commit.
  return Step{.at_barrier = at_barrier()};
}

Result<SplitReader::Step> Follower::Advance(const std::optional<Point>& end) {
  const Point& cursor = position_.cursor.at;
  if (!between_transactions_ || unassembled_) return ReadChanges(loaded_ ? position_.FirstUnpassed() : nullptr);
  if (!reader_ || cursor.term != shards_.server().term()) ARROW_RETURN_NOT_OK(Reattach());
  if (loaded_) {
    if (const Point* watermark = position_.FirstUnpassed()) return ReadChanges(watermark);
    return Step{.batch = *std::exchange(loaded_, std::nullopt), .at_barrier = moved_.empty()};
  }
  if (!reader_->healthy()) return ReadChanges(nullptr);
  if (!moved_.empty()) return position_.FirstUnpassed() ? ReadChanges(nullptr) : GiveMovedRows();

  const bool at_end = end && (end->term == cursor.term ? cursor.Covers(*end) : drained_ && !position_.cursor.given);
  if (may_have_new_shards_ && (at_end || SteadyNow() >= next_search_)) ARROW_RETURN_NOT_OK(FindNewShards());
  const bool must_load = std::ranges::any_of(position_.shards, &ShardPosition::unloaded);
  if (must_load && (late_reader_ || at_end || drained_)) return LoadLateShard();
  if (!at_end) return ReadChanges(end ? &*end : nullptr);
  current_at_ = clock_.Now();
  return Step{.finished = true};
}

Result<SplitReader::Step> Follower::ReadChanges(const Point* end) {
  if (!unassembled_) {
    notes_moves_ = !moved_.empty() || RowsMayHaveMoved();
    reader_->set_with_keys(notes_moves_);
    const bool in_term = end != nullptr && end->term == position_.cursor.at.term;
    ARROW_ASSIGN_OR_RAISE(unassembled_, reader_->Read(in_term ? &end->position : nullptr));
  }
  ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, Assemble(*unassembled_));
  const Changes changes = *std::exchange(unassembled_, std::nullopt);
  between_transactions_ = changes.at_barrier;
  drained_ = changes.drained;
  may_have_new_shards_ |= reader_->TakeHintOfNewTables() && shards_.is_pattern();
  if (between_transactions_) ForgetPassed();
  if (reader_->healthy()) NoteTime(changes);
  return Step{.batch = std::move(batch), .at_barrier = at_barrier()};
}

void Follower::NoteTime(const Changes& changes) {
  if (changes.newest_event > TimePoint()) {
    current_at_ = std::max(current_at_.load(), *changes.newest_event - shards_.tables[0].clock_lead);
  } else if (changes.drained && subscription_->mark() && subscription_->mark()->at_end) {
    current_at_ = clock_.Now();
  }
}

std::optional<Duration> Follower::lag() const {
  const TimePoint current_at = current_at_;
  if (current_at == TimePoint()) return std::nullopt;
  return std::max(clock_.Now() - current_at, Duration{});
}

bool Follower::RowsMayHaveMoved() const {
  const auto is_ahead = [](const ShardPosition& shard) { return !shard.ranges.empty() && !shard.joined_at; };
  return position_.shards.size() > 1 && std::ranges::any_of(position_.shards, is_ahead);
}

Result<SplitReader::Step> Follower::GiveMovedRows() {
  ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, moved_.Take(shards_.tables));
  return Step{.batch = std::move(batch), .at_barrier = at_barrier()};
}

void Follower::ForgetPassed() {
  Cursor& cursor = position_.cursor;
  if (cursor.given && cursor.at.gtids && cursor.at.gtids->Contains(*cursor.given)) cursor.given.reset();
  bool loading = false;
  for (ShardPosition& shard : position_.shards) {
    if (cursor.at.Covers(shard.described_at)) shard.described_at = {};
    if (!shard.ranges.empty()) ForgetPassedRanges(cursor.at, shard.ranges);
    if (shard.ranges.empty()) shard.joined_at.reset();
    loading |= !shard.ranges.empty();
  }
  if (!loading) order_.reset();
  shards_.server().Require(cursor.at.gtids);
}

Status Follower::FindNewShards() {
  ARROW_ASSIGN_OR_RAISE(const auto connection, shards_.server().Connect());
  const size_t known = position_.shards.size();
  ARROW_RETURN_NOT_OK(shards_.AddNew(*connection, position_));
  for (size_t i = known; i < position_.shards.size(); ++i) {
    const Status followed = reader_->Follow(shards_.tables[i], position_.shards[i]);
    if (!followed.ok()) reader_.reset();
    ARROW_RETURN_NOT_OK(followed);
  }
  may_have_new_shards_ = false;
  next_search_ = SteadyNow() + kSearchInterval;
  return Status::OK();
}

// A row may have moved here from another shard, so its deletion there is given first. Meanwhile the cursor moves only
// from one watermark to the next, since a change that it passed could belong to rows that the chunk has yet to give.
Result<SplitReader::Step> Follower::LoadLateShard() {
  if (!late_reader_) {
    ARROW_ASSIGN_OR_RAISE(late_load_, FirstLoad::Make(shards_, position_, FirstLoad::Part::kLateShards, 1));
    late_reader_ = late_load_->MakeReader();
  }
  Result<Step> step = late_reader_->Next();
  if (step.ok()) late_load_->Store(position_);
  if (!step.ok() || late_load_->complete()) late_reader_.reset();
  ARROW_RETURN_NOT_OK(step);
  loaded_ = std::move(step->batch);
  return Step{.at_barrier = false};
}

Result<std::vector<size_t>> Follower::LocateRanges(const Changes::Part& part) {
  std::vector<Key> bounds;
  for (const KeyRange& range : position_.shards[part.shard].ranges) {
    if (range.last) bounds.push_back(*range.last);
  }
  if (bounds.empty()) return std::vector<size_t>();
  if (std::exchange(ordered_shard_, part.shard) != part.shard || !order_) order_.emplace(shards_.tables[part.shard]);
  return order_->Locate(part.keys, bounds);
}

Result<ChangeBatch> Follower::Assemble(Changes& changes) {
  std::vector<std::vector<size_t>> ranges_of_rows;
  for (const Changes::Part& part : changes.parts) {
    ARROW_ASSIGN_OR_RAISE(ranges_of_rows.emplace_back(), LocateRanges(part));
  }
  std::vector<std::vector<uint32_t>> seconds(changes.parts.size());
  std::vector<RowRef> rows;
  for (const Changes::Run& run : changes.runs) {
    const ShardPosition& shard = position_.shards[changes.parts[run.part].shard];
    const std::vector<size_t>& places = ranges_of_rows[run.part];
    seconds[run.part].resize(run.end, run.unix_seconds);
    for (uint32_t row = run.begin; row < run.end; ++row) {
      bool shown = false;
      if (!shard.ranges.empty()) {
        const std::optional<Point>& watermark = shard.ranges[places.empty() ? 0 : places[row]].watermark;
        shown = !watermark || watermark->Covers(changes.origins[run.origin]);
      }
      if (!shown) rows.push_back({run.part, row});
      // A late shard's rows are given after the changes before their watermark.
      if (notes_moves_ && !(shown && shard.joined_at)) moved_.Note(changes, {run.part, row}, shown);
    }
  }
  if (notes_moves_) ARROW_RETURN_NOT_OK(moved_.Keep(changes));
  if (rows.empty()) return ChangeBatch{};

  std::vector<RecordBatchPtr> batches;
  for (size_t i = 0; i < changes.parts.size(); ++i) {
    ChangeBatch& batch = changes.parts[i].batch;
    seconds[i].resize(batch.size());
    ARROW_RETURN_NOT_OK(shards_.tables[changes.parts[i].shard].metadata.AddTo(batch, seconds[i]));
    batches.push_back(batch.rows);
  }
  if (batches.size() == 1 && std::ssize(rows) == batches[0]->num_rows()) return std::move(changes.parts[0].batch);
  ChangeBatch kept;
  for (const auto& [part, row] : rows) kept.kinds.push_back(changes.parts[part].batch.kind(row));
  if (std::ranges::count(kept.kinds, RowKind::kInsert) == std::ssize(rows)) kept.kinds.clear();
  ARROW_ASSIGN_OR_RAISE(kept.rows, GatherRows(batches[rows[0].batch]->schema(), batches, rows));
  return kept;
}

}  // namespace aglet::mysql
