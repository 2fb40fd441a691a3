#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/distribute.h"
#include "base/parallel.h"
#include "base/team.h"
#include "exec/stateful/batch_queue.h"
#include "exec/stateful/keyed_state.h"
#include "exec/stateful/shard_results.h"

namespace aglet::exec {

// An operator whose keys are divided among shards, so that several threads can work on its state. Rows that have an
// order give the same results, in the same order, as with one shard, but large batches of them may wait until a later
// call. A Shard is a KeyedState with:
//
//   orders_keys      Whether what it gives at once shows the order between rows of different keys.
//   Encode           From any thread: an Encoded batch, with the keys() of its items. If an item's entry is not under
//                    its key, entry_key(item) says what to prefetch.
//   Start, Take, End Under the shard's lock: Take gets the index of each item that has one of its keys.
//   timed, Fire      If it keeps rows until their time. After Advance, it is asked for those as ShardResults::Fill is.
//   retracts, saved, Advance
template <typename Shard>
class ShardedOperator final : public Operator, private DividedState {
 public:
  using Factory = std::function<std::unique_ptr<Shard>(const ShardPlace&)>;

  // Unless it is `divisible`, it has one shard.
  ShardedOperator(const StatefulContext& context, bool divisible, Factory make)
      : threads_(context.runtime.threads),
        divisible_(divisible),
        make_(std::move(make)),
        queue_(threads_, context.memory_bytes) {
    MakeShards(divisible ? context.shards : 1);
  }

  // Handing a large state back to the system takes a while.
  ~ShardedOperator() override {
    ForEachInParallel(ThreadsForItems(threads_, Entries()), shards_.size(),
                      [&](size_t shard) { shards_[shard].reset(); });
  }

  bool concurrent() const override { return true; }
  bool retracts() const override { return shards_[0]->retracts(); }
  DividedState* state() override { return shards_[0]->saved() ? this : nullptr; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    if (shards_.size() == 1 || (!shards_[0]->orders_keys() && Team::ThreadsFor(kBatchBytes) == 1)) {
      return PushUnordered(input, std::move(batch), emit);
    }
    const std::lock_guard turn(pushers_);
    return queue_.Add({input, std::move(batch)}) ? Status::OK() : ApplyQueued(emit);
  }

  Status PushUnordered(int input, ChangeBatch batch, const Emit& emit) override {
    ARROW_RETURN_NOT_OK(EmptyQueue(emit));
    const int64_t rows = batch.size();
    const Work work = Prepare(input, std::move(batch));
    Mask used = 0;
    for (size_t shard = 0; shard < shards_.size(); ++shard) used |= Mask{!work.items[shard].empty()} << shard;
    std::atomic<Mask> left = used;
    const auto apply_to_next = [&](size_t) {
      const int shard = ClaimLeastBusy(left);
      ++users_[shard];
      Status status = ApplyTo(*shards_[shard], work.encoded, work.items[shard], emit);
      --users_[shard];
      return status;
    };
    if (std::has_single_bit(used)) return apply_to_next(0);
    return ParallelFor(Team::ThreadsFor(rows * kBytesPerRow), std::popcount(used), apply_to_next);
  }

  Status Advance(const Times& times, const Emit& emit) override {
    ARROW_RETURN_NOT_OK(EmptyQueue(emit));
    const int threads = new_rows_.exchange(0) < kBatchRows ? 1 : threads_;
    ARROW_RETURN_NOT_OK(
        ParallelFor(threads, shards_.size(), [&](size_t shard) { return shards_[shard]->Advance(times, emit); }));
    if constexpr (requires { &Shard::Fire; }) {
      const auto fire = [&](size_t shard, ShardResults& results) { return shards_[shard]->Fire(times, results); };
      if (shards_[0]->timed())
        return ShardResults::GiveAll(shards_.size(), fire, shards_[0]->schema(), threads_, Entries(), emit);
    }
    return Status::OK();
  }

 private:
  using Encoded = typename Shard::Encoded;
  using Mask = uint32_t;  // a bit for each shard
  static_assert(kMostShards <= 8 * sizeof(Mask));

  // About what Team would count for as much work.
  static constexpr int64_t kBytesPerRow = 64;

  struct Work {
    Encoded encoded;
    std::vector<std::vector<uint32_t>> items;  // of each shard
  };

  // How far a shard has come in a series of batches.
  struct Progress {
    size_t batch = 0;
    size_t items = 0;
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

  size_t Entries() const { return shards_[0]->store().entries() * shards_.size(); }  // about

  void MakeShards(size_t count) {
    shards_.clear();
    for (ShardPlace place{.shards = count}; place.shard < count; ++place.shard) shards_.push_back(make_(place));
  }

  Work Prepare(int input, ChangeBatch batch) {
    new_rows_ += batch.size();
    Work work{shards_[0]->Encode(input, std::move(batch)), std::vector<std::vector<uint32_t>>(shards_.size())};
    const std::span<const std::string_view> keys = work.encoded.keys();
    for (uint32_t item = 0; item < keys.size(); ++item)
      work.items[shards_.size() == 1 ? 0 : ShardOf(keys[item], shards_.size())].push_back(item);
    return work;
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

  static Status ApplyTo(Shard& shard, const Encoded& encoded, std::span<const uint32_t> items, const Emit& emit) {
    Output output = KeyedState::Begin(std::array<KeyedState*, 1>{&shard}, emit);
    shard.Start(encoded);
    TakeWhile(shard, encoded, items, output, [](uint32_t) { return true; });
    ARROW_RETURN_NOT_OK(shard.End(encoded, output));
    if (shard.IsUntidy()) shard.Tidy();
    return output.Finish();
  }

  Status EmptyQueue(const Emit& emit) {
    const std::lock_guard turn(pushers_);
    return queue_.rows() == 0 ? Status::OK() : ApplyQueued(emit);
  }

  Status ApplyQueued(const Emit& emit) {
    const int64_t rows = queue_.rows();
    const int threads = ThreadsForItems(threads_, rows);
    std::vector<BatchQueue::Item> queued = queue_.Take();
    std::vector<Work> works(queued.size());
    ForEachInParallel(threads, works.size(),
                      [&](size_t i) { works[i] = Prepare(queued[i].input, std::move(queued[i].batch)); });
    std::vector<KeyedState*> states;
    states.reserve(shards_.size());
    for (const auto& shard : shards_) states.push_back(shard.get());
    Output output = KeyedState::Begin(states, emit);
    std::vector<Progress> progress(shards_.size());
    ARROW_RETURN_NOT_OK(ShardResults::GiveAll(
        shards_.size(),
        [&](size_t shard, ShardResults& results) { return Fill(shard, works, progress[shard], results); },
        shards_[0]->schema(), threads_, rows, [&](ChangeBatch batch) { return output.Pass(std::move(batch)); }));
    ForEachInParallel(threads, works.size(), [&](size_t i) { works[i] = {}; });
    // All at once, or each round would wait for the one whose turn it is.
    if (std::ranges::count_if(states, &KeyedState::IsUntidy) > 0) {
      ForEachInParallel(threads_, states.size(), [&](size_t shard) {
        if (states[shard]->IsUntidy()) states[shard]->Tidy();
      });
    }
    return output.Finish();
  }

  // A result's rank is the number of its batch, and then that of its item.
  Result<bool> Fill(size_t number, std::span<const Work> works, Progress& progress, ShardResults& results) {
    Shard& shard = *shards_[number];
    for (; progress.batch < works.size() && !results.full(); progress = {progress.batch + 1}) {
      const Encoded& encoded = works[progress.batch].encoded;
      const std::span<const uint32_t> items = works[progress.batch].items[number];
      if (items.empty()) continue;
      const int64_t first_rank = static_cast<int64_t>(progress.batch) << 32;
      if (progress.items == 0) shard.Start(encoded);
      progress.items += TakeWhile(shard, encoded, items.subspan(progress.items), results.change(), [&](uint32_t item) {
        results.EndChange(first_rank + item);
        return !results.full();
      });
      if (results.full()) break;
      ARROW_RETURN_NOT_OK(shard.End(encoded, results.change()));
      results.EndChange(first_rank + UINT32_MAX);
    }
    return results.full();
  }

  // Asks after each item whether to go on, and returns how many it took.
  template <typename GoOn>
  static size_t TakeWhile(Shard& shard, const Encoded& encoded, std::span<const uint32_t> items, Output& output,
                          GoOn go_on) {
    std::vector<std::string_view> keys;
    for (size_t taken = 0; taken < items.size();) {
      const auto some = items.subspan(taken, std::min(StateStore::kPrefetchKeys, items.size() - taken));
      keys.clear();
      for (const uint32_t item : some) keys.push_back(EntryKey(encoded, item));
      shard.store().Prefetch(keys);
      for (const uint32_t item : some) {
        shard.Take(encoded, item, output);
        ++taken;
        if (!go_on(item)) return taken;
      }
    }
    return items.size();
  }

  static std::string_view EntryKey(const Encoded& encoded, size_t item) {
    if constexpr (requires { encoded.entry_key(item); }) {
      return encoded.entry_key(item);
    } else {
      return encoded.keys()[item];
    }
  }

  int threads_;
  bool divisible_;
  Factory make_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::mutex pushers_;  // the lock on queue_, held until what is taken from it has been given
  BatchQueue queue_;
  std::array<std::atomic<int>, kMostShards> users_{};  // the threads that work on each or wait for it
  std::atomic<int64_t> new_rows_ = 0;                  // since the last Advance
};

}  // namespace aglet::exec
