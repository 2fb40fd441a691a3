#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/key_hash.h"
#include "base/result.h"

namespace aglet {

// Brings together the entries of each key, among any number. What outgrows its memory waits in a scratch file.
class KeyTally {
 public:
  struct Entry {
    KeyHash key;
    uint32_t tag;
    uint64_t value;
  };

  explicit KeyTally(int64_t memory_bytes);
  ~KeyTally();

  // Thread-safe.
  Status Add(std::span<const Entry> entries);

  // Once, after the last Add. Gives each key's entries in order of tag, and otherwise as they were added.
  Status ForEachKey(const std::function<Status(std::span<const Entry>)>& visit);

 private:
  class Shards;

  std::unique_ptr<Shards> shards_;
};

}  // namespace aglet
