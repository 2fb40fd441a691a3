#include "exec/operators.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/exec.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/compare.h"
#include "sql/evaluate.h"

namespace aglet::exec {
namespace {

using sql::CallKernel;
using sql::Compile;
using sql::Evaluator;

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

class FilterOperator final : public Operator {
 public:
  explicit FilterOperator(Evaluator condition) : condition_(std::move(condition)) {}

  Result<ChangeBatch> Apply(ChangeBatch batch) override {
    ARROW_ASSIGN_OR_RAISE(const auto mask, condition_(*batch.rows));
    return KeepRows(std::move(batch), mask);
  }

 private:
  Evaluator condition_;
};

class ProjectOperator final : public Operator {
 public:
  ProjectOperator(std::vector<Evaluator> columns, std::shared_ptr<arrow::Schema> schema)
      : columns_(std::move(columns)), schema_(std::move(schema)) {}

  Result<ChangeBatch> Apply(ChangeBatch batch) override {
    arrow::ArrayVector arrays(columns_.size());
    for (size_t i = 0; i < arrays.size(); ++i) {
      auto array = columns_[i](*batch.rows);
      if (!array.ok()) return Annotate(array.status(), "column `" + schema_->field(static_cast<int>(i))->name() + "`");
      arrays[i] = *std::move(array);
    }
    batch.rows = arrow::RecordBatch::Make(schema_, batch.size(), std::move(arrays));
    return batch;
  }

 private:
  std::vector<Evaluator> columns_;
  std::shared_ptr<arrow::Schema> schema_;
};

class LimitOperator final : public Operator {
 public:
  explicit LimitOperator(int64_t rows) : wanted_(rows) {}

  Result<ChangeBatch> Apply(ChangeBatch batch) override {
    const int64_t rows = std::clamp<int64_t>(wanted_.fetch_sub(batch.size()), 0, batch.size());
    batch.rows = batch.rows->Slice(0, rows);
    if (!batch.kinds.empty()) batch.kinds.resize(rows);
    return batch;
  }

  bool satisfied() const override { return wanted_ <= 0; }

 private:
  std::atomic<int64_t> wanted_;
};

// Gives its row at the first Flush, and an update at each later one that finds it changed.
class AggregateOperator final : public Operator {
 public:
  using Function = sql::AggregateCall::Function;

  struct Call {
    Function function;
    Evaluator argument;  // empty in COUNT(*)
    int64_t count = 0;
    std::shared_ptr<arrow::Array> extreme;  // one value, or null before the first
  };

  AggregateOperator(std::vector<Call> calls, std::vector<Column> columns)
      : calls_(std::move(calls)), columns_(std::move(columns)) {}

  Result<ChangeBatch> Apply(ChangeBatch batch) override {
    for (Call& call : calls_) {
      std::shared_ptr<arrow::Array> values;
      if (call.argument) {
        ARROW_ASSIGN_OR_RAISE(values, call.argument(*batch.rows));
      }
      if (call.function == Function::kCount) {
        Count(batch, values.get(), call);
      } else {
        ARROW_RETURN_NOT_OK(Extend(values, call));
      }
    }
    return ChangeBatch{};
  }

  Result<ChangeBatch> Flush() override {
    std::vector<sql::Value> row;
    for (const Call& call : calls_) {
      sql::Value value;
      if (call.function == Function::kCount) value = {call.count};
      if (call.extreme) value = sql::ReadValue(*call.extreme, 0, columns_[row.size()].type);
      row.push_back(std::move(value));
    }
    if (row == given_) return ChangeBatch{};
    ChangeBatch batch;
    if (!given_.empty()) batch.kinds = {RowKind::kUpdateBefore, RowKind::kUpdateAfter};
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < row.size(); ++i) {
      const auto values = given_.empty() ? std::vector{row[i]} : std::vector{given_[i], row[i]};
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), sql::ToArray(values, columns_[i].type));
    }
    batch.rows = arrow::RecordBatch::Make(ToArrowSchema(columns_), given_.empty() ? 1 : 2, std::move(arrays));
    given_ = std::move(row);
    return batch;
  }

 private:
  void Count(const ChangeBatch& batch, const arrow::Array* values, Call& call) {
    int64_t change = batch.size() - (values != nullptr ? values->null_count() : 0);
    for (int64_t row = 0; row < std::ssize(batch.kinds); ++row) {
      if (IsRetraction(batch.kinds[row]) && (values == nullptr || values->IsValid(row))) change -= 2;
    }
    const std::lock_guard lock(mutex_);
    call.count += change;
  }

  Status Extend(const std::shared_ptr<arrow::Array>& values, Call& call) {
    const bool least = call.function == Function::kMin;
    ARROW_ASSIGN_OR_RAISE(const arrow::Datum best, CallKernel(least ? "min" : "max", {values}));
    if (!best.scalar()->is_valid) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(auto candidate, arrow::MakeArrayFromScalar(*best.scalar(), 1));
    const std::lock_guard lock(mutex_);
    if (!call.extreme ||
        (ComparatorFor(*values->type())(*candidate->data(), 0, *call.extreme->data(), 0) < 0) == least) {
      call.extreme = std::move(candidate);
    }
    return Status::OK();
  }

  std::mutex mutex_;  // guards the counts and extremes
  std::vector<Call> calls_;
  std::vector<Column> columns_;
  std::vector<sql::Value> given_;
};

class NotNullEnforcer final : public Operator {
 public:
  NotNullEnforcer(TableDefinition table, bool drop) : table_(std::move(table)), drop_(drop) {}

  Result<ChangeBatch> Apply(ChangeBatch batch) override {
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
    if (keep.empty()) return batch;
    arrow::BooleanBuilder builder;
    ARROW_RETURN_NOT_OK(builder.AppendValues(keep));
    ARROW_ASSIGN_OR_RAISE(const auto mask, builder.Finish());
    return KeepRows(std::move(batch), mask);
  }

 private:
  TableDefinition table_;
  bool drop_;
};

}  // namespace

Result<std::unique_ptr<Operator>> MakeOperator(const sql::PlanNode& node, const absl::TimeZone& zone) {
  if (const auto* limit = node.As<sql::Limit>()) return std::make_unique<LimitOperator>(limit->rows);
  if (const auto* filter = node.As<sql::Filter>()) {
    ARROW_ASSIGN_OR_RAISE(Evaluator condition, Compile(filter->condition, zone));
    return std::make_unique<FilterOperator>(std::move(condition));
  }
  if (const auto* project = node.As<sql::Project>()) {
    std::vector<Evaluator> columns;
    for (const sql::Expression& expression : project->expressions) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), Compile(expression, zone));
    }
    return std::make_unique<ProjectOperator>(std::move(columns), ToArrowSchema(node.columns));
  }
  std::vector<AggregateOperator::Call> calls;
  for (const sql::AggregateCall& call : node.As<sql::Aggregate>()->calls) {
    calls.push_back({call.function});
    if (call.argument) {
      ARROW_ASSIGN_OR_RAISE(calls.back().argument,
                            Compile({.kind = sql::Expression::Kind::kColumn, .column = *call.argument}, zone));
    }
  }
  return std::make_unique<AggregateOperator>(std::move(calls), node.columns);
}

std::unique_ptr<Operator> MakeNotNullEnforcer(const TableDefinition& table, bool drop) {
  return std::make_unique<NotNullEnforcer>(table, drop);
}

}  // namespace aglet::exec
