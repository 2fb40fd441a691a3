// OVER windows that end at the current row, over inserts in the order of processing or event time. A partition's entry
// is its stamp, its counts of rows and of peer groups, its accumulators, and a SortedMap from the number of each row
// that is still needed to its time and its arguments.
#include <arrow/array/data.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "exec/stateful/accumulating_state.h"
#include "exec/stateful/accumulator.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sharded_operator.h"
#include "exec/stateful/timers.h"

namespace aglet::exec {
namespace {

using Function = sql::Over::Call::Function;

class Frames final : public AccumulatingState {
 public:
  struct Encoded {
    RecordBatchPtr input;
    EncodedRows partitions;
    EncodedRows rows;
    const int64_t* times = nullptr;      // null in processing time
    std::vector<EncodedRows> arguments;  // for each call; empty if it has none
    std::vector<EncodedRows> fallbacks;
    bool has_retractions = false;

    std::span<const std::string_view> keys() const { return partitions.rows; }
  };

  Frames(const sql::PlanNode& node, sql::Over step, const StatefulContext& context, const ShardPlace& place)
      : AccumulatingState(node.columns, context, place),
        step_(std::move(step)),
        input_schema_(ToArrowSchema(node.inputs[0].columns)) {
    for (const sql::Over::Call& call : step_.calls) {
      if (call.function == Function::kLag) longest_lag_ = std::max(longest_lag_, call.number);
      if (call.function == Function::kAggregate)
        accumulators_.emplace_back(call.aggregate, step_.frame.start.has_value(), store());
    }
    if (accumulators_.empty()) step_.frame.start.reset();
    if (step_.order[0].column != sql::SortKey::kArrival) {
      timers_.emplace(store(), sql::TimeKind::kEvent, /*wall_clock=*/false, context.runtime.time_zone);
      std::erase_if(step_.order, [](const sql::SortKey& key) { return key.column == sql::SortKey::kArrival; });
    }
  }

  bool orders_keys() const { return !timers_; }
  static bool retracts() { return false; }
  static bool saved() { return true; }
  bool timed() const { return timers_.has_value(); }

  Encoded Encode(int /*input*/, ChangeBatch changes) const {
    Encoded batch = Read(std::move(changes.rows), /*with_arguments=*/!timers_);
    batch.has_retractions = std::ranges::any_of(changes.kinds, IsRetraction);
    return batch;
  }

  void Start(const Encoded& /*batch*/) {
    if (timers_) timers_->Load();
  }

  void Take(const Encoded& batch, uint32_t row, Output& output) {
    if (batch.has_retractions) return;
    if (!timers_) {
      AddPeers(batch, {&row, 1}, [&](size_t, auto results) { output.Add(RowKind::kInsert, batch.rows[row], results); });
    } else if (batch.input->column_data()[step_.order[0].column]->IsValid(row) && !timers_->IsLate(batch.times[row])) {
      timers_->Add(batch.times[row], batch.rows[row]);
    }
  }

  Status End(const Encoded& batch, Output& /*output*/) {
    // Not refused beforehand, because a Hudi table that is only appended to cannot promise so.
    if (batch.has_retractions) {
      return Status::NotImplemented("OVER on an endless source takes only inserts, but a row was updated or deleted");
    }
    if (timers_) timers_->Save();
    return Status::OK();
  }

  Status Advance(const Times& /*times*/, const Emit& /*emit*/) { return ExpireSome(); }

  Result<bool> Fire(const Times& times, ShardResults& results) {
    Status status;
    const auto gather = [&](std::span<const int64_t> due, std::span<const std::string_view> rows) {
      for (size_t i = 0; i < rows.size(); ++i) {
        // Peers stay in one batch.
        if (std::exchange(due_time_, due[i]) != due[i] && due_.bytes() >= kBytesAtOnce) status &= ComputeDue(results);
        due_.Add(rows[i]);
      }
    };
    timers_->Fire(times, gather, [&] { return results.full() || !status.ok(); });
    const bool are_more_due = results.full();
    if (!are_more_due && due_.size() > 0) status &= ComputeDue(results);
    ARROW_RETURN_NOT_OK(status & store().status());
    return are_more_due;
  }

 private:
  static constexpr size_t kBytesAtOnce = 128 << 10;

  Encoded Read(RecordBatchPtr rows, bool with_arguments) const {
    const arrow::RecordBatch& input = *rows;
    Encoded batch{std::move(rows), EncodeColumns(input, step_.partition), EncodeRows(input)};
    if (timers_) batch.times = input.column_data()[step_.order[0].column]->GetValues<int64_t>(1);
    if (!with_arguments) return batch;
    const auto encode = [&](std::optional<int> column) {
      return column ? EncodeColumns(input, {&*column, 1}) : EncodedRows();
    };
    auto accumulator = accumulators_.begin();
    for (const sql::Over::Call& call : step_.calls) {
      batch.arguments.push_back(call.function == Function::kAggregate ? accumulator++->Arguments(input)
                                                                      : encode(call.aggregate.argument));
      batch.fallbacks.push_back(encode(call.fallback));
    }
    return batch;
  }

  Status ComputeDue(ShardResults& results) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr input, DecodeRows(input_schema_, due_));
    due_.Clear();
    const Encoded batch = Read(input, /*with_arguments=*/true);
    const EncodedRows order = EncodeOrder(*input, step_.order);
    // Within one time the partitions go one after another, so that peers are neighbours.
    const auto place = [&](uint32_t row) { return std::tuple(batch.times[row], batch.partitions[row], order[row]); };
    std::vector<uint32_t> sorted(input->num_rows());
    std::iota(sorted.begin(), sorted.end(), 0);
    if (!std::ranges::is_sorted(sorted, {}, place)) std::ranges::stable_sort(sorted, {}, place);
    std::vector<std::string_view> keys;
    keys.reserve(sorted.size());
    for (const uint32_t row : sorted) keys.push_back(batch.partitions[row]);
    size_t end = 0;
    ForEachKey(keys, [&](size_t first) {
      if (first < end) return;
      for (end = first + 1; end < sorted.size() && place(sorted[end]) == place(sorted[first]);) ++end;
      AddPeers(batch, std::span(sorted).subspan(first, end - first),
               [&](size_t row, auto values) { results.Add(batch.times[row], batch.rows[row], values); });
    });
    return Status::OK();
  }

  // Gives each row with its results.
  void AddPeers(const Encoded& batch, std::span<const uint32_t> peers,
                absl::FunctionRef<void(size_t, std::string_view)> give) {
    const std::string_view key = batch.partitions[peers[0]];
    if (Load(key) && Expired(stamp_)) Clear();
    const int64_t rank = rows_ + 1;
    ++peer_groups_;
    // A frame of RANGE holds all of a row's peers.
    for (size_t i = 0; i < peers.size() && !step_.frame.by_rows; ++i) AddRow(batch, peers[i]);
    int64_t number = rank;
    for (const uint32_t row : peers) {
      if (step_.frame.by_rows) AddRow(batch, row);
      give(row, Results(batch, row, number++, rank));
    }
    const int64_t first_needed = std::min(step_.frame.start ? rows_out_of_frame_ : rows_, rows_ - longest_lag_) + 1;
    History().Walk("", [&](SortedMap::Cursor& row) {
      if (IntegerOf(row.key) >= first_needed) return false;
      row.Erase();
      return true;
    });
    Save(key);
  }

  void AddRow(const Encoded& batch, size_t row) {
    const int64_t time = batch.times != nullptr ? batch.times[row] : now();
    ++rows_;
    entry_ = Numbers(time);
    auto accumulator = accumulators_.begin();
    for (size_t i = 0; i < step_.calls.size(); ++i) {
      const std::string_view argument = batch.arguments[i].rows.empty() ? "" : batch.arguments[i][row];
      if (step_.calls[i].function == Function::kAggregate) accumulator++->Add(argument, 1);
      AppendSized(entry_, argument);
    }
    if (step_.frame.start || longest_lag_ > 0) History().Put(Numbers(rows_), entry_);
    if (!step_.frame.start) return;
    const int64_t frame_start = (step_.frame.by_rows ? rows_ : time) + *step_.frame.start;
    History().Walk(Numbers(rows_out_of_frame_ + 1), [&](SortedMap::Cursor& old) {
      const char* in = old.value.data();
      const int64_t old_time = ReadInteger(in);
      if ((step_.frame.by_rows ? IntegerOf(old.key) : old_time) >= frame_start) return false;
      accumulator = accumulators_.begin();
      for (const sql::Over::Call& call : step_.calls) {
        const std::string_view argument = ReadSized(in);
        if (call.function == Function::kAggregate) accumulator++->Add(argument, -1);
      }
      ++rows_out_of_frame_;
      return true;
    });
  }

  std::string_view Results(const Encoded& batch, size_t row, int64_t number, int64_t rank) {
    results_.clear();
    auto accumulator = accumulators_.begin();
    for (size_t i = 0; i < step_.calls.size(); ++i) {
      switch (step_.calls[i].function) {
        case Function::kAggregate: accumulator++->AppendResult(results_); break;
        case Function::kRowNumber: AppendInteger(results_, number); break;
        case Function::kRank: AppendInteger(results_, rank); break;
        case Function::kDenseRank: AppendInteger(results_, peer_groups_); break;
        default: results_ += Lagged(batch, i, row, number);
      }
    }
    return results_;
  }

  std::string_view Lagged(const Encoded& batch, size_t call, size_t row, int64_t number) {
    if (step_.calls[call].number == 0) return batch.arguments[call][row];
    const auto earlier = History().Find(Numbers(number - step_.calls[call].number));
    if (!earlier) return step_.calls[call].fallback ? batch.fallbacks[call][row] : std::string_view(&kNullByte, 1);
    const char* in = earlier->data();
    ReadInteger(in);
    for (size_t i = 0; i < call; ++i) ReadSized(in);
    return ReadSized(in);
  }

  SortedMap History() { return {store(), history_}; }

  bool Load(std::string_view key) override {
    const auto entry = store().Get(key);
    const char* in = entry ? entry->data() : nullptr;
    for (int64_t* number : {&stamp_, &rows_, &rows_out_of_frame_, &peer_groups_}) *number = entry ? ReadInteger(in) : 0;
    for (Accumulator& accumulator : accumulators_) entry ? accumulator.Load(in) : accumulator.Reset();
    history_ = entry ? ReadSized(in) : "";
    return entry.has_value();
  }

  void Save(std::string_view key) {
    entry_ = Numbers(stamp(), rows_, rows_out_of_frame_, peer_groups_);
    for (const Accumulator& accumulator : accumulators_) accumulator.Save(entry_);
    AppendSized(entry_, history_);
    store().Put(key, entry_);
  }

  void Clear() override {
    rows_ = rows_out_of_frame_ = peer_groups_ = 0;
    for (Accumulator& accumulator : accumulators_) accumulator.Clear();
    History().Clear();
  }

  sql::Over step_;
  std::shared_ptr<arrow::Schema> input_schema_;
  int64_t longest_lag_ = 0;
  std::optional<Timers> timers_;  // hold rows until the watermark, in event time
  RowList due_;                   // rows from the timers that have yet to be computed; empty once all have fired
  int64_t due_time_ = 0;          // of the last of them

  // The partition that is loaded.
  int64_t rows_ = 0;
  int64_t rows_out_of_frame_ = 0;
  int64_t peer_groups_ = 0;
  std::vector<Accumulator> accumulators_;
  std::string history_;

  std::string entry_;
  std::string results_;
};

bool HasWatermark(const sql::PlanNode& node) {
  return node.As<sql::Watermark>() != nullptr || std::ranges::any_of(node.inputs, HasWatermark);
}

Status CheckStreams(const sql::PlanNode& node, const sql::Over& over) {
  const auto is_time = [&](const sql::SortKey& key) {
    if (key.column == sql::SortKey::kArrival) return true;
    const SqlType& type = node.inputs[0].columns[key.column].type;
    return (type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz) && type.precision <= 3 &&
           HasWatermark(node);
  };
  if (over.order.empty() || over.order[0].descending || !is_time(over.order[0])) {
    return Status::NotImplemented(
        "OVER on an endless source must be ordered by a time attribute, ascending: a PROCTIME() column or the one that "
        "has the WATERMARK; SESSION windows need a source that ends");
  }
  for (const sql::Over::Call& call : over.calls) {
    if (call.function == Function::kAggregate && (over.frame.end != 0 || over.frame.start > 0)) {
      return Status::NotImplemented("an OVER frame on an endless source must end at CURRENT ROW");
    }
    if (call.function == Function::kPercentRank || call.function == Function::kCumeDist ||
        call.function == Function::kNtile || call.number < 0) {
      return Status::NotImplemented(
          "LEAD, NTILE, PERCENT_RANK and CUME_DIST are not supported on an endless source, since they depend on later "
          "rows");
    }
  }
  return Status::OK();
}

}  // namespace

OperatorResult MakeOver(const sql::PlanNode& node, const StatefulContext& context) {
  const sql::Over& over = *node.As<sql::Over>();
  ARROW_RETURN_NOT_OK(CheckStreams(node, over));
  return std::make_unique<ShardedOperator<Frames>>(context, !over.partition.empty(), [=](const ShardPlace& place) {
    return std::make_unique<Frames>(node, over, context, place);
  });
}

}  // namespace aglet::exec
