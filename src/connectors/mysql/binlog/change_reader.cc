#include "connectors/mysql/binlog/change_reader.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/schema/follow.h"

namespace aglet::mysql {

ChangeReader::ChangeReader(Subscription& subscription, Cursor& cursor, bool with_keys)
    : subscription_(subscription), cursor_(cursor), with_keys_(with_keys), origin_{.term = cursor.at.term} {
  subscription.Start(cursor.at.position, cursor.file_created, /*between=*/!cursor.named_by_user);
}

ChangeReader::~ChangeReader() = default;

Status ChangeReader::Follow(const Table& table, ShardPosition& position) {
  ARROW_ASSIGN_OR_RAISE(Table bound, BindLayout(table, position.layout));
  shards_.push_back({table, position, shards_.size(), std::make_unique<Table>(std::move(bound))});
  by_name_.clear();
  return Status::OK();
}

Result<Changes> ChangeReader::Read(const BinlogPosition* end) {
  ARROW_RETURN_NOT_OK(failure_);
  Changes changes;
  rows_ = bytes_ = 0;
  whole_runs_ = 0;
  origin_listed_ = false;
  failure_ = Fill(end, changes);
  if (!failure_.ok()) {
    if (transaction_.partly_given) return failure_;
    transaction_ = {};
    changes.runs.resize(whole_runs_);
  }
  for (Shard* shard : std::exchange(decoding_, {})) ARROW_RETURN_NOT_OK(FinishPart(*shard, changes));
  transaction_.partly_given = transaction_.has_rows;
  changes.at_barrier = !transaction_.has_rows;
  return changes;
}

Status ChangeReader::FinishPart(Shard& shard, Changes& changes) {
  if (!shard.part) return Status::OK();
  Changes::Part& part = changes.parts[*std::exchange(shard.part, std::nullopt)];
  if (!part.keys.empty()) part.keys.resize(shard.whole_rows);
  return shard.decoder->Finish(std::exchange(shard.whole_rows, 0)).Value(&part.batch);
}

Result<bool> ChangeReader::NextEvent(Event& event) {
  if (held_) {
    event = *std::exchange(held_, std::nullopt);
    return true;
  }
  Result<bool> found = subscription_.Next(event);
  subscription_failed_ = !found.ok();
  if (const std::optional<Mark>& mark = subscription_.mark(); found.ok() && !*found && mark) {
    if (!cursor_.at.gtids && mark->has_all_gtids) cursor_.at.gtids.emplace();
    if (cursor_.at.gtids) cursor_.at.gtids->Add(mark->gtids);
    MoveCursor(mark->position.file, mark->file_created, mark->position.offset);
  }
  return found;
}

// A batch ends between transactions if it can, since only there may the caller commit.
Status ChangeReader::Fill(const BinlogPosition* end, Changes& changes) {
  constexpr int kEventsPerClockReading = 4096;
  const SteadyTime deadline = SteadyNow() + kStepTime;
  const bool continues_transaction = transaction_.partly_given;
  Event event;
  for (int events = 1; transaction_.open || end == nullptr || cursor_.at.position < *end; ++events) {
    const int64_t quarters = transaction_.open ? 4 : 3;
    if (rows_ >= kBatchRows / 4 * quarters || bytes_ >= kBatchBytes / 4 * quarters) break;
    if (continues_transaction && !transaction_.partly_given) break;
    if (events >= kEventsPerClockReading && !transaction_.open) {
      if (SteadyNow() >= deadline) break;
      events = 0;
    }
    ARROW_ASSIGN_OR_RAISE(const bool found, NextEvent(event));
    changes.drained = !found;
    if (!found) {
      const std::optional<Mark>& mark = subscription_.mark();
      if (mark) changes.newest_event = TimePoint(std::chrono::seconds(mark->unix_seconds));
      if (mark && mark->at_end) changes.newest_event.reset();
      if (SteadyNow() >= deadline) break;
      if (end == nullptr || cursor_.at.position < *end) subscription_.Wait(deadline, end);
    } else if (event.type == EventType::kStart) {
      if (!transaction_.open) {
        const TransactionEnd before = Load<TransactionStart>(event.body).after;
        MoveCursor(before.file->name, before.file->created, before.offset);
        if (end != nullptr && cursor_.at.position >= *end) held_ = event;
      }
      if (!held_) Start(event);
      changes.newest_event = TimePoint(std::chrono::seconds(event.unix_seconds));
    } else if (const Status status = OnEvent(event, changes); !status.ok()) {
      return Annotate(status, "binlog " + cursor_.at.position.ToString());
    }
  }
  return Status::OK();
}

void ChangeReader::MoveCursor(const std::string& file, uint32_t created, uint64_t offset) {
  BinlogPosition& position = cursor_.at.position;
  const bool same_file = position.file == file;
  if (same_file ? offset < position.offset : BinlogPosition{file, offset} < position) return;
  cursor_.file_created = created;
  if (same_file && offset == position.offset) return;
  if (!same_file) position.file = file;
  position.offset = offset;
  cursor_.named_by_user = false;
  cursor_.skip_events = cursor_.skip_rows = 0;
}

// Where a file is past 4 GB, one transaction may follow another with no kEnd between them.
void ChangeReader::Start(const Event& event) {
  if (transaction_.open) NoteGtid();
  const auto start = Load<TransactionStart>(event.body);
  if (std::exchange(origin_file_, start.after.file) != start.after.file) origin_.start.file = origin_file_->name;
  origin_.start.offset = start.after.offset;
  origin_.gtid = start.gtid;
  origin_listed_ = false;
  transaction_.open = true;
  transaction_.first = start.first;
  transaction_.gtid_run = start.gtid_run;
  transaction_.passed_over = cursor_.at.Covers(origin_) || event.unix_seconds < cursor_.not_before ||
                             (cursor_.given && cursor_.given->Contains(origin_.gtid));
  if (!transaction_.passed_over) cursor_.not_before = 0;
}

void ChangeReader::NoteGtid() {
  std::optional<GtidSet>& gtids = cursor_.at.gtids;
  if (origin_.gtid.source == nullptr) gtids.reset();
  if (gtids) gtids->Add(*origin_.gtid.source, transaction_.gtid_run, origin_.gtid.number);
}

Status ChangeReader::OnEvent(const Event& event, Changes& changes) {
  if (event.type == EventType::kEnd) {
    const auto end = Load<TransactionEnd>(event.body);
    NoteGtid();
    MoveCursor(end.file->name, end.file->created, end.offset);
    transaction_ = {};
    whole_runs_ = changes.runs.size();
    return Status::OK();
  }
  if (transaction_.passed_over) return Status::OK();
  if (event.has_rows()) return OnRows(event, changes);
  switch (event.type) {
    case EventType::kTableMap: return OnTableMap(event);
    case EventType::kQuery:
    case EventType::kLoadQuery: return OnStatement(event, changes);
    case EventType::kIncident: return Status::Invalid("MySQL reports that it failed to log some changes. ", kWayOn);
    case EventType::kUnknownXa: return OnUnknownXa();
    default: return Status::OK();
  }
}

bool ChangeReader::Concerns(const Shard& shard) const {
  return !shard.position.joined_at || !shard.position.joined_at->Covers(origin_);
}

Status ChangeReader::OnTableMap(const Event& event) {
  ARROW_ASSIGN_OR_RAISE(const MappedTable mapped, MappedTable::Parse(event.body));
  const auto [entry, is_new] = by_name_.try_emplace(mapped.key);
  if (is_new) {
    const auto found = std::ranges::find_if(shards_, [&](const Shard& it) {
      return it.table.SameName(mapped.name, it.table.settings.table) &&
             it.table.SameName(mapped.database, it.table.settings.database);
    });
    entry->second = found == shards_.end() ? nullptr : &*found;
    hints_new_tables_ |= found == shards_.end();
  }
  Shard* shard = entry->second;
  if (by_id_.size() > 4 * shards_.size() && !transaction_.mapped) by_id_.clear();  // ids are not reused for long
  transaction_.mapped = true;
  if (shard == nullptr || !Concerns(*shard)) {
    by_id_.erase(mapped.id);
    return Status::OK();
  }
  by_id_[mapped.id] = shard;
  if (!shard->decoder) {
    ARROW_ASSIGN_OR_RAISE(shard->decoder, RowEventDecoder::Make(*shard->bound));
  }
  return shard->decoder->OnTableMap(mapped.columns, shard->position.layout.columns);
}

Status ChangeReader::OnRows(const Event& event, Changes& changes) {
  const auto found = by_id_.find(ByteReader(event.body).Integer(6));
  if (found == by_id_.end() || (transaction_.first && event.ordinal < cursor_.skip_events)) return Status::OK();
  Shard& shard = *found->second;
  if (!shard.decoder) return Status::Invalid("the columns of ", shard.table.Name(), " change inside a statement");
  if (!shard.part) {
    shard.part = changes.parts.size();
    changes.parts.push_back({.shard = shard.number});
    decoding_.push_back(&shard);
  }
  const size_t ranges = shard.position.ranges.size();
  ARROW_RETURN_NOT_OK(
      shard.decoder->OnRows(event, with_keys_ || ranges > 1 ? &changes.parts[*shard.part].keys : nullptr));
  if ((with_keys_ || ranges > 0) && !std::exchange(origin_listed_, true)) changes.origins.push_back(origin_);

  Changes::Run run{*shard.part, shard.whole_rows, static_cast<uint32_t>(shard.decoder->rows()), event.unix_seconds,
                   static_cast<uint32_t>(changes.origins.size() - 1)};
  shard.whole_rows = run.end;
  rows_ += run.end - run.begin;
  bytes_ += std::ssize(event.body);
  if (transaction_.first &&
      (cursor_.skip_events == 0 ? !transaction_.has_rows : event.ordinal == cursor_.skip_events)) {
    run.begin += std::min<uint64_t>(run.end - run.begin, uint64_t{cursor_.skip_rows} * (event.is_update() ? 2 : 1));
  }
  changes.runs.push_back(run);
  transaction_.has_rows = shard.position.decoded_rows = true;
  return Status::OK();
}

// One statement may name several shards, so no layout changes unless all can follow it.
Status ChangeReader::OnStatement(const Event& event, Changes& changes) {
  ARROW_ASSIGN_OR_RAISE(const auto statement, ParseQueryEvent(event.body, event.type == EventType::kLoadQuery));
  struct Change {
    Shard& shard;
    Layout layout;
    std::unique_ptr<Table> bound;
  };
  std::vector<Change> changed;
  Layout layout;
  for (Shard& shard : shards_) {
    if (!Concerns(shard)) continue;
    const ShardPosition& position = shard.position;
    const Described described = !position.described_at.Covers(origin_) ? Described::kBefore
                                : position.decoded_rows                ? Described::kLaterAndUsed
                                                                       : Described::kLater;
    layout = position.layout;
    ARROW_ASSIGN_OR_RAISE(const bool columns_changed, FollowStatement(statement, shard.table, described, layout));
    if (!columns_changed && layout == position.layout) continue;
    changed.push_back({shard, layout});
    if (!columns_changed) continue;
    ARROW_ASSIGN_OR_RAISE(Table bound, BindLayout(shard.table, layout));
    changed.back().bound = std::make_unique<Table>(std::move(bound));
  }
  for (auto& [shard, new_layout, bound] : changed) {
    shard.position.layout = std::move(new_layout);
    if (!bound) continue;
    ARROW_RETURN_NOT_OK(FinishPart(shard, changes));
    shard.decoder.reset();
    shard.bound = std::move(bound);
  }
  hints_new_tables_ = true;
  return Status::OK();
}

Status ChangeReader::OnUnknownXa() const {
  const Shard& shard = shards_.front();
  // Whoever asks for all that the server has cannot miss what it no longer has.
  if (shard.table.settings.startup == Startup::kEarliestOffset && shard.position.described_at.Covers(origin_)) {
    return Status::OK();
  }
  return Status::Invalid("an XA transaction commits whose changes have been purged from the binlog, and it may have ",
                         "changed ", shard.table.Name(), ". ", kWayOn);
}

}  // namespace aglet::mysql
