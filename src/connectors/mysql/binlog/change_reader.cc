#include "connectors/mysql/binlog/change_reader.h"

#include <fmt/format.h>

#include <utility>

#include "base/log.h"

namespace aglet::mysql {
namespace {

// From "XA START X'61',X'',1".
std::string_view XaId(std::string_view sql) { return sql.substr(std::min(sql.find("X'"), sql.size())); }

}  // namespace

Result<std::unique_ptr<ChangeReader>> ChangeReader::Make(const Table& table, Cursor start) {
  ARROW_ASSIGN_OR_RAISE(RowEventDecoder decoder, RowEventDecoder::Make(table));
  return std::unique_ptr<ChangeReader>(new ChangeReader(table, std::move(start), std::move(decoder)));
}

ChangeReader::ChangeReader(const Table& table, Cursor start, RowEventDecoder decoder)
    : table_(table), cursor_(std::move(start)), decoder_(std::move(decoder)) {}

Result<Changes> ChangeReader::Read(const std::optional<BinlogPosition>& end, bool with_keys) {
  ARROW_RETURN_NOT_OK(failure_);
  Changes changes;
  failure_ = Fill(end, with_keys, changes);
  int64_t rows = decoder_.rows();
  if (!failure_.ok()) {
    if (transaction_.partly_given) return failure_;
    transaction_ = {};
    rows = whole_rows_;
    changes.keys.resize(with_keys ? rows : 0);
    changes.origins.resize(changes.keys.size());
  }
  ARROW_ASSIGN_OR_RAISE(changes.batch, decoder_.Finish(rows));
  whole_rows_ = 0;
  transaction_.partly_given = transaction_.has_rows;
  changes.at_barrier = !transaction_.has_rows;
  return changes;
}

// A batch ends between transactions if it can, since only there may the caller commit.
Status ChangeReader::Fill(const std::optional<BinlogPosition>& end, bool with_keys, Changes& changes) {
  const SteadyTime deadline = SteadyNow() + kStepTime;
  const bool continues_transaction = transaction_.partly_given;
  Event event;
  while (transaction_.open || !end || cursor_.position < *end) {
    const int64_t quarters = transaction_.has_rows ? 4 : 3;
    if (decoder_.rows() >= kBatchRows / 4 * quarters || decoder_.bytes() >= kBatchBytes / 4 * quarters) break;
    if (continues_transaction && !transaction_.partly_given) break;
    if (!stream_) {
      ARROW_ASSIGN_OR_RAISE(stream_, BinlogStream::Open(table_, cursor_));
      EndTransaction();
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const bool found, stream_->Next(deadline, event));
    if (!found) break;
    if (event.is_heartbeat()) {
      changes.newest_event.reset();
      continue;
    }
    if (event.unix_seconds != 0) changes.newest_event = TimePoint(std::chrono::seconds(event.unix_seconds));
    if (const Status status = OnEvent(event, with_keys, changes); !status.ok()) {
      return Annotate(status, "binlog " + cursor_.position.ToString());
    }
  }
  return Status::OK();
}

Status ChangeReader::OnEvent(const Event& event, bool with_keys, Changes& changes) {
  switch (event.type) {
    case EventType::kGtid:
    case EventType::kAnonymousGtid:
    case EventType::kTaggedGtid: transaction_.open = true; break;
    case EventType::kQuery:
    case EventType::kLoadQuery: return OnQuery(event);
    case EventType::kTableMap:
      transaction_.open = transaction_.begun = transaction_.mapped = true;
      return decoder_.OnTableMap(event.body, cursor_.layout);
    case EventType::kWriteRows:
    case EventType::kUpdateRows:
    case EventType::kDeleteRows:
    case EventType::kWriteRowsV1:
    case EventType::kUpdateRowsV1:
    case EventType::kDeleteRowsV1:
    case EventType::kPartialUpdateRows: return OnRows(event, with_keys, changes);
    case EventType::kXid:
    case EventType::kXaPrepare: EndTransaction(); break;
    case EventType::kIncident: return Status::Invalid("MySQL reports that it failed to log some changes. ", kWayOn);
    default:
      if (!transaction_.open) EndTransaction();
  }
  return Status::OK();
}

Status ChangeReader::OnRows(const Event& event, bool with_keys, Changes& changes) {
  if (!transaction_.mapped) return Status::Invalid("this position is in the middle of a transaction");
  const int64_t rows_before = decoder_.rows();
  ARROW_RETURN_NOT_OK(decoder_.OnRows(event, with_keys ? &changes.keys : nullptr));
  if (decoder_.rows() == rows_before) return Status::OK();
  if (transaction_.is_xa) {
    return Status::NotImplemented("an XA transaction changes ", table_.Name(), ", which is not supported. ", kWayOn);
  }
  changes.origins.resize(changes.keys.size(), cursor_.position);
  changes.seconds.resize(decoder_.rows(), event.unix_seconds);
  transaction_.has_rows = cursor_.decoded_rows = true;
  return Status::OK();
}

// The body is: 8 bytes, the size of the database's name, 2 bytes, the size of the session's settings in 2, 13 more
// bytes for LOAD DATA, the settings, the name, a zero, and the statement.
Status ChangeReader::OnQuery(const Event& event) {
  ByteReader reader(event.body);
  reader.Take(8);
  const uint8_t database_bytes = reader.Byte();
  reader.Take(2);
  reader.Take(reader.Integer(2) + (event.type == EventType::kLoadQuery ? 13 : 0));
  const std::string_view database = reader.Take(database_bytes);
  reader.Byte();
  if (!reader.ok()) return Status::Invalid("a query event is malformed");
  const std::string_view sql = reader.rest();

  switch (const Effect effect = ClassifyStatement(sql, database, table_)) {
    case Effect::kXaStart:
      open_xa_ids_.emplace(XaId(sql));
      transaction_.is_xa = true;
      [[fallthrough]];
    case Effect::kBegin: transaction_.open = transaction_.begun = true; break;
    case Effect::kRollback:
    case Effect::kRollbackToSavepoint:
      // MySQL logs rows that it rolls back only if the transaction also changed a table that cannot roll back.
      if (transaction_.has_rows) {
        return Status::NotImplemented("a transaction that changes ", table_.Name(), " and a non-transactional table ",
                                      "is rolled back, which is not supported. ", kWayOn);
      }
      if (effect == Effect::kRollback) transaction_.begun = false;
      break;
    case Effect::kCommit: transaction_.begun = false; break;
    case Effect::kXaCommit:
    case Effect::kXaRollback: OnXaEnd(effect, sql); break;
    case Effect::kNone: break;
    default: ARROW_RETURN_NOT_OK(OnTableStatement(effect, sql));
  }
  if (!transaction_.begun) EndTransaction();
  return Status::OK();
}

void ChangeReader::OnXaEnd(Effect effect, std::string_view sql) {
  if (open_xa_ids_.erase(std::string(XaId(sql))) > 0 || effect == Effect::kXaRollback) return;
  Log(LogLevel::kWarning, fmt::format("an XA transaction that was prepared before reading began commits at {}; if it "
                                      "changed {}, that change may be missed",
                                      cursor_.position.ToString(), table_.Name()));
}

Status ChangeReader::OnTableStatement(Effect effect, std::string_view sql) {
  const auto stop = [&](std::string_view what) { return Status::Invalid(table_.Name(), " was ", what, ". ", kWayOn); };
  if (effect == Effect::kWrite) {
    return stop("changed by a statement that is logged without its rows; binlog_format must be ROW in every session");
  }
  const bool in_layout = cursor_.position < cursor_.described_at;
  if (in_layout && !cursor_.decoded_rows) return Status::OK();
  if (effect == Effect::kTruncate) return stop("truncated");
  if (effect == Effect::kDrop) return stop("dropped");
  if (effect == Effect::kRename) return stop("renamed or swapped with another table");
  auto layout = FollowAlter(sql, cursor_.layout, table_);
  if (!layout) return stop("altered in a way that may change its rows, its key or a declared column");
  if (in_layout && *layout != cursor_.layout)
    return stop("altered here, so its earlier rows may have had other columns");
  cursor_.layout = *std::move(layout);
  decoder_.OnLayoutChange();
  return Status::OK();
}

void ChangeReader::EndTransaction() {
  const BinlogPosition& end = stream_->position();
  if (end.offset > UINT32_MAX) {  // no connection can start here, so the next file has to be waited for
    transaction_.open = transaction_.begun = transaction_.is_xa = false;
    return;
  }
  transaction_ = {};
  cursor_.position = end;
  cursor_.file_created = stream_->file_created();
  whole_rows_ = decoder_.rows();
}

}  // namespace aglet::mysql
