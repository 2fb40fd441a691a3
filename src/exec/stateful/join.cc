// A join of two changing inputs. The entry of a join key holds a SortedMap for each input, from a row to its Tally.
// A window or interval join also sets a timer for each row: its input, its sized key and the row.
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

using Kind = sql::Join::Kind;
using Row = MaybeBytes;

// The verdicts of the condition are worked out for about this many pairs ahead.
constexpr size_t kMostPairsAhead = 1 << 20;

struct Tally {
  int64_t copies = 0;
  int64_t matches = 0;  // rows of the other input. Kept only for a side that is shown alone
  int64_t stamp = 0;

  static Tally Read(std::string_view bytes) {
    const char* in = bytes.data();
    return {ReadInteger(in), ReadInteger(in), ReadInteger(in)};
  }
  Numbers Write() const { return Numbers(copies, matches, stamp); }
};

struct Side {
  // When a row is given without a partner.
  enum class Alone { kNever, kUnmatched, kMatched };

  std::vector<int> keys;
  Alone alone = Alone::kNever;
  std::string padding;  // the other input's columns in such a row
  std::string root;     // of the key that is loaded
  SqlType time_type;    // of a window or interval join

  bool ShownAlone(int64_t matches) const { return alone == (matches > 0 ? Alone::kMatched : Alone::kUnmatched); }
};

// A row that can be retracted must be kept, however old it is.
bool ForgetsByTime(const sql::Join& join, const StatefulContext& context) {
  return join.times && !join.versioned && !context.input_retracts[0] && !context.input_retracts[1];
}

class JoinKeys final : public KeyedState {
 public:
  struct Encoded {
    int input;
    ChangeBatch batch;
    EncodedRows join_keys;
    EncodedRows rows;
    std::vector<bool> unmatchable;

    std::span<const std::string_view> keys() const { return join_keys.rows; }
  };

  JoinKeys(const sql::PlanNode& node, const StatefulContext& context, const ShardPlace& place, sql::Evaluator condition)
      : KeyedState(node.columns, context, place), step_(*node.As<sql::Join>()), condition_(std::move(condition)) {
    const Kind kind = step_.kind;
    gives_pairs_ = kind != Kind::kSemi && kind != Kind::kAnti;
    packs_partners_ = step_.lookup && context.input_retracts[0];
    retracts_ = context.input_retracts[0] ||
                (!step_.lookup && (context.input_retracts[1] || (kind != Kind::kInner && kind != Kind::kSemi)));
    for (const sql::Join::Key& key : step_.keys) {
      sides_[0].keys.push_back(key.left);
      sides_[1].keys.push_back(key.right);
    }
    if (kind == Kind::kLeft || kind == Kind::kFull || kind == Kind::kAnti) sides_[0].alone = Side::Alone::kUnmatched;
    if (kind == Kind::kRight || kind == Kind::kFull) sides_[1].alone = Side::Alone::kUnmatched;
    if (kind == Kind::kSemi) sides_[0].alone = Side::Alone::kMatched;
    std::vector<Column> both;
    for (const int input : {0, 1}) {
      const std::vector<Column>& columns = node.inputs[input].columns;
      both.insert(both.end(), columns.begin(), columns.end());
      if (gives_pairs_) sides_[1 - input].padding.assign(columns.size(), kNullByte);
    }
    pair_schema_ = ToArrowSchema(both);
    if (ForgetsByTime(step_, context)) {
      timers_.emplace(store(), step_.times->kind, step_.times->wall_clock, context.runtime.time_zone);
      sides_[0].time_type = node.inputs[0].columns[step_.times->left].type;
      sides_[1].time_type = node.inputs[1].columns[step_.times->right].type;
    }
  }

  static bool orders_keys() { return true; }
  bool retracts() const { return retracts_; }
  bool saved() const { return !step_.lookup; }

  Encoded Encode(int input, ChangeBatch batch) const {
    const arrow::RecordBatch& rows = *batch.rows;
    return {input, std::move(batch), EncodeColumns(rows, sides_[input].keys), EncodeRows(rows),
            Unmatchable(input, rows)};
  }

  void Start(const Encoded& /*encoded*/) { verdict_starts_.clear(); }

  void Take(const Encoded& encoded, size_t row, Output& output) {
    const auto& [input, batch, keys, rows, unmatchable] = encoded;
    const std::optional<Change> change = ChangeAt(batch, keys, row);
    if (!change || !judging_status_.ok() || !output.ok()) return;
    const Row before = change->before ? Row(rows[*change->before]) : Row();
    const Row after = change->after ? Row(rows[*change->after]) : Row();
    if (step_.lookup && input == 1) {
      if (unmatchable[row]) return;
      Load(keys[row]);
      Insert(input, *after, 0);
      return Save(keys[row]);
    }
    if (unmatchable[row] && !step_.lookup) {
      if (sides_[input].ShownAlone(0)) Give(input, before, after, sides_[input].padding, output);
      return;
    }
    if (condition_ && change->after.value_or(row) >= verdict_starts_.size()) {
      judging_status_ = Judge(input, keys, rows, row);
      if (!judging_status_.ok()) return;
    }
    Load(keys[row]);
    if (step_.lookup) {
      if (before) LookUp(after ? RowKind::kUpdateBefore : RowKind::kDelete, *change->before, *before, output);
      if (after) LookUp(before ? RowKind::kUpdateAfter : RowKind::kInsert, *change->after, *after, output);
      return;
    }
    Apply(input, *change, before, after, output);
    Save(keys[row]);
  }

  Status End(const Encoded& encoded, Output& /*output*/) {
    if (timers_ && judging_status_.ok()) SetTimers(encoded.input, *encoded.batch.rows, encoded.join_keys, encoded.rows);
    return judging_status_;
  }

  Status Advance(const Times& times, const Emit& /*emit*/) {
    if (timers_ && !times.ended) {
      timers_->Fire(times, [&](std::span<const int64_t>, std::span<const std::string_view> timers) {
        for (const std::string_view timer : timers) Forget(timer);
      });
    }
    return ExpireSome();
  }

 private:
  // A row goes just after the time of its last possible partner, since more rows of the watermark's own time may come.
  void SetTimers(int input, const arrow::RecordBatch& batch, const EncodedRows& keys, const EncodedRows& rows) {
    const sql::Join::Times& times = *step_.times;
    const int64_t wait = (input == 0 ? times.greatest : -times.least).count() + 1;
    const std::vector<int64_t> ticks = TicksOf(*batch.column(input == 0 ? times.left : times.right));
    timers_->Load();
    for (size_t row = 0; row < ticks.size(); ++row) {
      if (!Owns(keys[row])) continue;
      entry_ = Numbers(input);
      AppendSized(entry_, keys[row]);
      timers_->Add(ToMillis(ticks[row], sides_[input].time_type) + wait, entry_.append(rows[row]));
    }
    timers_->Save();
  }

  void Forget(std::string_view timer) {
    const char* in = timer.data();
    const int input = ReadInteger<int>(in);
    const std::string_view key = ReadSized(in);
    Load(key);
    RowsOf(input).Erase(timer.substr(in - timer.data()));
    Save(key);
  }

  // Rows with a NULL that equals nothing need not be kept.
  std::vector<bool> Unmatchable(int input, const arrow::RecordBatch& batch) const {
    std::vector<bool> result(batch.num_rows());
    for (size_t i = 0; i < step_.keys.size(); ++i) {
      const auto column = batch.column(sides_[input].keys[i]);
      if (step_.keys[i].nulls_match || column->null_count() == 0) continue;
      for (int64_t row = 0; row < batch.num_rows(); ++row) result[row] = result[row] || column->IsNull(row);
    }
    return result;
  }

  // Computes the condition for the rows from `first` on, each with all its partners. These stay the same throughout a
  // batch, so that whole batches of pairs can be computed before the changes are applied one by one.
  Status Judge(int input, const EncodedRows& keys, const EncodedRows& rows, size_t first) {
    verdicts_.clear();
    verdict_starts_.resize(first);
    Output pairs(pair_schema_, [&](const ChangeBatch& batch) -> Status {
      ARROW_RETURN_NOT_OK(store().status());
      ARROW_ASSIGN_OR_RAISE(const auto result, condition_(*batch.rows));
      const arrow::BooleanArray flags(result->data());
      for (int64_t i = 0; i < flags.length(); ++i) verdicts_.push_back(flags.IsValid(i) && flags.Value(i));
      return Status::OK();
    });
    size_t count = 0;
    // At least two, which may be an update.
    for (size_t row = first; row < keys.rows.size() && (count < kMostPairsAhead || row < first + 2); ++row) {
      verdict_starts_.push_back(count);
      if (!Owns(keys[row])) continue;
      Load(keys[row]);
      RowsOf(1 - input).Walk("", [&](SortedMap::Cursor& partner) {
        if (Expired(Tally::Read(partner.value).stamp)) return true;
        AddPair(input, RowKind::kInsert, rows[row], partner.key, pairs);
        ++count;
        return pairs.ok();
      });
    }
    return pairs.Finish();
  }

  bool Meets(const std::optional<size_t>& row, size_t partner) const {
    return row && (!condition_ || verdicts_[verdict_starts_[*row] + partner]);
  }

  void LookUp(RowKind kind, size_t index, std::string_view row, Output& output) {
    partners_.clear();
    const auto give = [&](std::string_view partner) {
      packs_partners_ ? AppendSized(partners_, partner) : output.Add(kind, row, partner);
    };
    bool is_paired = false;
    size_t partners = 0;
    WalkLive(1, [&](SortedMap::Cursor& partner, const Tally& tally) {
      if (!Meets(index, partners++)) return true;
      is_paired = true;
      for (int64_t copy = 0; copy < tally.copies; ++copy) give(partner.key);
      return output.ok();
    });
    if (sides_[0].ShownAlone(is_paired)) give(sides_[0].padding);
    if (!packs_partners_) return;
    entry_.resize(2 * partners_.size() + 2);
    output.Add(kind, row, std::string_view(entry_.data(), WriteText(entry_.data(), partners_)));
  }

  void Apply(int input, const Change& change, Row before, Row after, Output& output) {
    const Side& side = sides_[input];
    // Without a condition, all that a semi or anti join asks of its second input is whether it has a row.
    const bool asks_existence = !gives_pairs_ && !condition_;
    const bool existed = asks_existence && HasRows(1);
    const std::optional<Tally> removed = before ? Remove(input, *before) : std::nullopt;
    if (!removed) before = {};
    if (!before && !after) return;
    if (before && after && !IsNews(*before, *after)) return Insert(input, *after, removed->matches);

    int64_t matches = existed;
    bool was_alone = before && side.ShownAlone(removed->matches);
    if (!asks_existence) {
      matches = 0;
      bool was_paired = false;
      size_t partners = 0;
      WalkLive(1 - input, [&](SortedMap::Cursor& partner, const Tally& tally) {
        const bool met = removed && Meets(change.before, partners);
        const bool meets = Meets(change.after, partners++);
        was_paired |= met;
        if (meets) matches += tally.copies;
        // What goes is given before what comes, for sinks that keep one row of a key.
        if (meets && gives_pairs_ && std::exchange(was_alone, false)) Give(input, before, {}, side.padding, output);
        Rematch(1 - input, partner, tally, std::max<int64_t>(tally.matches + meets - met, 0), output, [&] {
          for (int64_t copy = 0; gives_pairs_ && copy < tally.copies; ++copy) {
            Give(input, met ? before : Row(), meets ? after : Row(), partner.key, output);
          }
        });
        return output.ok();
      });
      // Its partners have expired, so this is all that can be said of the rows that it was in.
      if (before && gives_pairs_ && removed->matches > 0 && !was_paired) was_alone = side.ShownAlone(0);
    } else if (const bool exists = after || HasRows(1); input == 1 && exists != existed) {
      WalkLive(0, [&](SortedMap::Cursor& row, const Tally& tally) {
        Rematch(0, row, tally, exists, output, [] {});
        return output.ok();
      });
    }
    Give(input, was_alone ? before : Row(), side.ShownAlone(matches) ? after : Row(), side.padding, output);
    if (after) Insert(input, *after, side.alone == Side::Alone::kNever ? 0 : matches);
  }

  // Notes a row's new number of matches. If it is now shown alone or no longer, that goes around `give_pairs`.
  template <typename GivePairs>
  void Rematch(int input, SortedMap::Cursor& row, Tally tally, int64_t matches, Output& output, GivePairs give_pairs) {
    const Side& side = sides_[input];
    if (side.alone == Side::Alone::kNever || matches == tally.matches) return give_pairs();
    const auto give_alone = [&](RowKind kind) {
      for (int64_t copy = 0; copy < tally.copies; ++copy) AddPair(input, kind, row.key, side.padding, output);
    };
    if (side.ShownAlone(tally.matches) && !side.ShownAlone(matches)) give_alone(RowKind::kDelete);
    give_pairs();
    if (!side.ShownAlone(tally.matches) && side.ShownAlone(matches)) give_alone(RowKind::kInsert);
    tally.matches = matches;
    row.Replace(tally.Write());
  }

  static void Give(int input, Row before, Row after, std::string_view partner, Output& output) {
    if (before) AddPair(input, after ? RowKind::kUpdateBefore : RowKind::kDelete, *before, partner, output);
    if (after) AddPair(input, before ? RowKind::kUpdateAfter : RowKind::kInsert, *after, partner, output);
  }

  static void AddPair(int input, RowKind kind, std::string_view row, std::string_view partner, Output& output) {
    output.Add(kind, input == 0 ? row : partner, input == 0 ? partner : row);
  }

  SortedMap RowsOf(int input) { return {store(), sides_[input].root}; }

  // Frees the expired rows on its way.
  template <typename Visit>
  void WalkLive(int input, Visit visit) {
    if (sides_[input].root.empty()) return;
    RowsOf(input).Walk("", [&](SortedMap::Cursor& row) {
      const Tally tally = Tally::Read(row.value);
      if (!Expired(tally.stamp)) return visit(row, tally);
      row.Erase();
      return true;
    });
  }

  bool HasRows(int input) {
    bool found = false;
    WalkLive(input, [&](SortedMap::Cursor&, const Tally&) { return !(found = true); });
    return found;
  }

  void Insert(int input, std::string_view row, int64_t matches) {
    Numbers written;
    RowsOf(input).Update(row, [&](SortedMap::Value value) {
      const Tally old = value ? Tally::Read(*value) : Tally();
      return SortedMap::Value(written = Tally{Expired(old.stamp) ? 1 : old.copies + 1, matches, stamp()}.Write());
    });
  }

  // Gives nothing if the row is unknown.
  std::optional<Tally> Remove(int input, std::string_view row) {
    std::optional<Tally> removed;
    Numbers written;
    RowsOf(input).Update(row, [&](SortedMap::Value value) -> SortedMap::Value {
      if (!value || Expired(Tally::Read(*value).stamp)) return std::nullopt;
      removed = Tally::Read(*value);
      if (--removed->copies == 0) return std::nullopt;
      return written = removed->Write();
    });
    return removed;
  }

  void Expire(std::string_view key) override {
    Load(key);
    const size_t bytes = sides_[0].root.size() + sides_[1].root.size();
    for (const int input : {0, 1}) WalkLive(input, [](SortedMap::Cursor&, const Tally&) { return true; });
    if (sides_[0].root.size() + sides_[1].root.size() != bytes) Save(key);
  }

  void Load(std::string_view key) {
    const auto entry = store().Get(key);
    const char* in = entry ? entry->data() : nullptr;
    for (Side& side : sides_) {
      if (entry) {
        side.root = ReadSized(in);
      } else {
        side.root.clear();
      }
    }
  }

  void Save(std::string_view key) {
    if (sides_[0].root.empty() && sides_[1].root.empty()) return store().Erase(key);
    entry_.clear();
    for (const Side& side : sides_) AppendSized(entry_, side.root);
    store().Put(key, entry_);
  }

  sql::Join step_;
  sql::Evaluator condition_;  // may be empty
  std::shared_ptr<arrow::Schema> pair_schema_;
  bool gives_pairs_;
  bool packs_partners_;
  bool retracts_;
  std::array<Side, 2> sides_;
  std::optional<Timers> timers_;
  std::string entry_;
  std::string partners_;
  Status judging_status_;
  std::vector<bool> verdicts_;
  std::vector<size_t> verdict_starts_;  // for each row that has been judged
};

}  // namespace

OperatorResult MakeJoin(const sql::PlanNode& node, StatefulContext context) {
  const sql::Join& join = *node.As<sql::Join>();
  if (join.lookup || ForgetsByTime(join, context)) context.ttl = {};
  sql::Evaluator condition;
  if (const auto& expression = join.condition) {
    ARROW_ASSIGN_OR_RAISE(condition, sql::Compile(*expression, context.runtime.time_zone, *context.runtime.clock));
  }
  if (join.versioned) return MakeTemporalJoin(node, context, condition);
  const bool divisible = !join.keys.empty();
  return std::make_unique<ShardedOperator<JoinKeys>>(context, divisible, [=](const ShardPlace& place) {
    return std::make_unique<JoinKeys>(node, context, place, condition);
  });
}

}  // namespace aglet::exec
