// Deduplication, top-N and LIMIT over changing rows. A row's place is its sort key followed by the number of its
// arrival. A partition's entry is its stamp, then for each tier the number of rows and a SortedMap from place to row,
// then the arrivals.
//
// In a funnel, each part is one partition of the rows whose sort keys hash to its shard, and keeps the number of a
// row's arrival as a further column. The last step ranks the rows that the parts show.
#include <arrow/array/data.h>

#include <algorithm>
#include <array>

#include "exec/stateful/arrivals.h"
#include "exec/stateful/encoding.h"
#include "exec/stateful/funnel.h"
#include "exec/stateful/held_moves.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sharded_operator.h"
#include "exec/stateful/sorted_map.h"
#include "exec/stateful/waiting_items.h"
#include "exec/stateful/windowed_state.h"

namespace aglet::exec {
namespace {

// The rows before the offset, those that are given, and those that may move up when others are retracted.
constexpr int kSkipped = 0;
constexpr int kShown = 1;
constexpr int kReserve = 2;

// What only a retraction reads, and so may wait: the reserve, and the arrivals.
enum WaitingList { kPlaces, kRows, kArrivals, kWaitingLists };

// Beyond that, too many of a funnel's rows would reach its last step.
constexpr int64_t kMostFunnelledRows = 10'000;
// A part takes a batch of so many inserts for a load, whose passing results nobody waits for.
constexpr int64_t kLeastRowsOfLoad = 256;

struct Ranking {
  std::vector<Column> columns;  // of the result
  sql::TopRows step;
  int64_t offset = 0;
  std::optional<std::vector<int>> identity;  // the columns by which a retraction is matched, if not the result's
  bool passes_unknown = false;               // a retraction whose partition shows no row
  bool is_part = false;
};

// Takes the arrival out of an order, with the keys after it, and says whether it puts the latest first.
bool CutAtArrival(std::vector<sql::SortKey>& order) {
  const auto arrival = std::ranges::find(order, sql::SortKey::kArrival, &sql::SortKey::column);
  const bool latest_first = arrival != order.end() && arrival->descending;
  order.erase(arrival, order.end());
  return latest_first;
}

class Partitions final : public WindowedState {
 public:
  struct Encoded {
    ChangeBatch batch;
    EncodedRows partitions;
    EncodedRows rows;
    EncodedRows order;
    EncodedRows identities;

    std::span<const std::string_view> keys() const { return partitions.rows; }
  };

  Partitions(const Ranking& ranking, const StatefulContext& context, const ShardPlace& place)
      : WindowedState(ranking.columns, ranking.step.window, context, place),
        step_(ranking.step),
        input_retracts_(context.input_retracts[0]),
        latest_first_(CutAtArrival(step_.order)),
        passes_unknown_(ranking.passes_unknown),
        is_part_(ranking.is_part),
        kept_(OtherColumns(ranking.columns.size() - (step_.numbered || is_part_ ? 1 : 0), {})),
        identity_(ranking.identity),
        waiting_(kWaitingLists, context.memory_bytes, place) {
    tiers_[kSkipped].capacity = ranking.offset;
    tiers_[kShown].capacity = step_.rows;
    tiers_[kReserve].capacity = input_retracts_ ? INT64_MAX : 0;
    displaces_ = input_retracts_ || latest_first_ || !step_.order.empty();
  }

  bool orders_keys() const { return !timers_; }
  bool retracts() const { return displaces_ && !timers_; }
  static bool saved() { return true; }

  Encoded Encode(int /*input*/, ChangeBatch batch) const {
    const arrow::RecordBatch& rows = *batch.rows;
    Encoded encoded{std::move(batch), EncodeColumns(rows, step_.partition), EncodeColumns(rows, kept_),
                    EncodeOrder(rows, step_.order), identity_ ? EncodeColumns(rows, *identity_) : EncodedRows()};
    if (is_part_) encoded.partitions.rows = encoded.order.rows;
    return encoded;
  }

  void Start(const Encoded& encoded) {
    is_holding_ = is_part_ && encoded.batch.kinds.empty() && encoded.batch.size() >= kLeastRowsOfLoad;
    if (timers_) timers_->Load();
  }

  void Take(const Encoded& encoded, size_t row, Output& output) {
    const std::optional<Change> change = ChangeAt(encoded.batch, encoded.partitions, row);
    if (!change) return;
    const arrow::ArrayData* ends = timers_ ? encoded.batch.rows->column_data()[step_.window->column].get() : nullptr;
    const int64_t time = timers_ ? ends->GetValues<int64_t>(1)[row] - 1 : 0;
    if (timers_ && (ends->IsNull(row) || timers_->IsLate(time))) return;
    const std::string_view key = is_part_ ? "" : encoded.partitions[row];
    // A run of changes to one partition loads it once.
    if (!in_run_ || key_ != key) {
      if (std::exchange(in_run_, true)) Save();
      const bool known = Load(key);
      if (known && Expired(stamp_)) Clear();
      if (timers_ && !known) new_timer_ = time;
    }
    if (change->before) PutWaiting();
    if (is_part_ && (!is_holding_ || held_.full())) held_.Give(output);
    if (passes_unknown_ && !change->after && tiers_[kShown].rows == 0) output.Add(RowKind::kDelete, encoded.rows[row]);
    Apply(encoded, *change, output);
  }

  Status End(const Encoded& /*encoded*/, Output& /*output*/) {
    if (std::exchange(in_run_, false)) Save();
    if (timers_) timers_->Save();
    return Status::OK();
  }

  bool IsUntidy() override { return waiting_.Full(); }

  void Tidy() override {
    waiting_.TakeAll([&](std::string_view key, WaitingItems::Lists lists) {
      Load(key);
      Put(lists);
      Save();
    });
  }

  Status Advance(const Times& /*times*/, const Emit& emit) {
    Tidy();
    Output output = Begin(emit);
    held_.Give(output);
    ARROW_RETURN_NOT_OK(output.Finish());
    return ExpireSome();
  }

 private:
  struct Tier {
    int64_t capacity = 0;
    int64_t rows = 0;
    std::string root;
    std::string last_place;  // empty unless it is known
  };

  SortedMap RowsOf(int tier) { return {store(), tiers_[tier].root}; }
  Numbers Numbered(int64_t number) const { return step_.numbered ? Numbers(number) : Numbers(); }
  std::string_view Identity(const Encoded& batch, size_t row) const {
    return (identity_ ? batch.identities : batch.rows)[row];
  }

  void SetPlace(std::string& place, std::string_view order, int64_t arrival) const {
    place.assign(order).append(Numbers(latest_first_ ? -arrival : arrival));
  }

  void Apply(const Encoded& batch, const Change& change, Output& output) {
    const std::optional<int> tier = change.before ? Locate(batch, *change.before) : std::nullopt;
    if (!tier && !change.after) return;
    if (change.after) {
      const int64_t arrival = store().NextNumber();
      SetPlace(coming_.key, batch.order[*change.after], arrival);
      coming_.value = batch.rows[*change.after];
      if (is_part_) coming_.value += Numbers(arrival);
      if (SortedMap::HasPages(arrivals_)) {
        waiting_.Add(waiting_.For(key_)[kArrivals], ArrivalKey(Identity(batch, *change.after), arrival));
      } else if (input_retracts_) {
        NoteArrival(store(), arrivals_, Identity(batch, *change.after), arrival);
      }
    }
    // A change moves the numbers of all that follow it.
    const bool renumbers = step_.numbered && step_.rows > 1 && displaces_ && !timers_;
    if (renumbers) {
      first_place_ = tier && (!change.after || going_.key < coming_.key) ? going_.key : coming_.key;
      ListShown(before_);
    }
    const int64_t unmoved = tiers_[kShown].rows - before_.size();
    left_.Clear();
    entered_.Clear();
    if (tier) Remove(*tier);
    if (is_part_) PassMoves(RowKind::kInsert, batch.batch.kind(change.row()), output);
    if (change.after) Insert();
    if (is_part_) {
      PassMoves(batch.batch.kind(change.after.value_or(change.row())), RowKind::kDelete, output);
    } else if (renumbers) {
      ListShown(after_);
      GiveRenumbered(unmoved, tier == kShown, change.after.has_value(), output);
    } else if (!timers_) {
      GiveMoves(tier == kShown || step_.rows == 1, output);
    }
  }

  // Puts the row that a retraction means in going_, and gives its tier.
  std::optional<int> Locate(const Encoded& batch, size_t row) {
    std::optional<int> found;
    TakeArrival(store(), arrivals_, Identity(batch, row), [&](int64_t arrival) {
      SetPlace(going_.key, batch.order[row], arrival);
      for (int tier = kSkipped; tier <= kReserve && !found; ++tier) {
        if (const auto held = RowsOf(tier).Find(going_.key);
            held && (identity_ || held->starts_with(batch.rows[row]))) {
          going_.value = *held;
          found = tier;
        }
      }
      return found.has_value();
    });
    return found;
  }

  void Remove(int tier) {
    Leave(tier, going_);
    for (; tier < kReserve && RowsOf(tier + 1).First(going_); ++tier) {
      Leave(tier + 1, going_);
      Enter(tier, going_);
    }
  }

  void Insert() {
    for (int tier = kSkipped; tier <= kReserve; ++tier) {
      if (tiers_[tier].rows < tiers_[tier].capacity) return Enter(tier, coming_);
      std::string& last_place = tiers_[tier].last_place;
      if (!displaces_ || (!last_place.empty() && last_place < coming_.key) || !RowsOf(tier).Last(going_)) continue;
      last_place = going_.key;
      if (last_place < coming_.key) continue;
      Leave(tier, going_);
      Enter(tier, coming_);
      std::swap(going_, coming_);
    }
  }

  void Enter(int tier, const SortedMap::Entry& row) {
    if (tier == kReserve && SortedMap::HasPages(tiers_[tier].root)) {
      const std::span<RowList> lists = waiting_.For(key_);
      waiting_.Add(lists[kPlaces], row.key);
      waiting_.Add(lists[kRows], row.value);
    } else if (displaces_ || timers_) {  // A row that has been given for good need only be counted.
      RowsOf(tier).Put(row.key, row.value);
    }
    tiers_[tier].last_place.clear();
    ++tiers_[tier].rows;
    if (tier == kShown) is_holding_ ? held_.Enter(row) : entered_.Add(row.value);
    changed_ = true;
  }

  void Leave(int tier, const SortedMap::Entry& row) {
    RowsOf(tier).Erase(row.key);
    tiers_[tier].last_place.clear();
    --tiers_[tier].rows;
    if (tier == kShown) is_holding_ ? held_.Leave(row) : left_.Add(row.value);
    changed_ = true;
  }

  // Up to two rows have left the shown ones and up to two have entered. One may have done both.
  void GiveMoves(bool is_update, Output& output) {
    std::array<MaybeBytes, 2> left;
    std::array<MaybeBytes, 2> entered;
    for (size_t i = 0; i < left_.size(); ++i) left[i] = left_[i];
    for (size_t i = 0; i < entered_.size(); ++i) entered[i] = entered_[i];
    if (left[1] && left[1] == entered[0]) {
      left[1] = std::nullopt;
      entered = {entered[1], std::nullopt};
    }
    const Numbers number = Numbered(std::max<int64_t>(tiers_[kShown].rows, 1));
    const bool one_for_one = left[0] && entered[0] && !left[1] && !entered[1];
    if (one_for_one && !IsNews(*left[0], *entered[0])) return;
    is_update &= one_for_one;
    for (const auto& row : left) {
      if (row) output.Add(is_update ? RowKind::kUpdateBefore : RowKind::kDelete, *row, number);
    }
    for (const auto& row : entered) {
      if (row) output.Add(is_update ? RowKind::kUpdateAfter : RowKind::kInsert, *row, number);
    }
  }

  // The row that moves up comes before the one that goes, and the one that is pushed down after the one that comes. So
  // the last step shows neither, and sees the change itself as it was made.
  void PassMoves(RowKind entering, RowKind leaving, Output& output) {
    if (entered_.size() > 0) output.Add(entering, entered_[0]);
    if (left_.size() > 0) output.Add(leaving, left_[0]);
    entered_.Clear();
    left_.Clear();
  }

  void ListShown(RowList& rows) {
    rows.Clear();
    RowsOf(kShown).Walk(first_place_, [&](SortedMap::Cursor& row) {
      rows.Add(row.value);
      return true;
    });
  }

  // A sink may be keyed by the number or by the row's own key, so a row is retracted before it comes under another
  // number. That decides the order, and when rows change places in a ring, it takes deletes and inserts.
  void GiveRenumbered(int64_t unmoved, bool removed, bool added, Output& output) {
    std::vector<size_t> moved;
    for (size_t i = 0; i < std::max(before_.size(), after_.size()); ++i) {
      if (i >= before_.size() || i >= after_.size() || before_[i] != after_[i]) moved.push_back(i);
    }
    if (removed) std::ranges::reverse(moved);
    const auto give = [&](bool retract, bool insert) {
      for (const size_t i : moved) {
        const Numbers number(unmoved + i + 1);
        const bool goes = retract && i < before_.size();
        const bool comes = insert && i < after_.size();
        if (goes) output.Add(comes ? RowKind::kUpdateBefore : RowKind::kDelete, before_[i], number);
        if (comes) output.Add(goes ? RowKind::kUpdateAfter : RowKind::kInsert, after_[i], number);
      }
    };
    const bool ring = removed && added && moved.size() > 1;
    give(/*retract=*/true, /*insert=*/!ring);
    if (ring) give(/*retract=*/false, /*insert=*/true);
  }

  void Put(WaitingItems::Lists lists) {
    RowsOf(kReserve).PutAll(lists[kPlaces], &lists[kRows]);
    SortedMap(store(), arrivals_).PutAll(lists[kArrivals], nullptr);
    changed_ = true;
  }

  void PutWaiting() {
    waiting_.Take(key_, [&](WaitingItems::Lists lists) { Put(lists); });
  }

  void GiveResult(std::string_view /*key*/, int64_t time, ShardResults& results) override {
    int64_t number = 0;
    RowsOf(kShown).Walk("", [&](SortedMap::Cursor& row) {
      results.Add(time, row.value, Numbered(++number));
      return true;
    });
  }

  bool Load(std::string_view key) override {
    key_ = key;
    new_timer_.reset();
    changed_ = false;
    const auto entry = store().Get(key);
    const char* in = entry ? entry->data() : nullptr;
    stamp_ = entry ? ReadInteger(in) : 0;
    for (Tier& tier : tiers_) {
      if (tier.capacity == 0) continue;
      tier.rows = entry ? ReadInteger(in) : 0;
      tier.root = entry ? ReadSized(in) : "";
      tier.last_place.clear();
    }
    if (input_retracts_) arrivals_ = entry ? ReadSized(in) : "";
    return entry.has_value();
  }

  void Save() {
    if (!changed_) return;
    if (new_timer_) timers_->Add(*new_timer_, key_);
    // A window's entry stays until its end, to show that it has a timer.
    if (!timers_ && tiers_[kSkipped].rows + tiers_[kShown].rows == 0) return store().Erase(key_);
    entry_ = Numbers(stamp());
    for (const Tier& tier : tiers_) {
      if (tier.capacity == 0) continue;
      AppendInteger(entry_, tier.rows);
      AppendSized(entry_, tier.root);
    }
    if (input_retracts_) AppendSized(entry_, arrivals_);
    store().Put(key_, entry_);
  }

  void Clear() override {
    waiting_.Take(key_, [](WaitingItems::Lists) {});
    for (int tier = kSkipped; tier <= kReserve; ++tier) {
      RowsOf(tier).Clear();
      tiers_[tier].rows = 0;
    }
    SortedMap(store(), arrivals_).Clear();
    changed_ = true;
  }

  sql::TopRows step_;  // with its order cut off at the arrival
  bool input_retracts_;
  bool latest_first_;
  bool passes_unknown_;
  bool is_part_;
  bool displaces_;         // whether a row that is shown may lose its place
  std::vector<int> kept_;  // of the input's columns
  std::optional<std::vector<int>> identity_;
  WaitingItems waiting_;
  HeldMoves held_;
  bool is_holding_ = false;  // for the batch in hand

  // The partition that is loaded.
  std::string key_;
  std::optional<int64_t> new_timer_;  // if it is a window's and has no entry yet
  std::array<Tier, 3> tiers_;
  std::string arrivals_;
  bool changed_ = false;
  bool in_run_ = false;  // Take has loaded it, and has yet to save it

  // Of the change in hand. They are members so that their memory is reused.
  SortedMap::Entry going_;
  SortedMap::Entry coming_;
  RowList left_;
  RowList entered_;
  std::string first_place_;
  RowList before_;
  RowList after_;
  std::string entry_;
};

MakeStep PartitionsFor(const Ranking& ranking) {
  return [=](const StatefulContext& context) {
    return std::make_unique<ShardedOperator<Partitions>>(
        context, !ranking.step.partition.empty() || ranking.is_part,
        [=](const ShardPlace& place) { return std::make_unique<Partitions>(ranking, context, place); });
  };
}

}  // namespace

OperatorResult MakeTopRows(std::span<const Column> columns, const sql::TopRows& top, int64_t offset,
                           StatefulContext context) {
  if (top.window || top.partition.empty()) context.ttl = {};
  const Ranking whole{{columns.begin(), columns.end()}, top, offset};
  Ranking last = whole;
  const bool latest_first = CutAtArrival(last.step.order);
  // Without retractions, a row that is not shown is only compared and dropped.
  if (!top.partition.empty() || !context.input_retracts[0] || last.step.order.empty() ||
      top.rows > kMostFunnelledRows - offset) {
    return PartitionsFor(whole)(context);
  }
  const int arrival = static_cast<int>(columns.size()) - (top.numbered ? 1 : 0);
  Ranking parts{.columns = whole.columns, .step = {.order = top.order, .rows = offset + top.rows}, .is_part = true};
  parts.columns.resize(arrival);
  parts.columns.push_back({"arrival", {TypeKind::kBigInt}});
  last.step.order.push_back({arrival, latest_first});
  last.identity = OtherColumns(parts.columns.size(), {});
  return MakeFunnel(context, PartitionsFor(whole), PartitionsFor(parts), PartitionsFor(last));
}

Result<std::unique_ptr<Operator>> MakeUpsertMaterializer(std::span<const Column> columns, std::vector<int> key,
                                                         StatefulContext context, std::span<const int> unstable) {
  context.input_retracts = {true};
  const sql::TopRows latest{std::move(key), {{.column = sql::SortKey::kArrival, .descending = true}}};
  return PartitionsFor({.columns = {columns.begin(), columns.end()},
                        .step = latest,
                        .identity = OtherColumns(columns.size(), unstable),
                        .passes_unknown = true})(context);
}

}  // namespace aglet::exec
