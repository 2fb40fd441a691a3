#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/key_hash.h"
#include "base/result.h"

namespace aglet {

// A disposable map from keys to numbers: a flat hash table that overflows to RocksDB in a scratch folder.
// Not thread-safe.
class KeyedStore {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  explicit KeyedStore(int64_t memory_bytes);
  ~KeyedStore();

  // Putting kAbsent removes a key.
  Status Put(std::span<const KeyHash> keys, std::span<const uint32_t> values);
  Result<std::vector<uint32_t>> Get(std::span<const KeyHash> keys) const;
  void Clear();

  bool overflowed() const { return disk_ != nullptr; }

 private:
  using Shard = absl::flat_hash_map<KeyHash, uint32_t, KeyHash::Hasher>;
  class Disk;

  // Many small tables, so that growing one, or sorting it for the disk, needs little memory on top.
  static constexpr int kShardBits = 6;
  static size_t ShardOf(const KeyHash& key) { return key.shard() >> (32 - kShardBits); }

  Status Overflow();

  int64_t memory_bytes_;
  std::array<Shard, 1 << kShardBits> shards_;  // newer than the disk
  std::unique_ptr<Disk> disk_;
};

}  // namespace aglet
