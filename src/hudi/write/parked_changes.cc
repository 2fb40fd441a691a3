#include "hudi/write/parked_changes.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <utility>

namespace aglet::hudi {
namespace {

constexpr int64_t kBytesPerKey = 64;  // beside its row

}  // namespace

Status ParkedChanges::Add(const ChangeBatch& batch) {
  std::vector<RowKind> kinds = batch.kinds;
  kinds.resize(batch.size(), RowKind::kInsert);
  const auto column = std::make_shared<arrow::UInt8Array>(batch.size(), arrow::Buffer::Wrap(kinds));
  ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, batch.rows->AddColumn(batch.rows->num_columns(), "", column));
  ARROW_ASSIGN_OR_RAISE(SpillFile::Ticket ticket, file_.Put(*rows));
  if (empty()) schema_ = ticket.schema;
  ticket.schema = schema_;
  bytes_ += ticket.bytes + batch.size() * kBytesPerKey;
  tickets_.push_back(std::move(ticket));
  return Status::OK();
}

Status ParkedChanges::Take(const std::function<Status(ChangeBatch)>& consume) {
  bytes_ = 0;
  for (const SpillFile::Ticket& ticket : std::exchange(tickets_, {})) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, file_.Get(ticket));
    const int last = rows->num_columns() - 1;
    const auto* kinds = rows->column_data(last)->GetValues<RowKind>(1);
    ChangeBatch batch{.kinds = {kinds, kinds + rows->num_rows()}};
    ARROW_ASSIGN_OR_RAISE(batch.rows, rows->RemoveColumn(last));
    ARROW_RETURN_NOT_OK(consume(std::move(batch)));
  }
  file_.Clear();
  return Status::OK();
}

}  // namespace aglet::hudi
