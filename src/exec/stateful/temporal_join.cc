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
#include "exec/stateful/sharded_operator.h"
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
  // Takes a row in two pieces, with the time that it was added with.
  using Give = absl::FunctionRef<void(RowKind, int64_t, std::string_view, std::string_view)>;

  Pairs(const sql::PlanNode& node, sql::Evaluator condition)
      : outer_(node.As<sql::Join>()->kind == sql::Join::Kind::kLeft),
        condition_(std::move(condition)),
        schema_(ToArrowSchema(node.columns)),
        padding_(node.inputs[1].columns.size(), kNullByte) {}

  void Add(RowKind kind, int64_t time, std::string_view row, std::string_view version, Give give) {
    if (version == kNoVersion && !outer_) return;
    const std::string_view partner = version == kNoVersion ? padding_ : version.substr(1);
    if (!condition_) return give(kind, time, row, partner);
    if (kind != RowKind::kUpdateAfter && untested_.fills_batch()) std::ignore = Flush(give);
    untested_.Add(row, partner);
    lefts_.push_back({kind, time, row.size()});
  }

  // Returns the first failure so far.
  Status Flush(Give give) {
    if (status_.ok() && !lefts_.empty()) status_ = Test(give);
    untested_.Clear();
    lefts_.clear();
    return status_;
  }

 private:
  struct Left {
    RowKind kind;
    int64_t time;
    size_t bytes;
  };

  Status Test(Give give) const {
    ARROW_ASSIGN_OR_RAISE(const auto batch, DecodeRows(schema_, untested_));
    ARROW_ASSIGN_OR_RAISE(const auto result, condition_(*batch));
    const arrow::BooleanArray flags(result->data());
    const auto meets = [&](size_t i) { return flags.IsValid(i) && flags.Value(i); };
    for (size_t i = 0; i < lefts_.size(); ++i) {
      RowKind kind = lefts_[i].kind;
      if (!outer_ && kind == RowKind::kUpdateBefore && !meets(i + 1)) kind = RowKind::kDelete;
      if (!outer_ && kind == RowKind::kUpdateAfter && !meets(i - 1)) kind = RowKind::kInsert;
      if (meets(i)) {
        give(kind, lefts_[i].time, untested_[i], {});
      } else if (outer_) {
        give(kind, lefts_[i].time, untested_[i].substr(0, lefts_[i].bytes), padding_);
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

auto AtOnce(Output& output) {
  return [&](RowKind kind, int64_t /*time*/, std::string_view first, std::string_view second) {
    output.Add(kind, first, second);
  };
}

class Versions final : public KeyedState {
 public:
  struct Encoded {
    int input;
    ChangeBatch batch;
    EncodedRows join_keys;
    EncodedRows rows;
    std::vector<int64_t> times;  // NULL too for a version whose key has a NULL
    RowList moments;             // each key with its time, for a first input that retracts

    std::span<const std::string_view> keys() const { return join_keys.rows; }
    std::string_view entry_key(size_t row) const { return moments.size() > 0 ? moments[row] : join_keys[row]; }
  };

  Versions(const sql::PlanNode& node, const StatefulContext& context, const ShardPlace& place, sql::Evaluator condition)
      : KeyedState(node.columns, context, place),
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

  bool orders_keys() const { return retracts_; }
  bool retracts() const { return retracts_; }
  static bool saved() { return true; }
  static bool timed() { return true; }

  Encoded Encode(int input, ChangeBatch batch) const {
    const arrow::RecordBatch& rows = *batch.rows;
    Encoded encoded{input, std::move(batch), EncodeColumns(rows, keys_[input]), EncodeRows(rows),
                    TicksOf(*rows.column(input == 0 ? times_.left : times_.right))};
    for (size_t i = 0; input == 1 && i < keys_[1].size(); ++i) {
      const arrow::ArrayData& key = *rows.column_data()[keys_[1][i]];
      for (int64_t row = 0; key.MayHaveNulls() && row < key.length; ++row) {
        if (key.IsNull(row)) encoded.times[row] = kNullTicks;
      }
    }
    for (size_t row = 0; input == 0 && retracts_ && row < encoded.times.size(); ++row)
      encoded.moments.Add(encoded.join_keys[row], Numbers(encoded.times[row]));
    return encoded;
  }

  void Start(const Encoded& encoded) { TimersOf(encoded.input).Load(); }

  void Take(const Encoded& encoded, size_t row, Output& output) {
    if (encoded.input == 0 && !retracts_) return Wait(encoded.join_keys[row], encoded.times[row], encoded.rows[row]);
    const std::optional<Change> change = ChangeAt(encoded.batch, encoded.join_keys, row);
    if (change) encoded.input == 1 ? AddVersion(encoded, *change) : ApplyChange(encoded, *change, AtOnce(output));
  }

  Status End(const Encoded& encoded, Output& output) {
    TimersOf(encoded.input).Save();
    return pairs_.Flush(AtOnce(output));
  }

  // Nothing expires before the rows that are due have met it.
  Status Advance(const Times& /*times*/, const Emit& /*emit*/) {
    Tick();
    return Status::OK();
  }

  Result<bool> Fire(const Times& times, ShardResults& results) {
    const auto give = [&](RowKind, int64_t time, std::string_view first, std::string_view second) {
      results.Add(time, first, second);
    };
    const auto release = [&](std::span<const int64_t> due, std::span<const std::string_view> timers) {
      std::vector<std::string_view> keys;
      keys.reserve(2 * timers.size());
      for (const std::string_view timer : timers) {
        const char* in = timer.data();
        const std::string_view key = keys.emplace_back(ReadSized(in));
        if (retracts_) keys.push_back(timer.substr(key.data() - timer.data()));  // with its time
      }
      store().Prefetch(keys);
      for (size_t i = 0; i < timers.size(); ++i) Release(timers[i], due[i], give);
    };
    waiting_.Fire(times, release, [&] { return results.full(); });
    ARROW_RETURN_NOT_OK(pairs_.Flush(give) & store().status());
    if (results.full()) return true;
    if (times.watermark) {
      outdating_.Fire(times, [&](std::span<const int64_t>, std::span<const std::string_view> keys) {
        ForEachKey(keys, [&](size_t i) { FreeVersions(keys[i], *times.watermark); });
      });
    }
    ARROW_RETURN_NOT_OK(ExpireSome());
    return false;
  }

 private:
  struct Entry {
    std::string key;
    int64_t stamp = 0;
    std::string root;
    std::string met;
  };

  Timers& TimersOf(int input) { return input == 0 ? waiting_ : outdating_; }

  // An update ends a version by beginning the next. A delete replaces the version of its own time.
  void AddVersion(const Encoded& input, const Change& change) {
    const size_t row = change.after.value_or(change.row());
    const int64_t time = input.times[row];
    if (time == kNullTicks) return;
    bytes_.assign(1, change.after ? kValueByte : kNullByte);
    if (change.after) bytes_ += input.rows[row];
    Load(versions_, input.join_keys[row]);
    MapOf(versions_).Put(Numbers(~time), bytes_);
    Save(versions_);
    outdating_.Add(ToMillis(time, time_type_), input.join_keys[row]);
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

  void Release(std::string_view timer, int64_t due, Pairs::Give give) {
    const char* in = timer.data();
    const std::string_view key = ReadSized(in);
    const int64_t time = ReadInteger(in);
    if (!retracts_) {
      FindVersion(key, time, version_);
      return pairs_.Add(RowKind::kInsert, due, timer.substr(in - timer.data()), version_, give);
    }
    Load(moment_, timer.substr(key.data() - timer.data()));
    if (moment_.root.empty() || !moment_.met.empty()) return;
    FindVersion(key, time, moment_.met);
    MapOf(moment_).Walk("", [&](SortedMap::Cursor& row) {
      for (int64_t copies = IntegerOf(row.value); copies > 0; --copies) {
        pairs_.Add(RowKind::kInsert, due, row.key, moment_.met, give);
      }
      return true;
    });
    Save(moment_);
  }

  void ApplyChange(const Encoded& input, Change change, Pairs::Give give) {
    if (change.before && change.after && input.times[*change.before] != input.times[*change.after]) {
      ApplyChange(input, {.before = change.before}, give);
      change.before.reset();
    }
    const size_t row = change.row();
    Load(moment_, input.moments[row]);
    if (moment_.root.empty() && change.after) Wait(input.join_keys[row], input.times[row], {});
    if (change.before && MapOf(moment_).Count(input.rows[*change.before], -1) == 0) change.before.reset();
    if (change.after) MapOf(moment_).Count(input.rows[*change.after], 1);
    Save(moment_);
    if (moment_.met.empty()) return;
    if (change.before) {
      pairs_.Add(change.after ? RowKind::kUpdateBefore : RowKind::kDelete, /*time=*/0, input.rows[*change.before],
                 moment_.met, give);
    }
    if (change.after) {
      pairs_.Add(change.before ? RowKind::kUpdateAfter : RowKind::kInsert, /*time=*/0, input.rows[*change.after],
                 moment_.met, give);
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

  void Load(Entry& entry, std::string_view key) {
    entry.key = key;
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
                                           const sql::Evaluator& condition) {
  // Changes wait for the test of a condition in their shard, and would leave their order.
  const bool divisible = !node.As<sql::Join>()->keys.empty() && !(condition && context.input_retracts[0]);
  return std::make_unique<ShardedOperator<Versions>>(context, divisible, [=](const ShardPlace& place) {
    return std::make_unique<Versions>(node, context, place, condition);
  });
}

}  // namespace aglet::exec
