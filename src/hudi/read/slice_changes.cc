#include "hudi/read/slice_changes.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "hudi/format/conform.h"
#include "hudi/read/slice_reader.h"

namespace aglet::hudi {
namespace {

using Inputs = std::vector<ChangeSet::Input>;

// After `columns` come those that mark a row's kind, if the block has them.
Result<std::unique_ptr<BatchStream>> ReadMarkedRows(const LogBlock& block, std::span<const std::string> carried,
                                                    std::shared_ptr<arrow::Schema> columns) {
  if (std::ranges::count(carried, kOperationColumn) > 0) columns = WithField(columns, kOperationColumn, arrow::utf8());
  if (std::ranges::count(carried, kIsDeletedColumn) > 0)
    columns = WithField(columns, kIsDeletedColumn, arrow::boolean());
  return block.ReadRows(std::move(columns));
}

ChangeBatch ToChanges(RecordBatchPtr marked, const std::shared_ptr<arrow::Schema>& columns) {
  ChangeBatch batch{std::move(marked)};
  if (batch.rows->schema()->GetFieldIndex(kOperationColumn) >= 0) {
    const StringArrayPtr names = TextColumn(*batch.rows, kOperationColumn);
    for (const auto name : *names) batch.kinds.push_back(ParseOperation(name.value_or("")).value_or(RowKind::kInsert));
  }
  MarkDeletedRows(batch);
  batch.rows = LeadingColumns(*batch.rows, columns);
  return batch;
}

Result<ChangeBatch> ReadDeletes(const LogBlock& block, const std::shared_ptr<arrow::Schema>& columns,
                                std::span<const int> ordering) {
  arrow::FieldVector fields;
  for (const int column : ordering) fields.push_back(columns->field(column));
  const auto type = fields.size() > 1 ? arrow::struct_(fields) : fields.empty() ? nullptr : fields[0]->type();
  ARROW_ASSIGN_OR_RAISE(const DeletedKeys deleted, block.ReadDeletes(type));
  arrow::ArrayVector values(fields.size(), deleted.ordering);
  if (fields.size() > 1) {
    ARROW_ASSIGN_OR_RAISE(values, static_cast<const arrow::StructArray&>(*deleted.ordering).Flatten());
  }
  fields.push_back(columns->GetFieldByName(kRecordKeyColumn));
  values.push_back(deleted.keys);
  const int64_t count = deleted.keys->length();
  auto rows = arrow::RecordBatch::Make(arrow::schema(std::move(fields)), count, std::move(values));
  ARROW_ASSIGN_OR_RAISE(rows, Conform(rows, columns));
  return ChangeBatch{std::move(rows), std::vector(count, RowKind::kDelete)};
}

template <typename T>
const T& TakeFront(std::span<const T>& items) {
  return std::exchange(items, items.subspan(1)).front();
}

}  // namespace

Result<ChangeStream> ReadLoggedChanges(const LogBlock& block, const std::shared_ptr<arrow::Schema>& columns) {
  ARROW_ASSIGN_OR_RAISE(const auto carried, block.ColumnNames());
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<BatchStream> stream, ReadMarkedRows(block, carried, columns));
  return [=]() -> Result<ChangeBatch> {
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, stream->Next());
    return rows ? ToChanges(std::move(rows), columns) : ChangeBatch();
  };
}

void MarkDeletedRows(ChangeBatch& batch) {
  const auto flags =
      std::dynamic_pointer_cast<arrow::BooleanArray>(batch.rows->GetColumnByName(std::string(kIsDeletedColumn)));
  if (!flags || flags->true_count() == 0) return;
  batch.kinds.resize(batch.size(), RowKind::kInsert);
  for (int64_t row = 0; row < batch.size(); ++row) {
    if ((*flags)[row].value_or(false)) batch.kinds[row] = RowKind::kDelete;
  }
}

SliceChanges::SliceChanges(std::span<const LogBlock> blocks, std::span<const LazyChanges> unwritten,
                           std::shared_ptr<arrow::Schema> columns, std::span<const int> ordering)
    : blocks_(blocks),
      unwritten_(unwritten),
      columns_(std::move(columns)),
      ordering_(ordering),
      // The last of each kind may be tiny.
      bytes_(std::max<int64_t>(std::ssize(unwritten) - 2, 0) * kBatchBytes / 4) {
  for (const LogBlock& block : blocks) bytes_ += block.bytes();
}

Result<std::optional<std::vector<LazyInputs>>> SliceChanges::Take(size_t count) {
  std::optional<std::vector<LazyInputs>> taken;
  while (count-- > 0) {
    ARROW_ASSIGN_OR_RAISE(LazyInputs next, Next());
    if (!next) break;
    (taken ? *taken : taken.emplace()).push_back(std::move(next));
  }
  return taken;
}

Result<LazyInputs> SliceChanges::Next() {
  while (open_.rows || !blocks_.empty()) {
    if (!open_.rows) {
      const LogBlock& block = TakeFront(blocks_);
      if (block.is_delete() || (block.is_avro() && block.bytes() <= kBatchBytes && !block.is_remote())) {
        return LazyInputs([this, &block] { return ReadWhole(block); });
      }
      ARROW_ASSIGN_OR_RAISE(open_, Open(block));
    }
    ARROW_ASSIGN_OR_RAISE(BatchStream::Lazy decode, open_.rows->NextLazily());
    if (decode) {
      return LazyInputs([this, decode = std::move(decode), absent = open_.absent]() -> Result<Inputs> {
        ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, decode());
        return Inputs{{.batch = ToChanges(std::move(rows), columns_), .absent = absent}};
      });
    }
    open_ = {};
  }
  if (unwritten_.empty()) return LazyInputs();
  return LazyInputs([this, &make = TakeFront(unwritten_)]() -> Result<Inputs> {
    ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, make());
    ARROW_ASSIGN_OR_RAISE(batch.rows, Conform(batch.rows, columns_));
    return Inputs{{.batch = std::move(batch)}};
  });
}

Result<SliceChanges::OpenBlock> SliceChanges::Open(const LogBlock& block) const {
  ARROW_ASSIGN_OR_RAISE(const auto carried, block.ColumnNames());
  OpenBlock open;
  ARROW_ASSIGN_OR_RAISE(open.rows, ReadMarkedRows(block, carried, columns_));
  if (block.is_partial()) {
    for (const auto& field : columns_->fields()) open.absent.push_back(std::ranges::count(carried, field->name()) == 0);
  }
  return open;
}

Result<Inputs> SliceChanges::ReadWhole(const LogBlock& block) const {
  Inputs inputs;
  if (block.is_delete()) {
    ARROW_ASSIGN_OR_RAISE(inputs.emplace_back().batch, ReadDeletes(block, columns_, ordering_));
    return inputs;
  }
  ARROW_ASSIGN_OR_RAISE(const OpenBlock open, Open(block));
  ARROW_RETURN_NOT_OK(ForEachBatch(*open.rows, [&](const RecordBatchPtr& rows) {
    inputs.push_back({.batch = ToChanges(rows, columns_), .absent = open.absent});
    return Status::OK();
  }));
  return inputs;
}

}  // namespace aglet::hudi
