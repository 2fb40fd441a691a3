#include "hudi/format/bloom_filter.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <cstring>

#include "hudi/format/avro_binary.h"
#include "hudi/format/byte_buffer.h"

namespace aglet::hudi {
namespace {

// About 1 false positive in 400.
constexpr int32_t kHashCount = 4;
constexpr int32_t kBitsPerKey = 16;

constexpr int32_t kVersion = -1;
constexpr char kMurmurHash = 1;
constexpr int32_t kMaxHashCount = 1000;

// MurmurHash2, except that Hadoop takes the last bytes as signed and in reverse order.
int32_t Hash(std::string_view key, int32_t seed) {
  constexpr uint32_t kMultiplier = 0x5bd1e995;
  uint32_t hash = seed ^ static_cast<uint32_t>(key.size());
  for (; key.size() >= 4; key.remove_prefix(4)) {
    uint32_t word = 0;
    std::memcpy(&word, key.data(), 4);
    word *= kMultiplier;
    hash = (hash * kMultiplier) ^ ((word ^ (word >> 24)) * kMultiplier);
  }
  for (size_t i = 0; i < key.size(); ++i) {
    hash ^= static_cast<uint32_t>(static_cast<int8_t>(key[i])) << 8 * (key.size() - 1 - i);
  }
  if (!key.empty()) hash *= kMultiplier;
  hash = (hash ^ (hash >> 13)) * kMultiplier;
  return static_cast<int32_t>(hash ^ (hash >> 15));
}

}  // namespace

bool BloomFilterBuilder::Admit(int64_t count) {
  admitted_ += count;
  if (admitted_ > kMaxBloomFilterKeys) hashes_ = std::vector<int32_t>();
  return admitted_ <= kMaxBloomFilterKeys;
}

void BloomFilterBuilder::Add(std::string_view key) {
  int32_t hash = 0;
  for (int i = 0; i < kHashCount; ++i) hashes_.push_back(hash = Hash(key, hash));
}

std::string BloomFilterBuilder::Finish() const {
  const bool full = admitted_ > kMaxBloomFilterKeys;
  const auto bit_count = static_cast<int32_t>(full ? 1 : (admitted_ + 8) * kBitsPerKey);
  std::string bits((bit_count + 7) / 8, static_cast<char>(full));
  for (const int32_t hash : hashes_) {
    const int32_t bit = std::abs(hash % bit_count);
    bits[bit / 8] |= 1 << (bit % 8);
  }
  std::string header;
  AppendBigEndian(header, kVersion);
  AppendBigEndian(header, full ? 1 : kHashCount);
  header += kMurmurHash;
  AppendBigEndian(header, bit_count);
  return absl::Base64Escape(header + bits);
}

std::optional<BloomFilter> BloomFilter::Parse(std::string_view type, std::string_view base64) {
  std::string bytes;
  if (!absl::Base64Unescape(base64, &bytes)) return std::nullopt;
  AvroInput input(bytes);
  const auto read_int = [&] { return LoadBigEndian<int32_t>(input.ReadFixed(4)); };
  int32_t count = 1;
  if (type == "DYNAMIC_V0") {
    input.ReadFixed(13 + 4 + 4);
    count = read_int();
  } else if (type != "SIMPLE") {
    return std::nullopt;
  }

  BloomFilter filter;
  for (int32_t i = 0; i < count; ++i) {
    Part part;
    if (read_int() != kVersion) return std::nullopt;
    part.hash_count = read_int();
    if (input.ReadByte() != kMurmurHash) return std::nullopt;
    part.bit_count = read_int();
    part.bits = input.ReadFixed((int64_t{part.bit_count} + 7) / 8);
    if (!input.ok() || part.bit_count <= 0 || part.hash_count > kMaxHashCount) return std::nullopt;
    filter.parts_.push_back(std::move(part));
  }
  if (filter.parts_.empty()) return std::nullopt;
  return filter;
}

bool BloomFilter::MayContain(std::string_view key) const {
  return std::ranges::any_of(parts_, [&](const Part& part) {
    int32_t hash = 0;
    for (int32_t i = 0; i < part.hash_count; ++i) {
      hash = Hash(key, hash);
      const int32_t bit = std::abs(hash % part.bit_count);
      if ((part.bits[bit / 8] >> (bit % 8) & 1) == 0) return false;
    }
    return true;
  });
}

}  // namespace aglet::hudi
