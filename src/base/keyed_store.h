#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "base/budget.h"
#include "base/huge_vector.h"
#include "base/key_hash.h"
#include "base/result.h"
#include "base/scratch_file.h"

namespace aglet {

// A disposable map from keys to numbers, at 16 bytes a key, that overflows to a scratch file. Keys are divided among
// shards by hash. A shard is a few runs, which are sorted and merged only once it is searched, so filling the store
// costs little more than a copy. A search for many keys sweeps each run once, and one for few reads a page for each.
// Thread-safe.
class KeyedStore {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  explicit KeyedStore(const Runtime& runtime);
  ~KeyedStore();

  // Putting kAbsent removes a key.
  Status Put(std::span<const KeyHash> keys, std::span<const uint32_t> values);
  Result<HugeVector<uint32_t>> Get(std::span<const KeyHash> keys);
  void Clear();

  // What a search for many keys reads from disk, as of the last Put or Get.
  int64_t overflowed_bytes() const { return overflowed_bytes_; }

 private:
  class Shard;

  Status Account();
  // Moves so many shards to disk, those with the most in memory.
  Status Overflow(size_t count);

  int threads_;
  std::vector<Shard> shards_;  // none until the first Put
  int64_t unsorted_keys_ = 0;  // put since the last Get
  ScratchFile file_;
  std::atomic<int64_t> overflowed_bytes_ = 0;
  Status status_;  // after a failure, keys may be missing
  Holding holding_;
};

}  // namespace aglet
