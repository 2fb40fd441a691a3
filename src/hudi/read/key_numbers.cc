#include "hudi/read/key_numbers.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "base/distribute.h"

namespace aglet::hudi {
namespace {

constexpr uint64_t kEmptySlot = UINT64_MAX;
constexpr size_t kPrefetchDistance = 16;
constexpr size_t kManyKeys = 1 << 17;
constexpr size_t kRoomForManyKeys = 1 << 22;

uint64_t SlotValue(const KeyHash& key, size_t id) { return uint64_t{key.words[0]} << 32 | id; }

}  // namespace

inline uint64_t KeyNumbers::Load(size_t slot) const {
  return std::atomic_ref(slots_[slot]).load(std::memory_order_acquire);
}

inline bool KeyNumbers::Holds(uint64_t value, const KeyHash& key) const {
  return value >> 32 == key.words[0] && hashes_[static_cast<Id>(value)] == key;
}

// Goes on from `slot`, and leaves it at the key or at an empty one.
inline KeyNumbers::Id KeyNumbers::Probe(const KeyHash& key, size_t& slot) const {
  for (;; slot = NextSlot(slot)) {
    if (const uint64_t value = Load(slot); value == kEmptySlot || Holds(value, key)) return static_cast<Id>(value);
  }
}

inline void KeyNumbers::Prefetch(Keys keys, size_t row) const {
  if (row + 2 * kPrefetchDistance >= keys.size()) return;
  __builtin_prefetch(&slots_[FirstSlot(keys[row + 2 * kPrefetchDistance].words[0])]);
  const uint32_t sooner = keys[row + kPrefetchDistance].words[0];
  if (const uint64_t value = Load(FirstSlot(sooner)); value >> 32 == sooner && value != kEmptySlot) {
    __builtin_prefetch(hashes_.data() + static_cast<Id>(value));
  }
}

void KeyNumbers::MakeRoom(size_t keys, int threads) {
  // Room that is never touched takes no memory, while copying touches twice as much.
  if (keys > hashes_.capacity())
    Reserve(threads, hashes_, keys < kManyKeys ? keys * 2 : std::max(keys * 4, kRoomForManyKeys));
  if (keys * 3 <= slots_.size() * 2) return;
  const auto old = std::exchange(slots_, Filled(threads, std::bit_ceil(keys * 3 / 2 + 1), kEmptySlot));
  ForEachStretch(threads, old.size(), [&](size_t begin, size_t end) {
    for (const uint64_t value : std::span(old).subspan(begin, end - begin)) {
      if (value == kEmptySlot) continue;
      for (size_t slot = FirstSlot(value >> 32);; slot = NextSlot(slot)) {
        uint64_t seen = Load(slot);
        if (seen == kEmptySlot && std::atomic_ref(slots_[slot]).compare_exchange_strong(seen, value)) break;
      }
    }
  });
}

std::vector<KeyNumbers::Id> KeyNumbers::Find(Keys keys) const {
  std::vector<Id> ids(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    Prefetch(keys, row);
    size_t slot = FirstSlot(keys[row].words[0]);
    ids[row] = Probe(keys[row], slot);
  }
  return ids;
}

std::vector<KeyNumbers::Numbered> KeyNumbers::Add(std::span<const Keys> lists, int threads) {
  size_t most = size();
  for (const Keys keys : lists) most += keys.size();
  MakeRoom(most, threads);
  std::vector<Numbered> numbered(lists.size());
  if (threads > 1 && lists.size() > 1) {
    AddTogether(lists, numbered, threads);
  } else {
    for (size_t list = 0; list < lists.size(); ++list) AddAlone(lists[list], numbered[list]);
  }
  return numbered;
}

void KeyNumbers::AddAlone(Keys keys, Numbered& numbered) {
  numbered = {std::vector<Id>(keys.size()), static_cast<Id>(size())};
  for (size_t row = 0; row < keys.size(); ++row) {
    Prefetch(keys, row);
    size_t slot = FirstSlot(keys[row].words[0]);
    numbered.ids[row] = Probe(keys[row], slot);
    if (numbered.ids[row] != kNone) continue;
    numbered.ids[row] = size();
    slots_[slot] = SlotValue(keys[row], size());
    hashes_.push_back(keys[row]);
  }
}

// Each row bids for its key's slot with the id that it would get if all keys were new, and the lowest bid holds it. The
// winners then close ranks, and the other rows take their ids.
void KeyNumbers::AddTogether(std::span<const Keys> lists, std::span<Numbered> numbered, int threads) {
  const Id known = size();
  std::vector<Id> first_bids{known};
  for (const Keys keys : lists) first_bids.push_back(first_bids.back() + keys.size());
  hashes_.resize(first_bids.back());
  struct Bid {
    Id beaten_by;  // a lower bid, a known id, or kNone
    uint32_t slot_then_id;
  };
  HugeVector<Bid> bids(first_bids.back() - known);
  const auto bids_of = [&](size_t list) {
    return std::span(bids).subspan(first_bids[list] - known, lists[list].size());
  };

  ForEachInParallel(threads, lists.size(), [&](size_t list) {
    const Keys keys = lists[list];
    std::ranges::copy(keys, hashes_.data() + first_bids[list]);
    for (Id row = 0, own = first_bids[list]; row < keys.size(); ++row, ++own) {
      Prefetch(keys, row);
      size_t slot = FirstSlot(keys[row].words[0]);
      Id holder = kNone;
      while (true) {
        holder = Probe(keys[row], slot);
        bids[own - known] = {holder < own ? holder : kNone, static_cast<uint32_t>(slot)};
        uint64_t expected = holder == kNone ? kEmptySlot : SlotValue(keys[row], holder);
        if (holder < own || std::atomic_ref(slots_[slot]).compare_exchange_strong(expected, SlotValue(keys[row], own)))
          break;
      }
      if (holder > own && holder != kNone) bids[holder - known].beaten_by = own;
    }
  });

  ForEachInParallel(threads, lists.size(), [&](size_t list) {
    numbered[list].first_new = std::ranges::count(bids_of(list), kNone, &Bid::beaten_by);
  });
  Id count = known;
  for (Numbered& list : numbered) count += std::exchange(list.first_new, count);
  hashes_.resize(count);

  ForEachInParallel(threads, lists.size(), [&](size_t list) {
    const std::span<Bid> own = bids_of(list);
    for (Id row = 0, id = numbered[list].first_new; row < own.size(); ++row) {
      if (own[row].beaten_by != kNone) continue;
      if (id != first_bids[list] + row) {
        slots_[own[row].slot_then_id] = SlotValue(lists[list][row], id);
        hashes_[id] = lists[list][row];
      }
      own[row].slot_then_id = id++;
    }
  });

  ForEachInParallel(threads, lists.size(), [&](size_t list) {
    numbered[list].ids.resize(lists[list].size());
    for (Id bid = first_bids[list]; Id& id : numbered[list].ids) {
      for (id = bid++; id >= known && bids[id - known].beaten_by != kNone;) id = bids[id - known].beaten_by;
      if (id >= known) id = bids[id - known].slot_then_id;
    }
  });
}

void KeyNumbers::Clear(int threads) {
  ForEachStretch(threads, slots_.size(),
                 [&](size_t begin, size_t end) { std::fill_n(slots_.data() + begin, end - begin, kEmptySlot); });
  hashes_.clear();
}

}  // namespace aglet::hudi
