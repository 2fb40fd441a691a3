#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/distribute.h"
#include "base/parallel.h"
#include "base/team.h"
#include "exec/stateful/keyed_state.h"
#include "exec/stateful/timed_results.h"

namespace aglet::exec {

// An operator whose keys are divided among shards, so that several threads can work on its state. Rows that have an
// order still go through in that order, on one thread. A Shard is a KeyedState with:
//
//   orders_keys      Whether what it gives at once shows the order between rows of different keys.
//   Encode           From any thread: an Encoded batch, with the keys() of its items. If an item's entry is not under
//                    its key, entry_key(item) says what to prefetch.
//   Start, Take, End Under the shard's lock: Take gets the index of each item that has one of its keys.
//   timed, Fire      If it keeps rows until their time. After Advance, it is asked for those as TimedResults::Fire is.
//   retracts, saved, Advance
template <typename Shard>
class ShardedOperator final : public Operator, private DividedState {
 public:
  using Factory = std::function<std::unique_ptr<Shard>(const ShardPlace&)>;

  // Unless it is `divisible`, it has one shard.
  ShardedOperator(const StatefulContext& context, bool divisible, Factory make)
      : threads_(context.runtime.threads), divisible_(divisible), make_(std::move(make)) {
    MakeShards(divisible ? context.shards : 1);
  }

  // Handing a large state back to the system takes a while.
  ~ShardedOperator() override {
    ForEachInParallel(ThreadsForState(), shards_.size(), [&](size_t shard) { shards_[shard].reset(); });
  }

  bool concurrent() const override { return true; }
  bool retracts() const override { return shards_[0]->retracts(); }
  DividedState* state() override { return shards_[0]->saved() ? this : nullptr; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    return Apply(input, std::move(batch), shards_[0]->orders_keys(), emit);
  }

  Status PushUnordered(int input, ChangeBatch batch, const Emit& emit) override {
    return Apply(input, std::move(batch), /*in_order=*/false, emit);
  }

  Status Advance(const Times& times, const Emit& emit) override {
    const int threads = new_items_.exchange(0) < kBatchRows ? 1 : threads_;
    ARROW_RETURN_NOT_OK(
        ParallelFor(threads, shards_.size(), [&](size_t shard) { return shards_[shard]->Advance(times, emit); }));
    if constexpr (requires { &Shard::Fire; }) {
      const auto fire = [&](size_t shard, TimedResults& results) { return shards_[shard]->Fire(times, results); };
      if (shards_[0]->timed())
        return TimedResults::GiveAll(shards_.size(), fire, shards_[0]->schema(), ThreadsForState(), emit);
    }
    return Status::OK();
  }

 private:
  using Encoded = typename Shard::Encoded;
  using Mask = uint32_t;  // a bit for each shard
  static_assert(kMostShards <= 8 * sizeof(Mask));

  // About what Team would count for as much work.
  static constexpr int64_t kBytesPerItem = 64;

  struct Work {
    Encoded encoded;
    std::vector<uint8_t> shards;  // of each item
  };

  std::vector<OperatorState*> shards() override {
    std::vector<OperatorState*> stores;
    stores.reserve(shards_.size());
    for (const auto& shard : shards_) stores.push_back(&shard->store());
    return stores;
  }

  bool Divide(size_t count) override {
    if (count == shards_.size()) return true;
    const auto is_empty = [](const auto& shard) { return shard->store().entries() == 0; };
    if (!divisible_ || count > kMostShards || !std::ranges::all_of(shards_, is_empty)) return false;
    MakeShards(count);
    return true;
  }

  int ThreadsForState() const { return ThreadsForItems(threads_, shards_[0]->store().entries() * shards_.size()); }

  void MakeShards(size_t count) {
    shards_.clear();
    for (ShardPlace place{.shards = count}; place.shard < count; ++place.shard) shards_.push_back(make_(place));
  }

  Status Apply(int input, ChangeBatch batch, bool in_order, const Emit& emit) {
    Work work{shards_[0]->Encode(input, std::move(batch))};
    const std::span<const std::string_view> keys = work.encoded.keys();
    new_items_ += std::ssize(keys);
    work.shards.resize(keys.size());
    Mask used = shards_.size() == 1 ? 1 : 0;
    for (size_t item = 0; shards_.size() > 1 && item < keys.size(); ++item) {
      work.shards[item] = ShardOf(keys[item], shards_.size());
      used |= Mask{1} << work.shards[item];
    }
    if (in_order || std::has_single_bit(used)) {
      std::vector<uint32_t> items(keys.size());
      std::iota(items.begin(), items.end(), 0);
      return ApplyTo(used, work, items, emit);
    }

    std::vector<std::vector<uint32_t>> items(shards_.size());
    for (uint32_t item = 0; item < keys.size(); ++item) items[work.shards[item]].push_back(item);
    std::atomic<Mask> left = used;
    return ParallelFor(Team::ThreadsFor(std::ssize(keys) * kBytesPerItem), std::popcount(used), [&](size_t) {
      const int shard = ClaimLeastBusy(left);
      ++users_[shard];
      Status status = ApplyTo(Mask{1} << shard, work, items[shard], emit);
      --users_[shard];
      return status;
    });
  }

  // Takes one out of `left`.
  int ClaimLeastBusy(std::atomic<Mask>& left) const {
    for (Mask seen = left;;) {
      int best = std::countr_zero(seen);
      for (Mask rest = seen; rest != 0; rest &= rest - 1) {
        if (users_[std::countr_zero(rest)] < users_[best]) best = std::countr_zero(rest);
      }
      if (left.compare_exchange_weak(seen, seen & ~(Mask{1} << best))) return best;
    }
  }

  // The items are all those of the shards in `mask`.
  Status ApplyTo(Mask mask, const Work& work, std::span<const uint32_t> items, const Emit& emit) {
    std::vector<KeyedState*> states;
    ForEachIn(mask, [&](size_t shard) { states.push_back(shards_[shard].get()); });

    Output output = KeyedState::Begin(states, emit);
    ForEachIn(mask, [&](size_t shard) { shards_[shard]->Start(work.encoded); });
    std::array<std::vector<std::string_view>, kMostShards> keys;
    for (size_t first = 0; first < items.size(); first += StateStore::kPrefetchKeys) {
      const auto some = items.subspan(first, std::min(StateStore::kPrefetchKeys, items.size() - first));
      for (const uint32_t item : some) keys[work.shards[item]].push_back(EntryKey(work.encoded, item));
      ForEachIn(mask, [&](size_t shard) {
        shards_[shard]->store().Prefetch(keys[shard]);
        keys[shard].clear();
      });
      for (const uint32_t item : some) shards_[work.shards[item]]->Take(work.encoded, item, output);
    }
    Status status;
    ForEachIn(mask, [&](size_t shard) { status &= shards_[shard]->End(work.encoded, output); });
    ARROW_RETURN_NOT_OK(status);
    return output.Finish();
  }

  static std::string_view EntryKey(const Encoded& encoded, size_t item) {
    if constexpr (requires { encoded.entry_key(item); }) {
      return encoded.entry_key(item);
    } else {
      return encoded.keys()[item];
    }
  }

  template <typename Visit>
  static void ForEachIn(Mask mask, Visit visit) {
    for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
  }

  int threads_;
  bool divisible_;
  Factory make_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::array<std::atomic<int>, kMostShards> users_{};  // the threads that work on each or wait for it
  std::atomic<int64_t> new_items_ = 0;                 // since the last Advance
};

}  // namespace aglet::exec
