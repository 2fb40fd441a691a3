// Drives an operator in tests, with rows of numbers.
#pragma once

#include <arrow/array.h>
#include <arrow/builder.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/testing.h"
#include "exec/stateful/stateful.h"

namespace aglet::exec {

using Cell = std::optional<int64_t>;
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;
using Changes = std::vector<std::pair<RowKind, Row>>;

// The columns of every input. A cell of kText travels as text that sorts as it does, long enough to fill pages.
constexpr int kKey = 0;
constexpr int kNumber = 1;
constexpr int kText = 2;
constexpr int kTime = 3;
constexpr int kColumns = 4;
constexpr int64_t kWindowMillis = 1000;

inline std::vector<Column> InputColumns() {
  return {{"k", {TypeKind::kBigInt}},
          {"n", {TypeKind::kBigInt}},
          {"s", {TypeKind::kVarchar}},
          {"t", {TypeKind::kTimestamp, 3}}};
}

inline sql::AggregateCall Call(sql::AggregateCall::Function function, std::optional<int> argument = {},
                               bool distinct = false) {
  SqlType type = InputColumns()[function == sql::AggregateCall::Function::kCount ? kNumber : *argument].type;
  if (function == sql::AggregateCall::Function::kList)
    type = {.kind = TypeKind::kArray, .children = {{"element", type}}};
  return {function, argument, distinct, type};
}

inline sql::Expression Less(int left, int right) {
  const auto column = [](int index) {
    return sql::Expression{.kind = sql::Expression::Kind::kColumn, .type = {TypeKind::kBigInt}, .column = index};
  };
  return {sql::Expression::Kind::kLess, {TypeKind::kBoolean}, {column(left), column(right)}};
}

// A step over as many inputs as it needs.
inline sql::PlanNode Node(decltype(sql::PlanNode::step) step) {
  const std::vector<Column> input = InputColumns();
  sql::PlanNode node{std::move(step), input, {{sql::Watermark(), input}}};
  if (const auto* aggregate = node.As<sql::Aggregate>()) {
    node.columns.clear();
    for (const int key : aggregate->keys) node.columns.push_back(input[key]);
    for (const auto& call : aggregate->calls) node.columns.push_back({"a", call.type});
  } else if (const auto* over = node.As<sql::Over>()) {
    for (const auto& call : over->calls) node.columns.push_back({"a", call.aggregate.type});
  } else if (const auto* top = node.As<sql::TopRows>(); top != nullptr && top->numbered) {
    node.columns.push_back(input[kNumber]);
  } else if (const auto* join = node.As<sql::Join>(); join != nullptr && join->kind < sql::Join::Kind::kSemi) {
    node.columns.insert(node.columns.end(), input.begin(), input.end());
  }
  if (node.As<sql::Join>() != nullptr || node.As<sql::SetOperation>() != nullptr) node.inputs.push_back(node.inputs[0]);
  return node;
}

inline Rows Sorted(Rows rows) {
  std::ranges::sort(rows);
  return rows;
}

inline Row Joined(Row left, const Row& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// Stands for an array in a cell.
inline int64_t Digest(const std::vector<int64_t>& values) {
  int64_t digest = 0;
  for (const int64_t value : values) digest = (digest * 1009 + value + 5) % 1'000'000'007;
  return digest;
}

inline Cell CellAt(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return std::nullopt;
  if (array.type_id() == arrow::Type::STRING)
    return std::stoll(static_cast<const arrow::StringArray&>(array).GetString(row)) - 10;
  if (array.type_id() != arrow::Type::LIST) return array.data()->GetValues<int64_t>(1)[row];
  const auto list = static_cast<const arrow::ListArray&>(array).value_slice(row);
  std::vector<int64_t> values(list->length());
  for (int64_t i = 0; i < list->length(); ++i) values[i] = *CellAt(*list, i);
  return Digest(values);
}

inline ChangeBatch ToBatch(const Changes& changes) {
  arrow::ArrayVector columns;
  const auto schema = ToArrowSchema(InputColumns());
  for (int column = 0; column < kColumns; ++column) {
    arrow::Int64Builder numbers;
    arrow::StringBuilder texts;
    for (const auto& [kind, row] : changes) {
      const Cell cell = row[column];
      EXPECT_TRUE((column != kText ? numbers.AppendOrNull(cell)
                   : cell          ? texts.Append(fmt::format("{:030}", *cell + 10))
                                   : texts.AppendNull())
                      .ok());
    }
    columns.push_back(column == kText ? Must(texts.Finish())
                                      : Must(Must(numbers.Finish())->View(schema->field(column)->type())));
  }
  ChangeBatch batch{arrow::RecordBatch::Make(schema, changes.size(), columns)};
  for (const auto& [kind, row] : changes) batch.kinds.push_back(kind);
  return batch;
}

inline std::string Hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return text;
}

using Entries = std::map<std::string, std::string>;

// Applies what `state` exports to `saved`, and gives the batches.
inline std::vector<RecordBatchPtr> ExportTo(OperatorState& state, bool all, Entries& saved) {
  std::vector<RecordBatchPtr> batches;
  if (all) saved.clear();
  const Status status = state.Export(all, [&](const RecordBatchPtr& batch) {
    const arrow::BinaryArray keys(batch->column_data(0));
    const arrow::BinaryArray values(batch->column_data(1));
    for (int64_t row = 0; row < keys.length(); ++row) {
      saved[keys.GetString(row)] = values.GetString(row);
      if (values.IsNull(row)) saved.erase(keys.GetString(row));
    }
    batches.push_back(batch);
    return Status::OK();
  });
  EXPECT_EQ(status.ToString(), "OK");
  return batches;
}

// Fails the test if what the operator gives is not a valid changelog.
class Harness {
 public:
  using Factory = std::function<Result<std::unique_ptr<Operator>>(const StatefulContext&)>;

  Harness(Factory factory, bool retracts, int64_t memory_bytes, Duration ttl = {})
      : factory_(std::move(factory)),
        context_{.memory_bytes = memory_bytes, .ttl = ttl, .input_retracts = {retracts, retracts}} {
    context_.runtime.clock = &clock_;
    Restart();
  }

  Harness(const sql::PlanNode& node, bool retracts, int64_t memory_bytes = 1 << 20, Duration ttl = {})
      : Harness([node](const StatefulContext& context) { return MakeStatefulOperator(node, context); }, retracts,
                memory_bytes, ttl) {}

  Status TryPush(int input, const Changes& changes) { return operator_->Push(input, ToBatch(changes), emit_); }

  // These give the changes that came out.
  Changes PushUnordered(int input, const Changes& inserts) {
    EXPECT_EQ(operator_->PushUnordered(input, {ToBatch(inserts).rows}, emit_).ToString(), "OK");
    return std::exchange(given_, {});
  }

  Changes Push(int input, const Changes& changes) {
    EXPECT_EQ(TryPush(input, changes).ToString(), "OK");
    return std::exchange(given_, {});
  }

  Changes Commit(bool all = false, Times times = {}) {
    times.now = clock_.Now();
    EXPECT_EQ(operator_->Advance(times, emit_).ToString(), "OK");
    if (all) increments_.clear();
    const std::vector<OperatorState*> shards = operator_->state()->shards();
    saved_.resize(shards.size());
    for (size_t shard = 0; shard < shards.size(); ++shard) {
      for (const auto& batch : ExportTo(*shards[shard], all, saved_[shard])) increments_.emplace_back(shard, batch);
      EXPECT_EQ(shards[shard]->entries(), saved_[shard].size());
    }
    return std::exchange(given_, {});
  }

  // From the last commit.
  void Restart() {
    operator_ = Must(factory_(context_));
    for (const auto& [shard, batch] : increments_) {
      ASSERT_TRUE(operator_->state()->Divide(saved_.size()));
      ASSERT_OK(operator_->state()->shards()[shard]->Restore(*batch));
    }
  }

  Rows result() const { return {result_.begin(), result_.end()}; }
  // Of all shards. Their own entries have the same keys, and count once.
  Entries saved() const {
    Entries all;
    for (const Entries& shard : saved_) all.insert(shard.begin(), shard.end());
    return all;
  }
  bool retracts() const { return operator_->retracts(); }
  ManualClock& clock() { return clock_; }
  StatefulContext& context() { return context_; }

 private:
  Status Take(const ChangeBatch& batch) {
    if (batch.size() == 0) return Status::OK();
    ARROW_RETURN_NOT_OK(batch.rows->ValidateFull());
    const arrow::ArrayVector& columns = batch.rows->columns();
    for (int64_t i = 0; i < batch.size(); ++i) {
      Row row;
      for (const auto& column : columns) row.push_back(CellAt(*column, i));
      const RowKind kind = batch.kind(i);
      if (kind != RowKind::kInsert && !retracts()) return Status::Invalid("an update from a step that promised none");
      if ((kind == RowKind::kUpdateBefore) != (i + 1 < batch.size() && batch.kind(i + 1) == RowKind::kUpdateAfter)) {
        return Status::Invalid("-U and +U are apart");
      }
      if (!IsRetraction(kind)) {
        result_.insert(row);
      } else if (result_.extract(row).empty() && checks_retractions) {
        return Status::Invalid("retracts what was not given: ", testing::PrintToString(row));
      }
      given_.emplace_back(kind, std::move(row));
    }
    return Status::OK();
  }

  Factory factory_;
  ManualClock clock_;
  StatefulContext context_;
  std::unique_ptr<Operator> operator_;
  Emit emit_ = [this](const ChangeBatch& batch) { return Take(batch); };
  std::multiset<Row> result_;
  Changes given_;
  std::vector<std::pair<size_t, RecordBatchPtr>> increments_;
  std::vector<Entries> saved_;  // by shard

 public:
  bool checks_retractions = true;
};

}  // namespace aglet::exec
