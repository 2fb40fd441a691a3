// The primitives of Avro's binary encoding.
//   int, long      zigzag, then 7 bits a byte, low bits first; the top bit says that more follow
//   float, double  IEEE 754, little-endian
//   bytes, string  a long length, then the bytes
//   array, map     blocks, each a long count and that many items, until a count of 0; a negative count is followed by
//                  the block's size in bytes
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace aglet::hudi {

constexpr size_t kMaxAvroLongBytes = 10;
constexpr uint64_t kVarintFlags = 0x8080808080808080;
static_assert(std::endian::native == std::endian::little);

// Writes at `out`, which has room for kMaxAvroLongBytes, and returns the end.
inline char* PutAvroLong(char* out, int64_t value) {
  uint64_t bits = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  if (bits < 0x80) {
    *out = static_cast<char>(bits);
    return out + 1;
  }
  // Spreads the low 56 bits over 8 bytes at once. A loop would mispredict its end on most values.
  const int size = (std::bit_width(bits) + 6) / 7;
  uint64_t low = (bits & 0x0fffffff) | (bits & 0x00fffffff0000000) << 4;
  low = (low & 0x00003fff00003fff) | (low & 0x0fffc0000fffc000) << 2;
  low = (low & 0x007f007f007f007f) | (low & 0x3f803f803f803f80) << 1;
  low |= kVarintFlags >> 8 * (9 - std::min(size, 9));
  std::memcpy(out, &low, 8);
  out[8] = static_cast<char>(bits >> 56);
  out[9] = 1;
  return out + size;
}

inline void AppendAvroLong(std::string& out, int64_t value) {
  char bytes[kMaxAvroLongBytes];
  out.append(bytes, PutAvroLong(bytes, value));
}

inline void AppendAvroBytes(std::string& out, std::string_view bytes) {
  AppendAvroLong(out, static_cast<int64_t>(bytes.size()));
  out.append(bytes);
}

// Reads from bytes that it does not own. Reading past the end fails it for good: from then on every read gives zero
// or nothing, so that a caller need check ok() only once for each datum.
class AvroInput {
 public:
  explicit AvroInput(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool ok() const { return ok_; }
  size_t remaining() const { return end_ - next_; }
  void Fail() {
    ok_ = false;
    next_ = end_;
  }

  // An unsigned number of 7 bits a byte, without zigzag.
  uint64_t ReadVarint() {
    if (remaining() >= kMaxAvroLongBytes) return ReadVarintAtOnce();
    uint64_t bits = 0;
    for (int shift = 0; shift < 70 && next_ != end_; shift += 7) {
      const auto byte = static_cast<uint8_t>(*next_++);
      bits |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return bits;
    }
    Fail();
    return 0;
  }

  int64_t ReadLong() {
    const uint64_t bits = ReadVarint();
    return static_cast<int64_t>((bits >> 1) ^ -(bits & 1));
  }

  std::string_view ReadFixed(uint64_t size) {
    if (size > remaining()) {
      Fail();
      return {next_, next_};
    }
    next_ += size;
    return {next_ - size, size};
  }

  std::string_view ReadBytes() { return ReadFixed(ReadLong()); }
  uint8_t ReadByte() { return ReadRaw<uint8_t>(); }
  float ReadFloat() { return ReadRaw<float>(); }
  double ReadDouble() { return ReadRaw<double>(); }

  // How many items the next block of an array or map has; 0 at its end. Items are taken to fill a byte at least, which
  // keeps a damaged count from running away.
  int64_t ReadItemCount() {
    auto count = static_cast<uint64_t>(ReadLong());
    if (static_cast<int64_t>(count) < 0) {
      count = -count;
      ReadLong();
    }
    if (count > remaining()) Fail();
    return ok_ ? static_cast<int64_t>(count) : 0;
  }

 private:
  // PutAvroLong backwards.
  uint64_t ReadVarintAtOnce() {
    uint64_t low = 0;
    std::memcpy(&low, next_, 8);
    if ((low & 0x80) == 0) return static_cast<uint8_t>(*next_++);
    const uint64_t stops = ~low & kVarintFlags;
    low &= stops ^ (stops - 1);
    low = (low & 0x007f007f007f007f) | (low & 0x7f007f007f007f00) >> 1;
    low = (low & 0x00003fff00003fff) | (low & 0x3fff00003fff0000) >> 2;
    low = (low & 0x0fffffff) | (low & 0x0fffffff00000000) >> 4;
    if (stops != 0) {
      next_ += std::countr_zero(stops) / 8 + 1;
      return low;
    }
    const uint64_t ninth = static_cast<uint8_t>(next_[8]);
    const uint64_t tenth = static_cast<uint8_t>(next_[9]) * (ninth >> 7);
    next_ += 9 + (ninth >> 7);
    if (tenth > 1) Fail();
    return low | (ninth & 0x7f) << 56 | tenth << 63;
  }

  template <typename T>
  T ReadRaw() {
    T value{};
    const char* bytes = next_;
    if (!ReadFixed(sizeof(T)).empty()) std::memcpy(&value, bytes, sizeof(T));
    return value;
  }

  const char* next_;
  const char* end_;
  bool ok_ = true;
};

}  // namespace aglet::hudi
