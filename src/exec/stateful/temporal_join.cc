// Joins each row of the first input with the version of the second that was valid at its time, once the watermark has
// reached that time. Every entry is a stamp, the sized root of a SortedMap, and a remainder:
//
//   a key             The map is from each inverted time to the version that begins there. There is no remainder.
//   a key and a time  Only if the first input retracts. The map counts its rows with that key and time, and the
//                     remainder is the version that they have met, or empty while they wait. So a row is taken back as
//                     it was given, and keeps its version through updates, long after the key has let go of that.
//
// A version is kValueByte and a row, or kNullByte where there is none. A timer of the first input is a sized key, a
// time, and the row unless an entry holds it. One of the second is a key that may have versions to free.
#include <arrow/array.h>

#include <algorithm>
#include <array>

#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sorted_map.h"
#include "exec/stateful/ticks.h"
#include "exec/stateful/timers.h"
#include "sql/evaluate.h"

namespace aglet::exec {
namespace {

constexpr std::string_view kNoVersion(&kNullByte, 1);
constexpr std::string_view kVersionTimersKey = "\xFEv";

// Gives rows with their versions, having tested the join's condition on a batch of them at a time.
class Pairs {
 public:
  Pairs(const sql::PlanNode& node, sql::Evaluator condition)
      : outer_(node.As<sql::Join>()->kind == sql::Join::Kind::kLeft),
        condition_(std::move(condition)),
        schema_(ToArrowSchema(node.columns)),
        padding_(node.inputs[1].columns.size(), kNullByte) {}

  void Add(RowKind kind, std::string_view row, std::string_view version, Output& output) {
    if (version == kNoVersion && !outer_) return;
    const std::string_view partner = version == kNoVersion ? padding_ : version.substr(1);
    if (!condition_) return output.Add(kind, row, partner);
    if (kind != RowKind::kUpdateAfter && untested_.fills_batch()) Flush(output);
    untested_.Add(row, partner);
    lefts_.push_back({kind, row.size()});
  }

  Status Finish(Output& output) {
    Flush(output);
    ARROW_RETURN_NOT_OK(status_);
    return output.Finish();
  }

 private:
  struct Left {
    RowKind kind;
    size_t bytes;
  };

  void Flush(Output& output) {
    if (status_.ok() && !lefts_.empty()) status_ = Test(output);
    untested_.Clear();
    lefts_.clear();
  }

  Status Test(Output& output) const {
    ARROW_ASSIGN_OR_RAISE(const auto batch, DecodeRows(schema_, untested_));
    ARROW_ASSIGN_OR_RAISE(const auto result, condition_(*batch));
    const arrow::BooleanArray flags(result->data());
    const auto meets = [&](size_t i) { return flags.IsValid(i) && flags.Value(i); };
    for (size_t i = 0; i < lefts_.size(); ++i) {
      RowKind kind = lefts_[i].kind;
      if (!outer_ && kind == RowKind::kUpdateBefore && !meets(i + 1)) kind = RowKind::kDelete;
      if (!outer_ && kind == RowKind::kUpdateAfter && !meets(i - 1)) kind = RowKind::kInsert;
      if (meets(i)) {
        output.Add(kind, untested_[i]);
      } else if (outer_) {
        output.Add(kind, untested_[i].substr(0, lefts_[i].bytes), padding_);
      }
    }
    return Status::OK();
  }

  bool outer_;
  sql::Evaluator condition_;  // may be empty
  std::shared_ptr<arrow::Schema> schema_;
  std::string padding_;
  RowList untested_;
  std::vector<Left> lefts_;
  Status status_;
};

class TemporalJoin final : public KeyedOperator<> {
 public:
  TemporalJoin(const sql::PlanNode& node, const StatefulContext& context, sql::Evaluator condition)
      : KeyedOperator(node.columns, context),
        times_(*node.As<sql::Join>()->times),
        time_type_(node.inputs[0].columns[times_.left].type),
        retracts_(context.input_retracts[0]),
        pairs_(node, std::move(condition)),
        waiting_(store(), sql::TimeKind::kEvent, /*wall_clock=*/false, {}),
        outdating_(store(), sql::TimeKind::kEvent, /*wall_clock=*/false, {}, kVersionTimersKey) {
    for (const sql::Join::Key& key : node.As<sql::Join>()->keys) {
      keys_[0].push_back(key.left);
      keys_[1].push_back(key.right);
    }
  }

  bool retracts() const override { return retracts_; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    const Input rows{EncodeColumns(*batch.rows, keys_[input]), EncodeRows(*batch.rows),
                     TicksOf(*batch.rows->column(input == 0 ? times_.left : times_.right))};
    Output output = Begin(emit);
    Timers& timers = input == 0 ? waiting_ : outdating_;
    timers.Load();
    if (input == 1) {
      AddVersions(batch, rows);
    } else if (retracts_) {
      ForEachChange(batch, rows.keys, [&](const Change& change) { ApplyChange(rows, change, output); });
    } else {
      for (size_t i = 0; i < rows.times.size(); ++i) Wait(rows.keys[i], rows.times[i], rows.rows[i]);
    }
    timers.Save();
    return pairs_.Finish(output);
  }

  Status Advance(const Times& times, const Emit& emit) override {
    Output output = Begin(emit);
    waiting_.Fire(times, [&](int64_t, std::span<const std::string_view> timers) {
      for (const std::string_view timer : timers) Release(timer, output);
    });
    if (times.watermark) {
      outdating_.Fire(times, [&](int64_t, std::span<const std::string_view> keys) {
        ForEachKey(keys, [&](size_t i) { FreeVersions(keys[i], *times.watermark); });
      });
    }
    ARROW_RETURN_NOT_OK(pairs_.Finish(output));
    return KeyedOperator::Advance(times, emit);
  }

 private:
  struct Input {
    EncodedRows keys;
    EncodedRows rows;
    std::vector<int64_t> times;
  };

  struct Entry {
    std::string key;
    int64_t stamp = 0;
    std::string root;
    std::string met;
  };

  // An update ends a version by beginning the next. A delete replaces the version of its own time.
  void AddVersions(const ChangeBatch& batch, const Input& input) {
    std::vector<std::shared_ptr<arrow::Array>> key_columns;
    key_columns.reserve(keys_[1].size());
    for (const int column : keys_[1]) key_columns.push_back(batch.rows->column(column));
    ForEachChange(batch, input.keys, [&](const Change& change) {
      const size_t row = change.after.value_or(change.row());
      const int64_t time = input.times[row];
      if (time == kNullTicks || std::ranges::any_of(key_columns, [&](const auto& it) { return it->IsNull(row); })) {
        return;
      }
      bytes_.assign(1, change.after ? kValueByte : kNullByte);
      if (change.after) bytes_ += input.rows[row];
      Load(versions_, input.keys[row]);
      MapOf(versions_).Put(Numbers(~time), bytes_);
      Save(versions_);
      outdating_.Add(ToMillis(time, time_type_), input.keys[row]);
    });
  }

  // Keeps the version that is valid at the watermark, and those after it.
  void FreeVersions(std::string_view key, int64_t watermark) {
    Load(versions_, key);
    bool passed_valid = false;
    bool changed = false;
    const int64_t last_tick = (watermark + 1) * (TicksPerSecond(time_type_) / 1000) - 1;
    MapOf(versions_).Walk(Numbers(~last_tick), [&](SortedMap::Cursor& version) {
      if (std::exchange(passed_valid, true) || version.value == kNoVersion) {
        version.Erase();
        changed = true;
      }
      return true;
    });
    if (changed) Save(versions_);
  }

  void FindVersion(std::string_view key, int64_t time, std::string& found) {
    found = kNoVersion;
    Load(versions_, key);
    if (versions_.root.empty()) return;
    MapOf(versions_).Walk(Numbers(~time), [&](SortedMap::Cursor& version) {
      found = version.value;
      return false;
    });
    if (versions_.stamp != stamp() && expires()) Save(versions_);  // a key in use does not expire
  }

  void Wait(std::string_view key, int64_t time, std::string_view row) {
    bytes_.clear();
    AppendSized(bytes_, key);
    AppendInteger(bytes_, time);
    waiting_.Add(ToMillis(time, time_type_), bytes_.append(row));
  }

  void Release(std::string_view timer, Output& output) {
    const char* in = timer.data();
    const std::string_view key = ReadSized(in);
    const int64_t time = ReadInteger(in);
    if (!retracts_) {
      FindVersion(key, time, version_);
      return pairs_.Add(RowKind::kInsert, timer.substr(in - timer.data()), version_, output);
    }
    Load(moment_, key, Numbers(time));
    if (moment_.root.empty() || !moment_.met.empty()) return;
    FindVersion(key, time, moment_.met);
    MapOf(moment_).Walk("", [&](SortedMap::Cursor& row) {
      for (int64_t copies = IntegerOf(row.value); copies > 0; --copies) {
        pairs_.Add(RowKind::kInsert, row.key, moment_.met, output);
      }
      return true;
    });
    Save(moment_);
  }

  void ApplyChange(const Input& input, Change change, Output& output) {
    if (change.before && change.after && input.times[*change.before] != input.times[*change.after]) {
      ApplyChange(input, {.before = change.before}, output);
      change.before.reset();
    }
    const size_t row = change.row();
    Load(moment_, input.keys[row], Numbers(input.times[row]));
    if (moment_.root.empty() && change.after) Wait(input.keys[row], input.times[row], {});
    if (change.before && MapOf(moment_).Count(input.rows[*change.before], -1) == 0) change.before.reset();
    if (change.after) MapOf(moment_).Count(input.rows[*change.after], 1);
    Save(moment_);
    if (moment_.met.empty()) return;
    if (change.before) {
      pairs_.Add(change.after ? RowKind::kUpdateBefore : RowKind::kDelete, input.rows[*change.before], moment_.met,
                 output);
    }
    if (change.after) {
      pairs_.Add(change.before ? RowKind::kUpdateAfter : RowKind::kInsert, input.rows[*change.after], moment_.met,
                 output);
    }
  }

  void Expire(std::string_view key) override {
    Load(moment_, key);
    if (!Expired(moment_.stamp) || moment_.root.empty() || Waits(moment_)) return;
    MapOf(moment_).Clear();
    store().Erase(key);
  }

  // Whether these are rows that have not been given yet: a count, unlike a version, begins with neither of its bytes.
  bool Waits(Entry& entry) {
    SortedMap::Entry first;
    return entry.met.empty() && MapOf(entry).First(first) && static_cast<uint8_t>(first.value[0]) > kValueByte;
  }

  SortedMap MapOf(Entry& entry) { return {store(), entry.root}; }

  void Load(Entry& entry, std::string_view key, std::string_view time = {}) {
    entry.key.assign(key).append(time);
    entry.root.clear();
    entry.met.clear();
    const auto value = store().Get(entry.key);
    if (!value) return;
    const char* in = value->data();
    entry.stamp = ReadInteger(in);
    entry.root = ReadSized(in);
    entry.met = value->substr(in - value->data());
  }

  void Save(const Entry& entry) {
    if (entry.root.empty()) return store().Erase(entry.key);
    bytes_ = Numbers(stamp());
    AppendSized(bytes_, entry.root);
    store().Put(entry.key, bytes_.append(entry.met));
  }

  sql::Join::Times times_;
  SqlType time_type_;
  bool retracts_;
  std::array<std::vector<int>, 2> keys_;
  Pairs pairs_;
  Timers waiting_;
  Timers outdating_;
  Entry versions_;
  Entry moment_;
  std::string version_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Operator> MakeTemporalJoin(const sql::PlanNode& node, const StatefulContext& context,
                                           sql::Evaluator condition) {
  return std::make_unique<TemporalJoin>(node, context, std::move(condition));
}

}  // namespace aglet::exec
