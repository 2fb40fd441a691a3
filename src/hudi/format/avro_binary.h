// The primitives of Avro's binary encoding.
//   int, long      zigzag, then 7 bits a byte, low bits first; the top bit says that more follow
//   float, double  IEEE 754, little-endian
//   bytes, string  a long length, then the bytes
//   array, map     blocks, each a long count and that many items, until a count of 0; a negative count is followed by
//                  the block's size in bytes
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace aglet::hudi {

constexpr size_t kMaxAvroLongBytes = 10;

// Writes at `out`, which has room for kMaxAvroLongBytes, and returns the end.
inline char* PutAvroLong(char* out, int64_t value) {
  uint64_t bits = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; bits >= 0x80; bits >>= 7) *out++ = static_cast<char>(bits | 0x80);
  *out++ = static_cast<char>(bits);
  return out;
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
      return {next_, 0};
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
  template <typename T>
  T ReadRaw() {
    T value{};
    const std::string_view bytes = ReadFixed(sizeof(T));
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }

  const char* next_;
  const char* end_;
  bool ok_ = true;
};

}  // namespace aglet::hudi
