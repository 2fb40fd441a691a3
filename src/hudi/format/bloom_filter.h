// The bloom filter of record keys in a base file's footer, as base64. Integers are big-endian.
//   SIMPLE      i32 -1, i32 k, u8 1 (MurmurHash2), i32 m, then m bits, low bit first
//   DYNAMIC_V0  the same 13 bytes, i32 keys for each filter, i32 keys in the last, i32 count, then SIMPLE filters
// A key sets k bits: h = hash(key, seed h), from h = 0, and the bit is abs(h % m).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aglet::hudi {

// Past this many keys the filter is one set bit, which admits every key and keeps the footer small.
constexpr int64_t kMaxBloomFilterKeys = 250'000;

class BloomFilterBuilder {
 public:
  // Whether `count` more keys still fit. Once not, Add need not be called again.
  bool Admit(int64_t count);
  void Add(std::string_view key);
  // Of the type SIMPLE.
  std::string Finish() const;

  int64_t bytes() const { return static_cast<int64_t>(hashes_.size()); }  // about the size of Finish()

 private:
  int64_t admitted_ = 0;
  std::vector<int32_t> hashes_;  // the filter is sized once their number is known
};

class BloomFilter {
 public:
  // Nothing if it is of an unknown form.
  static std::optional<BloomFilter> Parse(std::string_view type, std::string_view base64);

  bool MayContain(std::string_view key) const;

 private:
  struct Part {
    int32_t hash_count = 0;
    int32_t bit_count = 0;
    std::string bits;
  };

  std::vector<Part> parts_;
};

}  // namespace aglet::hudi
