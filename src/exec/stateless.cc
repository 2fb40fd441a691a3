#include "exec/stateless.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/exec.h>

#include <algorithm>

#include "exec/computed_columns.h"

namespace aglet::exec {
namespace {

// An update of which only one half is kept becomes an insert or a delete. So does a -U whose +U is not the next row.
std::vector<RowKind> KeepKinds(const std::vector<RowKind>& kinds, const arrow::BooleanArray& keep) {
  const auto kept = [&](int64_t row) { return keep.IsValid(row) && keep.Value(row); };
  std::vector<RowKind> result;
  for (int64_t row = 0; row < std::ssize(kinds); ++row) {
    if (!kept(row)) continue;
    RowKind kind = kinds[row];
    if (kind == RowKind::kUpdateBefore &&
        (row + 1 == std::ssize(kinds) || kinds[row + 1] != RowKind::kUpdateAfter || !kept(row + 1))) {
      kind = RowKind::kDelete;
    } else if (kind == RowKind::kUpdateAfter && row > 0 && kinds[row - 1] == RowKind::kUpdateBefore && !kept(row - 1)) {
      kind = RowKind::kInsert;
    }
    result.push_back(kind);
  }
  return result;
}

Result<ChangeBatch> KeepRows(ChangeBatch batch, const std::shared_ptr<arrow::Array>& mask) {
  const auto& keep = static_cast<const arrow::BooleanArray&>(*mask);
  const int64_t count = keep.true_count();
  if (count == batch.size()) return batch;
  if (count == 0) return ChangeBatch{};
  if (batch.rows->num_columns() == 0) return ChangeBatch{batch.rows->Slice(0, count), KeepKinds(batch.kinds, keep)};
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum rows, arrow::compute::CallFunction("filter", {batch.rows, mask}));
  return ChangeBatch{rows.record_batch(), KeepKinds(batch.kinds, keep)};
}

class Filter final : public Transform {
 public:
  Status Apply(ChangeBatch batch, const Emit& emit) override {
    ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector mask, condition.Compute(*batch.rows));
    ARROW_ASSIGN_OR_RAISE(batch, KeepRows(std::move(batch), mask[0]));
    return emit(std::move(batch));
  }

  ComputedColumns condition;
};

class Projection final : public Transform {
 public:
  explicit Projection(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    ARROW_ASSIGN_OR_RAISE(arrow::ArrayVector arrays, columns.Compute(*batch.rows));
    batch.rows = arrow::RecordBatch::Make(schema_, batch.size(), std::move(arrays));
    return emit(std::move(batch));
  }

  ComputedColumns columns;

 private:
  std::shared_ptr<arrow::Schema> schema_;
};

class UnionAll final : public Transform {
 public:
  explicit UnionAll(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    batch.rows = arrow::RecordBatch::Make(schema_, batch.size(), batch.rows->column_data());
    return emit(std::move(batch));
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
};

class NotNullEnforcer final : public Transform {
 public:
  NotNullEnforcer(TableDefinition table, bool drop) : table_(std::move(table)), drop_(drop) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    std::vector<bool> keep;
    for (int i = 0; i < batch.rows->num_columns(); ++i) {
      const Column& column = table_.columns[i];
      if (column.type.nullable || batch.rows->column_data(i)->GetNullCount() == 0) continue;
      const auto values = batch.rows->column(i);
      const bool key = std::ranges::count(table_.primary_key, column.name) > 0;
      for (int64_t row = 0; row < batch.size(); ++row) {
        // A retraction needs no more than its key.
        if (values->IsValid(row) || (!key && IsRetraction(batch.kind(row)))) continue;
        if (!drop_) {
          return Status::Invalid("the column `", column.name, "` is NOT NULL, but is given NULL; to skip such rows, ",
                                 "SET 'table.exec.sink.not-null-enforcer' = 'DROP'");
        }
        keep.resize(batch.size(), true);
        keep[row] = false;
      }
    }
    if (keep.empty()) return emit(std::move(batch));
    arrow::BooleanBuilder builder;
    ARROW_RETURN_NOT_OK(builder.AppendValues(keep));
    ARROW_ASSIGN_OR_RAISE(const auto mask, builder.Finish());
    ARROW_ASSIGN_OR_RAISE(batch, KeepRows(std::move(batch), mask));
    return emit(std::move(batch));
  }

 private:
  TableDefinition table_;
  bool drop_;
};

}  // namespace

Result<std::unique_ptr<Transform>> MakeFilter(const sql::Filter& filter, const absl::TimeZone& context) {
  auto step = std::make_unique<Filter>();
  ARROW_RETURN_NOT_OK(step->condition.Add(filter.condition, context));
  return step;
}

Result<std::unique_ptr<Transform>> MakeProjection(const sql::Project& project, std::span<const Column> columns,
                                                  const absl::TimeZone& context) {
  auto step = std::make_unique<Projection>(ToArrowSchema(columns));
  for (size_t i = 0; i < columns.size(); ++i)
    ARROW_RETURN_NOT_OK(step->columns.Add(project.expressions[i], context, "column `" + columns[i].name + "`"));
  return step;
}

std::unique_ptr<Transform> MakeUnionAll(std::span<const Column> columns) {
  return std::make_unique<UnionAll>(ToArrowSchema(columns));
}

std::unique_ptr<Transform> MakeNotNullEnforcer(const TableDefinition& table, bool drop) {
  return std::make_unique<NotNullEnforcer>(table, drop);
}

}  // namespace aglet::exec
