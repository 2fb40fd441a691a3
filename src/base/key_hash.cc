#include "base/key_hash.h"

#include <arrow/array.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/chance.h"

namespace aglet {
namespace {

uint64_t ProcessSeed() {
  static const uint64_t seed = RandomBits();
  return seed;
}

}  // namespace

uint64_t KeyScope(std::string_view name) { return XXH3_64bits_withSeed(name.data(), name.size(), ProcessSeed()); }

std::vector<KeyHash> HashKeys(const arrow::StringArray& keys, std::span<const uint64_t> scopes) {
  const uint64_t seed = ProcessSeed();
  std::vector<KeyHash> hashes(keys.length());
  for (size_t row = 0; row < hashes.size(); ++row) {
    const std::string_view key = keys.GetView(row);
    const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), seed);
    const uint64_t scope = scopes.empty() ? 0 : scopes[scopes.size() == 1 ? 0 : row];
    hashes[row] = KeyHash{{0, 0, static_cast<uint32_t>(hash.high64)}}.Within(hash.low64 ^ scope);
  }
  return hashes;
}

}  // namespace aglet
