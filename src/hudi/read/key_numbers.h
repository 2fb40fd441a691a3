#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/huge_vector.h"
#include "base/key_hash.h"

namespace aglet::hudi {

// Numbers keys from 0 as they first appear, with the same outcome on any number of threads. Only const methods may run
// at once.
class KeyNumbers {
 public:
  using Id = uint32_t;
  static constexpr Id kNone = UINT32_MAX;
  using Keys = std::span<const KeyHash>;

  struct Numbered {
    std::vector<Id> ids;
    Id first_new = 0;  // how many keys there were before this list
  };

  KeyNumbers() { MakeRoom(1, 1); }

  // Each list comes after the one before it, and is one thread's task.
  std::vector<Numbered> Add(std::span<const Keys> lists, int threads);
  // The id of each key, or kNone.
  std::vector<Id> Find(Keys keys) const;

  size_t size() const { return hashes_.size(); }
  Keys hashes() const { return hashes_; }
  // How many keys fit before the arrays move.
  size_t capacity() const { return hashes_.capacity(); }
  int64_t bytes() const { return slots_.size() * sizeof(uint64_t) + size() * sizeof(KeyHash); }

  // Forgets the keys, but keeps the memory.
  void Clear(int threads);

 private:
  size_t FirstSlot(uint32_t word) const { return uint64_t{word} * slots_.size() >> 32; }
  size_t NextSlot(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }
  bool Holds(uint64_t value, const KeyHash& key) const;
  uint64_t Load(size_t slot) const;
  Id Probe(const KeyHash& key, size_t& slot) const;
  void Prefetch(Keys keys, size_t row) const;
  void MakeRoom(size_t keys, int threads);
  void AddAlone(Keys keys, Numbered& numbered);
  void AddTogether(std::span<const Keys> lists, std::span<Numbered> numbered, int threads);

  // Open addressing. A slot is a word of the hash above the id, so that a probe seldom reads hashes_ in vain.
  mutable HugeVector<uint64_t> slots_;  // mutable only because std::atomic_ref takes no const
  HugeVector<KeyHash> hashes_;
};

}  // namespace aglet::hudi
