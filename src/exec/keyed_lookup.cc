// A table may find 'ABC' for the key 'abc'. So each row that is found gains the key that found it as further columns,
// which go through the filters and projections above the table, and on which an ordinary lookup join then matches.
#include "exec/keyed_lookup.h"

#include <absl/container/flat_hash_set.h>
#include <arrow/array/array_base.h>
#include <arrow/type.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "base/gather.h"
#include "base/log.h"
#include "base/lookup.h"
#include "exec/finite.h"
#include "exec/lookup_cache.h"
#include "exec/stateful/row_codec.h"
#include "sql/type_rules.h"

namespace aglet::exec {
namespace {

using sql::Expression;
using sql::PlanNode;

bool IsRowStep(const PlanNode& node) {
  return (node.As<sql::Filter>() || node.As<sql::Project>() || node.As<sql::Watermark>()) && SubqueriesOf(node).empty();
}

bool KeepsValue(const SqlType& from, const SqlType& to) {
  using enum TypeKind;
  const bool is_integer = sql::IsInteger(from);
  if (to.kind == kDecimal) {
    return (is_integer || from.kind == kDecimal) && to.scale >= from.scale;
  }
  if (to.kind == kVarchar) return (from.kind == kChar || from.kind == kVarchar) && to.precision >= from.precision;
  return is_integer && to.kind >= from.kind && to.kind <= kBigInt;
}

// The column of the table below whose values the node's column has.
std::optional<int> StoredColumn(const PlanNode& node, int column) {
  if (node.As<sql::Scan>()) return column;
  if (!IsRowStep(node)) return std::nullopt;
  if (const auto* project = node.As<sql::Project>()) {
    const Expression* value = &project->expressions[column];
    while (value->kind == Expression::Kind::kCast && KeepsValue(value->operands[0].type, value->type)) {
      value = value->operands.data();
    }
    if (value->kind != Expression::Kind::kColumn) return std::nullopt;
    column = value->column;
  }
  return StoredColumn(node.inputs[0], column);
}

// The join's keys for which the table is asked. The join itself tests the others.
struct AskedKeys {
  std::vector<size_t> numbers;
  std::vector<int> stored_columns;
  std::vector<int> input_columns;
  std::vector<SqlType> types;
};

AskedKeys FindAskedKeys(const PlanNode& node, const Scans& scans) {
  const auto* join = node.As<sql::Join>();
  const auto* scan = join != nullptr && join->lookup ? node.inputs[1].Find<sql::Scan>() : nullptr;
  const auto* table = scan != nullptr ? dynamic_cast<const Lookup*>(scans.Peek(*scan)) : nullptr;
  AskedKeys asked;
  for (size_t i = 0; table != nullptr && i < join->keys.size(); ++i) {
    const sql::Join::Key& key = join->keys[i];
    const SqlType& type = node.inputs[0].columns[key.left].type;
    const std::optional<int> stored = StoredColumn(node.inputs[1], key.right);
    if (key.nulls_match || !stored || !table->CanFindBy(*stored, type)) continue;
    asked.numbers.push_back(i);
    asked.stored_columns.push_back(*stored);
    asked.input_columns.push_back(key.left);
    asked.types.push_back(type);
  }
  return asked;
}

class KeyedLookup final : public Transform {
 public:
  KeyedLookup(PlanNode node, AskedKeys asked, std::unique_ptr<Source> source, StatefulContext context)
      : node_(std::move(node)),
        asked_(std::move(asked)),
        source_(std::move(source)),
        table_(dynamic_cast<Lookup&>(*source_)),
        policy_(table_.policy()),
        context_(std::move(context)),
        cache_(policy_, context_.memory_bytes / 3),
        outputs_(node_.columns.size()) {
    std::iota(outputs_.begin(), outputs_.end(), 0);
    context_.memory_bytes /= 3;
    context_.input_retracts.push_back(false);
    context_.ttl = {};
    context_.shards = 1;  // so that a batch's join holds nothing back
  }

  Status Prepare() {
    std::vector<Column> keys;
    keys.reserve(asked_.types.size());
    for (const SqlType& type : asked_.types) keys.push_back({"key", type});
    key_schema_ = ToArrowSchema(keys);
    auto& join = std::get<sql::Join>(node_.step);
    for (size_t i = 0; i < keys.size(); ++i) {
      join.keys[asked_.numbers[i]].right = static_cast<int>(node_.inputs[1].columns.size() + i);
    }
    // Else they are among the packed partners.
    if (!context_.input_retracts[0]) node_.columns.insert(node_.columns.end(), keys.begin(), keys.end());
    ARROW_RETURN_NOT_OK(PassKeysThrough(node_.inputs[1], keys));
    return MakeStatefulOperator(node_, context_).status();
  }

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    const std::lock_guard lock(mutex_);
    Result<std::unique_ptr<Operator>> join = Load(*batch.rows);
    for (int retry = 0; join.status().IsIOError() && retry < policy_.max_retries; ++retry) {
      Log(LogLevel::kNotice, join.status().message() + "; trying again");
      std::this_thread::sleep_for(std::chrono::seconds(std::min(retry, 5)));
      join = Load(*batch.rows);
    }
    ARROW_RETURN_NOT_OK(join);
    return (*join)->Push(0, std::move(batch), [&](ChangeBatch joined) -> Status {
      if (joined.size() == 0) return Status::OK();
      ARROW_ASSIGN_OR_RAISE(joined.rows, joined.rows->SelectColumns(outputs_));
      return emit(std::move(joined));
    });
  }

 private:
  Status PassKeysThrough(PlanNode& node, std::span<const Column> keys) {
    node.columns.insert(node.columns.end(), keys.begin(), keys.end());
    if (node.As<sql::Scan>()) {
      found_schema_ = ToArrowSchema(node.columns);
      return Status::OK();
    }
    int column = static_cast<int>(node.inputs[0].columns.size());
    ARROW_RETURN_NOT_OK(PassKeysThrough(node.inputs[0], keys));
    if (auto* project = std::get_if<sql::Project>(&node.step)) {
      for (const Column& key : keys) {
        project->expressions.push_back({.kind = Expression::Kind::kColumn, .type = key.type, .column = column++});
      }
    }
    ARROW_ASSIGN_OR_RAISE(auto step, MakeRowStep(node, context_.runtime));
    if (step) steps_.push_back(std::move(step));
    return Status::OK();
  }

  // A join that holds the partners of these rows.
  Result<std::unique_ptr<Operator>> Load(const arrow::RecordBatch& rows) {
    ARROW_ASSIGN_OR_RAISE(auto join, MakeStatefulOperator(node_, context_));
    const LookupCache::Time now = std::chrono::steady_clock::now();
    const EncodedRows keys = EncodeColumns(rows, asked_.input_columns);
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr key_columns, rows.SelectColumns(asked_.input_columns));
    const arrow::ArrayVector& columns = key_columns->columns();
    absl::flat_hash_set<std::string_view> seen;
    std::vector<RowRef> unknown;
    RowList cached;
    for (uint32_t row = 0; row < rows.num_rows(); ++row) {
      if (std::ranges::any_of(columns, [&](const auto& column) { return column->IsNull(row); })) continue;
      if (!seen.insert(keys[row]).second) continue;
      if (const LookupCache::Rows* known = cache_.Find(keys[row], now)) {
        for (const std::string& found : *known) cached.Add(found);
      } else {
        unknown.push_back({.batch = 0, .row = row});
      }
      if (cached.fills_batch()) ARROW_RETURN_NOT_OK(Drain(cached, *join));
    }
    ARROW_RETURN_NOT_OK(Drain(cached, *join));
    if (unknown.empty()) return join;

    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr asked, GatherRows(key_schema_, {&key_columns, 1}, unknown));
    ARROW_ASSIGN_OR_RAISE(std::vector<LookupCache::Rows> answers, Ask(asked, *join));
    for (size_t i = 0; i < answers.size(); ++i) cache_.Put(keys[unknown[i].row], std::move(answers[i]), now);
    return join;
  }

  // Gives the rows for each key, unless they are not to be cached.
  Result<std::vector<LookupCache::Rows>> Ask(const RecordBatchPtr& keys, Operator& join) {
    std::vector<LookupCache::Rows> answers(policy_.cached ? keys->num_rows() : 0);
    int64_t bytes = 0;
    const auto take = [&](const RecordBatchPtr& rows, std::span<const uint32_t> numbers) -> Status {
      std::vector<RowRef> finders;
      for (const uint32_t number : numbers) finders.push_back({.batch = 0, .row = number});
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr echo, GatherRows(key_schema_, {&keys, 1}, finders));
      arrow::ArrayVector columns = rows->columns();
      columns.insert(columns.end(), echo->columns().begin(), echo->columns().end());
      const RecordBatchPtr found = arrow::RecordBatch::Make(found_schema_, rows->num_rows(), std::move(columns));
      if (!answers.empty()) {
        const EncodedRows encoded = EncodeRows(*found);
        for (size_t i = 0; i < numbers.size(); ++i)
          bytes += LookupCache::BytesOf(answers[numbers[i]].emplace_back(encoded[i]));
        if (bytes > cache_.max_bytes()) answers.clear();
      }
      return Feed({found}, 0, join);
    };
    ARROW_RETURN_NOT_OK(table_.Find(asked_.stored_columns, asked_.types, *keys, take));
    return answers;
  }

  Status Drain(RowList& rows, Operator& join) {
    if (rows.size() == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr found, DecodeRows(found_schema_, rows));
    rows.Clear();
    return Feed({std::move(found)}, 0, join);
  }

  Status Feed(ChangeBatch batch, size_t step, Operator& join) {
    if (batch.size() == 0) return Status::OK();
    if (step == steps_.size()) return join.Push(1, std::move(batch), [](const ChangeBatch&) { return Status::OK(); });
    return steps_[step]->Apply(std::move(batch),
                               [&](ChangeBatch next) { return Feed(std::move(next), step + 1, join); });
  }

  PlanNode node_;  // with the asked keys as further columns
  AskedKeys asked_;
  std::unique_ptr<Source> source_;
  Lookup& table_;
  Lookup::Policy policy_;
  StatefulContext context_;
  LookupCache cache_;
  std::vector<int> outputs_;
  std::shared_ptr<arrow::Schema> key_schema_;
  std::shared_ptr<arrow::Schema> found_schema_;
  std::vector<std::unique_ptr<Transform>> steps_;  // between the table and the join
  std::mutex mutex_;
};

}  // namespace

bool IsKeyedLookup(const PlanNode& node, const Scans& scans) { return !FindAskedKeys(node, scans).numbers.empty(); }

Result<std::unique_ptr<Transform>> MakeKeyedLookup(const PlanNode& node, Scans& scans, StatefulContext context) {
  AskedKeys asked = FindAskedKeys(node, scans);
  auto lookup = std::make_unique<KeyedLookup>(node, std::move(asked), scans.Take(*node.inputs[1].Find<sql::Scan>()),
                                              std::move(context));
  ARROW_RETURN_NOT_OK(lookup->Prepare());
  return lookup;
}

}  // namespace aglet::exec
