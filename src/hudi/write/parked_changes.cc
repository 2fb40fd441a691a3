#include "hudi/write/parked_changes.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/team.h"

namespace aglet::hudi {
namespace {

constexpr int64_t kBytesPerKey = 64;  // beside its row

}  // namespace

Status ParkedChanges::Add(const ChangeBatch& batch, std::span<const KeyHash> hashes) {
  std::vector<RowKind> kinds = batch.kinds;
  kinds.resize(batch.size(), RowKind::kInsert);
  const auto column = std::make_shared<arrow::UInt8Array>(batch.size(), arrow::Buffer::FromVector(std::move(kinds)));
  ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, batch.rows->AddColumn(batch.rows->num_columns(), "", column));
  if (!schema_) schema_ = rows->schema();
  if (!divided()) {
    bytes_ += batch.size() * kBytesPerKey;
    return Store(*rows, parts_[0]);
  }

  const uint32_t number = gathering_.size();
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    const bool is_replaced =
        batch.kind(row) == RowKind::kUpdateBefore && row + 1 < hashes.size() && hashes[row + 1] == hashes[row];
    if (is_replaced && !keeps_before_images_) continue;
    bytes_ += kBytesPerKey;
    parts_[hashes[row].shard() % parts_.size()].gathering.push_back({number, row});
  }
  gathering_bytes_ += BatchBytes(*rows) + hashes.size() * sizeof(RowRef);
  gathering_.push_back(std::move(rows));
  return gathering_bytes_ < kBatchBytes ? Status::OK() : StoreGathered();
}

Status ParkedChanges::Store(const arrow::RecordBatch& rows, Part& part) {
  ARROW_ASSIGN_OR_RAISE(SpillFile::Ticket ticket, file_.Put(rows));
  ticket.schema = schema_;
  bytes_ += ticket.bytes;
  part.tickets.push_back(std::move(ticket));
  return Status::OK();
}

Status ParkedChanges::StoreGathered() {
  const std::vector<RecordBatchPtr> batches = std::exchange(gathering_, {});
  return ParallelFor(Team::ThreadsFor(std::exchange(gathering_bytes_, 0)), parts_.size(), [&](size_t index) {
    Part& part = parts_[index];
    if (part.gathering.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, GatherRows(schema_, batches, std::exchange(part.gathering, {})));
    return Store(*rows, part);
  });
}

// A ChangeSet would join small pieces too, but row by row.
Result<RecordBatchPtr> ParkedChanges::TakeBatch(Part& part) {
  std::vector<RecordBatchPtr> pieces;
  int64_t rows = 0;
  for (int64_t bytes = 0; !part.tickets.empty() && rows < kBatchRows / 2 && bytes < kBatchBytes / 2;) {
    ARROW_ASSIGN_OR_RAISE(pieces.emplace_back(), file_.Get(part.tickets.front()));
    rows += pieces.back()->num_rows();
    bytes += part.tickets.front().bytes;
    part.tickets.pop_front();
  }
  return pieces.size() == 1 ? pieces[0] : arrow::ConcatenateRecordBatches(pieces);
}

Result<ChangeBatch> ParkedChanges::Take() {
  if (!gathering_.empty()) ARROW_RETURN_NOT_OK(StoreGathered());
  const auto is_spent = [](const Part& part) { return part.tickets.empty(); };
  const auto part = std::ranges::find_if_not(parts_, is_spent);
  ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, TakeBatch(*part));
  if (std::all_of(part, parts_.end(), is_spent)) {
    bytes_ = 0;
    file_.Clear();
  }
  const int last = rows->num_columns() - 1;
  const auto* kinds = rows->column_data(last)->GetValues<RowKind>(1);
  ChangeBatch batch{.kinds = {kinds, kinds + rows->num_rows()}};
  ARROW_ASSIGN_OR_RAISE(batch.rows, rows->RemoveColumn(last));
  return batch;
}

}  // namespace aglet::hudi
