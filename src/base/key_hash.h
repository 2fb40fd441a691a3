#pragma once

#include <arrow/type_fwd.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace aglet {

// Stands for a key in memory, so that tables of keys have fixed-width slots and comparing two reads no key. It has
// 96 bits, seeded anew in each process: among a billion keys, the chance that any two are confused is below 1e-11.
// Never store one.
struct KeyHash {
  std::array<uint32_t, 3> words;

  auto operator<=>(const KeyHash&) const = default;

  // The same key in a KeyScope.
  KeyHash Within(uint64_t scope) const {
    return {{words[0] ^ static_cast<uint32_t>(scope >> 32), words[1] ^ static_cast<uint32_t>(scope), words[2]}};
  }

  // Bits that Hasher does not use, for dividing keys among tables or passes.
  uint32_t shard() const { return words[2]; }

  struct Hasher {
    size_t operator()(const KeyHash& hash) const { return uint64_t{hash.words[0]} << 32 | hash.words[1]; }
  };
};

// Equal keys in different scopes are different keys.
uint64_t KeyScope(std::string_view name);

// `scopes` is empty, or holds one scope for all keys, or one for each.
std::vector<KeyHash> HashKeys(const arrow::StringArray& keys, std::span<const uint64_t> scopes = {});

}  // namespace aglet
