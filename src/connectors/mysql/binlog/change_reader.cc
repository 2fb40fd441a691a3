#include "connectors/mysql/binlog/change_reader.h"

#include <fmt/format.h>

#include <utility>

#include "base/log.h"
#include "connectors/mysql/schema/follow.h"

namespace aglet::mysql {
namespace {

// From "XA START X'61',X'',1".
std::string_view XaId(std::string_view sql) { return sql.substr(std::min(sql.find("X'"), sql.size())); }

}  // namespace

Result<std::unique_ptr<ChangeReader>> ChangeReader::Make(const Table& table, Cursor start) {
  std::unique_ptr<ChangeReader> reader(new ChangeReader(table, std::move(start)));
  ARROW_RETURN_NOT_OK(reader->BindDecoder());
  return reader;
}

ChangeReader::ChangeReader(const Table& table, Cursor start) : table_(table), cursor_(std::move(start)) {}

Status ChangeReader::BindDecoder() {
  ARROW_ASSIGN_OR_RAISE(bound_, BindLayout(table_, cursor_.layout));
  ARROW_ASSIGN_OR_RAISE(decoder_, RowEventDecoder::Make(bound_));
  return Status::OK();
}

Result<Changes> ChangeReader::Read(const std::optional<BinlogPosition>& end, bool with_keys) {
  ARROW_RETURN_NOT_OK(failure_);
  if (std::exchange(layout_changed_, false)) ARROW_RETURN_NOT_OK(BindDecoder());
  Changes changes;
  failure_ = Fill(end, with_keys, changes);
  int64_t rows = decoder_->rows();
  if (!failure_.ok()) {
    if (transaction_.partly_given) return failure_;
    transaction_ = {};
    rows = whole_rows_;
    changes.keys.resize(with_keys ? rows : 0);
    changes.origins.resize(changes.keys.size());
  }
  ARROW_ASSIGN_OR_RAISE(changes.batch, decoder_->Finish(rows));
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
    if (decoder_->rows() >= kBatchRows / 4 * quarters || decoder_->bytes() >= kBatchBytes / 4 * quarters) break;
    if (layout_changed_ || (continues_transaction && !transaction_.partly_given)) break;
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
      return decoder_->OnTableMap(event.body, cursor_.layout.columns);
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
  const int64_t rows_before = decoder_->rows();
  ARROW_RETURN_NOT_OK(decoder_->OnRows(event, with_keys ? &changes.keys : nullptr));
  if (decoder_->rows() == rows_before) return Status::OK();
  if (transaction_.is_xa) {
    return Status::NotImplemented("an XA transaction changes ", table_.Name(), ", which is not supported. ", kWayOn);
  }
  changes.origins.resize(changes.keys.size(), cursor_.position);
  changes.seconds.resize(decoder_->rows(), event.unix_seconds);
  transaction_.has_rows = cursor_.decoded_rows = true;
  return Status::OK();
}

Status ChangeReader::OnQuery(const Event& event) {
  ARROW_ASSIGN_OR_RAISE(const auto statement, ParseQueryEvent(event.body, event.type == EventType::kLoadQuery));
  const std::string_view sql = statement.sql;
  switch (const Effect effect = ClassifyStatement(sql)) {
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
    case Effect::kNone: ARROW_RETURN_NOT_OK(OnTableStatement(statement));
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

Status ChangeReader::OnTableStatement(const LoggedStatement& statement) {
  const Described described = cursor_.position >= cursor_.described_at ? Described::kBefore
                              : cursor_.decoded_rows                   ? Described::kLaterAndUsed
                                                                       : Described::kLater;
  return FollowStatement(statement, table_, described, cursor_.layout).Value(&layout_changed_);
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
  whole_rows_ = decoder_->rows();
}

}  // namespace aglet::mysql
