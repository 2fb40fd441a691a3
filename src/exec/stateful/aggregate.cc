// GROUP BY. A group's entry is its stamp, the round in which it last changed, its number of rows, and its accumulators.
// In the parts of a funnel, a group's key is the number of a bucket.
#include <arrow/array/data.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "exec/stateful/accumulator.h"
#include "exec/stateful/funnel.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/row_groups.h"
#include "exec/stateful/sharded_operator.h"
#include "exec/stateful/waiting_items.h"
#include "exec/stateful/windowed_state.h"

namespace aglet::exec {
namespace {

constexpr std::string_view kNoKey = "";  // NOLINT(readability-redundant-string-init): its data is not null

using Function = sql::AggregateCall::Function;

// For each value, the encoded number of its bucket. Saved state depends on it.
EncodedRows BucketsOf(const EncodedRows& values) {
  EncodedRows buckets{std::make_unique<char[]>(kSmallIntegers)};
  std::iota(buckets.bytes.get(), buckets.bytes.get() + kSmallIntegers, kZeroByte);
  buckets.rows.reserve(values.rows.size());
  for (const std::string_view value : values.rows)
    buckets.rows.emplace_back(&buckets.bytes[ShardOf(value, kSmallIntegers)], 1);
  return buckets;
}

class Groups final : public WindowedState {
 public:
  // Its items are groups.
  struct Encoded {
    ChangeBatch batch;
    EncodedRows encoded_keys;
    std::optional<RowGroups> groups;              // none if the calls summarize
    std::vector<EncodedRows> arguments;           // for each call, if there are groups
    std::vector<Accumulator::Summary> summaries;  // else

    std::span<const std::string_view> keys() const { return groups ? std::span(groups->keys) : std::span(&kNoKey, 1); }
  };

  // With `bucketing`, rows are grouped by the bucket of that call's argument.
  Groups(const sql::Aggregate& step, std::optional<size_t> bucketing, std::span<const Column> columns,
         const StatefulContext& context, const ShardPlace& place, int64_t most_held_bytes)
      : WindowedState(columns, step.window, context, place),
        step_(step),
        bucketing_(bucketing),
        most_held_bytes_(most_held_bytes),
        waiting_(step_.calls.size(), context.memory_bytes, place) {
    for (const sql::AggregateCall& call : step_.calls) calls_.emplace_back(call, context.input_retracts[0], store());
    summarizes_ = keyless() && std::ranges::all_of(calls_, &Accumulator::summarizes);
    retracts_ = !step_.window && (context.input_retracts[0] || !calls_.empty());
  }

  static bool orders_keys() { return false; }
  bool retracts() const { return retracts_; }
  static bool saved() { return true; }

  Encoded Encode(int /*input*/, ChangeBatch batch) const {
    Encoded encoded{std::move(batch)};
    if (summarizes_) {
      for (const Accumulator& call : calls_) encoded.summaries.push_back(call.Summarize(encoded.batch));
    } else {
      encoded.arguments = Arguments(encoded.batch);
      encoded.encoded_keys =
          bucketing_ ? BucketsOf(encoded.arguments[*bucketing_]) : EncodeColumns(*encoded.batch.rows, step_.keys);
      encoded.groups.emplace(encoded.encoded_keys);
    }
    return encoded;
  }

  void Start(const Encoded& /*encoded*/) {
    if (timers_) timers_->Load();
  }

  void Take(const Encoded& encoded, size_t group, Output& /*output*/) {
    if (summarizes_) return AddSummaries(encoded);
    const std::string_view key = encoded.groups->keys[group];
    const std::span<const uint32_t> rows = encoded.groups->RowsOf(group);
    if (timers_) {
      const arrow::ArrayData& ends = *encoded.batch.rows->column_data()[step_.window->column];
      const int64_t time = ends.GetValues<int64_t>(1)[rows[0]] - 1;
      if (ends.IsNull(rows[0]) || timers_->IsLate(time)) return;
      if (!Load(key)) timers_->Add(time, key);
    } else {
      Open(key);
    }
    const auto retracts = [&](size_t row) { return IsRetraction(encoded.batch.kind(row)); };
    if (std::ranges::any_of(rows, retracts)) {
      waiting_.Take(key, [&](WaitingItems::Lists lists) { Insert(lists); });
      for (const uint32_t row : rows) AddRow(encoded.arguments, row, retracts(row) ? -1 : 1);
    } else {
      rows_ += std::ssize(rows);
      for (size_t i = 0; i < calls_.size(); ++i) Insert(key, i, encoded.arguments[i], rows);
    }
    Save(key);
  }

  Status End(const Encoded& /*encoded*/, Output& output) {
    if (timers_) timers_->Save();
    if (held_bytes_ > most_held_bytes_) Release(output);
    return Status::OK();
  }

  bool IsUntidy() override { return waiting_.Full(); }

  void Tidy() override {
    waiting_.TakeAll([&](std::string_view key, WaitingItems::Lists lists) {
      Load(key);
      Insert(lists);
      Save(key);
    });
  }

  Status Advance(const Times& /*times*/, const Emit& emit) {
    Output output = Begin(emit);
    if (keyless() && !timers_ && !Load(kNoKey)) {
      Open(kNoKey);
      Save(kNoKey);
    }
    Release(output);
    ARROW_RETURN_NOT_OK(output.Finish());
    return ExpireSome();
  }

 private:
  // Groups that have changed, with the results last given for them, each after a byte that says whether there was one.
  struct Held {
    RowList keys;
    RowList results;
  };

  bool keyless() const { return step_.keys.empty() && !bucketing_; }

  std::vector<EncodedRows> Arguments(const ChangeBatch& batch) const {
    std::vector<EncodedRows> arguments;
    arguments.reserve(calls_.size());
    for (const Accumulator& call : calls_) arguments.push_back(call.Arguments(*batch.rows));
    return arguments;
  }

  void AddSummaries(const Encoded& encoded) {
    const ChangeBatch& batch = encoded.batch;
    Open(kNoKey);
    const int64_t retractions = std::ranges::count_if(batch.kinds, IsRetraction);
    bool can_add = retractions == 0 || retractions < rows_;
    for (size_t i = 0; i < calls_.size(); ++i) can_add = can_add && calls_[i].CanAdd(encoded.summaries[i]);
    if (can_add) {
      rows_ += batch.size() - 2 * retractions;
      for (size_t i = 0; i < calls_.size(); ++i) calls_[i].Add(encoded.summaries[i]);
    } else {
      const std::vector<EncodedRows> arguments = Arguments(batch);
      for (int64_t row = 0; row < batch.size(); ++row) AddRow(arguments, row, IsRetraction(batch.kind(row)) ? -1 : 1);
    }
    Save(kNoKey);
  }

  void Insert(std::string_view key, size_t call, const EncodedRows& values, std::span<const uint32_t> rows) {
    if (calls_[call].gathers()) {
      RowList& list = waiting_.For(key)[call];
      for (const uint32_t row : rows) waiting_.Add(list, values[row]);
    } else {
      for (const uint32_t row : rows) calls_[call].Add(values[row], 1);
    }
  }

  void Insert(WaitingItems::Lists lists) {
    for (size_t i = 0; i < calls_.size(); ++i) calls_[i].Insert(lists[i]);
  }

  void AddRow(std::span<const EncodedRows> arguments, size_t row, int sign) {
    // A group that loses its last row begins afresh, whatever was retracted.
    if (rows_ + sign <= 0) return Clear();
    rows_ += sign;
    for (size_t i = 0; i < calls_.size(); ++i) calls_[i].Add(arguments[i][row], sign);
  }

  // Loads a group in order to change it.
  void Open(std::string_view key) {
    if (held_.empty()) round_ = store().NextNumber();
    bool given = Load(key);
    if (given && changed_in_ == round_) return;
    if (given && Expired(stamp_)) {
      Clear();
      given = false;
    }
    if (held_.empty() || held_.back().keys.fills_batch()) held_.emplace_back();
    held_.back().keys.Add(key);
    held_.back().results.Add(given ? "y" : "n", given ? Results() : "");
    held_bytes_ += key.size() + (given ? results_.size() : 0) + 2 * sizeof(size_t) + 1;
  }

  void Release(Output& output) {
    Tidy();
    for (; !held_.empty() && output.ok(); held_.pop_front()) {
      const Held& held = held_.front();
      const std::vector<std::string_view> keys = held.keys.Views();
      ForEachKey(keys, [&](size_t i) {
        const bool given = held.results[i][0] == 'y';
        const std::string_view before = held.results[i].substr(1);
        Load(keys[i]);
        if (rows_ == 0 && !keyless()) {
          if (given) output.Add(RowKind::kDelete, keys[i], before);
          store().Erase(keys[i]);
        } else if (!given) {
          output.Add(RowKind::kInsert, keys[i], Results());
        } else if (IsNews(before, Results()) && retracts_) {
          output.Add(RowKind::kUpdateBefore, keys[i], before);
          output.Add(RowKind::kUpdateAfter, keys[i], results_);
        }
      });
    }
    held_bytes_ = 0;
  }

  void GiveResult(std::string_view key, int64_t time, ShardResults& results) override {
    if (rows_ > 0) results.Add(time, key, Results());
  }

  bool Load(std::string_view key) override {
    const auto entry = store().Get(key);
    if (!entry) {
      rows_ = 0;
      for (Accumulator& call : calls_) call.Reset();
      return false;
    }
    const char* in = entry->data();
    stamp_ = ReadInteger(in);
    changed_in_ = ReadInteger(in);
    rows_ = ReadInteger(in);
    for (Accumulator& call : calls_) call.Load(in);
    return true;
  }

  void Save(std::string_view key) {
    entry_ = Numbers(stamp(), round_, rows_);
    for (const Accumulator& call : calls_) call.Save(entry_);
    store().Put(key, entry_);
  }

  void Clear() override {
    rows_ = 0;
    for (Accumulator& call : calls_) call.Clear();
  }

  std::string_view Results() {
    results_.clear();
    for (Accumulator& call : calls_) call.AppendResult(results_);
    return results_;
  }

  sql::Aggregate step_;
  std::optional<size_t> bucketing_;
  int64_t most_held_bytes_;
  bool summarizes_;
  bool retracts_;

  WaitingItems waiting_;  // values, by call
  std::deque<Held> held_;
  int64_t held_bytes_ = 0;
  int64_t round_ = 0;  // names the time between two releases

  // The group that is loaded.
  int64_t changed_in_ = 0;
  int64_t rows_ = 0;
  std::vector<Accumulator> calls_;

  std::string entry_;
  std::string results_;
};

MakeStep GroupsFor(const sql::Aggregate& step, const std::vector<Column>& columns,
                   std::optional<size_t> bucketing = std::nullopt) {
  return [=](StatefulContext context) {
    const int64_t held_bytes = step.window ? 0 : context.memory_bytes / 4;
    context.memory_bytes -= held_bytes;
    return std::make_unique<ShardedOperator<Groups>>(
        context, !step.keys.empty() || bucketing, [=](const ShardPlace& place) {
          return std::make_unique<Groups>(step, bucketing, columns, context, place, held_bytes / place.shards);
        });
  };
}

// A bucket's sum that overflowed would be NULL, and so be left out. Fewer than 2^63 values of 19 digits cannot do that.
bool MayOverflow(const sql::AggregateCall& call, const sql::PlanNode& input) {
  if (call.type.kind != TypeKind::kDecimal) return false;
  const auto* project = input.As<sql::Project>();
  const sql::Expression* widened = project != nullptr ? &project->expressions[*call.argument] : nullptr;
  if (widened == nullptr || widened->kind != sql::Expression::Kind::kCast) return true;
  const SqlType& type = widened->operands[0].type;
  return type.kind != TypeKind::kDecimal || type.precision - type.scale + call.type.scale > 19;
}

// A call that keeps its argument's values, if every call's result follows from those of that one's buckets.
std::optional<size_t> BucketingCall(const sql::PlanNode& node, bool retracts) {
  const std::vector<sql::AggregateCall>& calls = node.As<sql::Aggregate>()->calls;
  const auto is_extreme = [](const auto& call) {
    return call.function == Function::kMin || call.function == Function::kMax;
  };
  auto keeper = std::ranges::find_if(calls, &sql::AggregateCall::distinct);
  if (keeper == calls.end() && retracts) keeper = std::ranges::find_if(calls, is_extreme);
  const auto follows = [&](const sql::AggregateCall& call) {
    const bool adds_up =
        call.function == Function::kCount || (call.function == Function::kSum && !MayOverflow(call, node.inputs[0]));
    return is_extreme(call) || (adds_up && (!call.distinct || call.argument == keeper->argument));
  };
  if (keeper == calls.end() || !std::ranges::all_of(calls, follows)) return std::nullopt;
  return keeper - calls.begin();
}

// Over a bucket's number and its results.
sql::Aggregate OverBuckets(sql::Aggregate step) {
  for (int column = 0; sql::AggregateCall& call : step.calls) {
    call.argument = ++column;
    call.distinct = false;
    call.type.nullable = call.function != Function::kCount;
    if (call.function == Function::kCount) call.function = Function::kSum;
  }
  return step;
}

}  // namespace

OperatorResult MakeAggregate(const sql::PlanNode& node, StatefulContext context) {
  const sql::Aggregate& step = *node.As<sql::Aggregate>();
  // Windows end by themselves, and the one row without keys must stay one.
  if (step.window || step.keys.empty()) context.ttl = {};
  const MakeStep whole = GroupsFor(step, node.columns);
  const std::optional<size_t> bucketing = BucketingCall(node, context.input_retracts[0]);
  if (!step.keys.empty() || !bucketing) return whole(context);
  std::vector<Column> of_bucket = node.columns;
  of_bucket.insert(of_bucket.begin(), {"bucket", {TypeKind::kInt}});
  return MakeFunnel(context, whole, GroupsFor(step, of_bucket, bucketing), GroupsFor(OverBuckets(step), node.columns));
}

}  // namespace aglet::exec
