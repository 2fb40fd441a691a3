// The bytes in which operators keep values. They are stored for good: see docs/on-disk.md.
//
//   NULL      00
//   integer   0 to 191: the one byte 20+v. Greater: DF+n, then its n bytes, big-endian. Negative: 20-n, then its low n
//             bytes. Booleans, times and the unscaled values of decimals are integers
//   float     01, then a double's 8 bytes, big-endian, with the sign flipped if it is positive and else all bits
//   text      01, its bytes with 00 and 01 written as 01 01 and 01 02, then 00
//   array     01, then 01 before each element, then 00. A map is an array of rows
//   row       01, then its fields
//
// So values of one type sort as their bytes do, none begins another, and none begins with a byte above EF.
#pragma once

#include <arrow/util/endian.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

namespace aglet::exec {

using Int128 = __int128;

constexpr char kNullByte = 0;
constexpr char kValueByte = 1;
constexpr int kZeroByte = 0x20;
constexpr int kSmallIntegers = 192;
constexpr int kLastSmallByte = kZeroByte + kSmallIntegers - 1;
constexpr int kDoubleBytes = 9;

// May scribble on 9 bytes. Each Write returns the end of the value.
inline char* WriteInteger(char* out, int64_t value) {
  if (static_cast<uint64_t>(value) < kSmallIntegers) {
    *out = static_cast<char>(kZeroByte + value);
    return out + 1;
  }
  const int bytes = (std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value) | 1) + 7) / 8;
  *out = static_cast<char>(value < 0 ? kZeroByte - bytes : kLastSmallByte + bytes);
  const uint64_t digits = arrow::bit_util::ToBigEndian(static_cast<uint64_t>(value) << (64 - 8 * bytes));
  std::memcpy(out + 1, &digits, sizeof digits);
  return out + 1 + bytes;
}

inline char* WriteWideInteger(char* out, Int128 value) {
  if (value == static_cast<int64_t>(value)) return WriteInteger(out, static_cast<int64_t>(value));
  int bytes = 8 + (std::bit_width(static_cast<uint64_t>((value < 0 ? ~value : value) >> 64)) + 7) / 8;
  *out++ = static_cast<char>(value < 0 ? kZeroByte - bytes : kLastSmallByte + bytes);
  while (bytes-- > 0) *out++ = static_cast<char>(value >> (8 * bytes));
  return out;
}

// -0.0 is below 0.0, and there is one NaN, above all.
inline uint64_t OrderedBits(double value) {
  const auto bits = std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
  return bits < 0 ? ~bits : bits ^ INT64_MIN;
}

inline char* WriteDouble(char* out, double value) {
  const uint64_t ordered = arrow::bit_util::ToBigEndian(OrderedBits(value));
  *out = kValueByte;
  std::memcpy(out + 1, &ordered, sizeof ordered);
  return out + kDoubleBytes;
}

// Of text or bytes. It takes up to twice their size, and two more.
inline char* WriteText(char* out, std::string_view text) {
  *out++ = kValueByte;
  for (const char byte : text) {
    const bool special = byte == 0 || byte == 1;
    if (special) *out++ = 1;
    *out++ = static_cast<char>(byte + special);
  }
  *out++ = kNullByte;
  return out;
}

// Each Read moves `in` past the value, which must not be NULL.
template <typename T = int64_t>
[[gnu::always_inline]] inline T ReadInteger(const char*& in) {
  const int head = static_cast<uint8_t>(*in++);
  if (head >= kZeroByte && head <= kLastSmallByte) [[likely]]
    return head - kZeroByte;
  T value = head < kZeroByte ? -1 : 0;
  for (int bytes = head < kZeroByte ? kZeroByte - head : head - kLastSmallByte; bytes > 0; --bytes) {
    value = value << 8 | static_cast<uint8_t>(*in++);
  }
  return value;
}

inline double ReadDouble(const char*& in) {
  int64_t ordered = 0;
  std::memcpy(&ordered, in + 1, sizeof ordered);
  in += kDoubleBytes;
  ordered = arrow::bit_util::FromBigEndian(ordered);
  return std::bit_cast<double>(ordered < 0 ? ordered ^ INT64_MIN : ~ordered);
}

inline int64_t IntegerOf(std::string_view bytes) {
  const char* in = bytes.data();
  return ReadInteger(in);
}

// A few numbers and short tags, encoded without allocating.
class Numbers {
 public:
  template <typename... T>
    requires(sizeof...(T) <= 4)
  explicit Numbers(T... numbers) {
    char* end = bytes_;
    ((end = WriteInteger(end, numbers)), ...);
    size_ = end - bytes_;
  }

  operator std::string_view() const { return {bytes_, size_}; }

 private:
  char bytes_[36];
  size_t size_;
};

inline void AppendInteger(std::string& out, Int128 value) {
  if (value >= 0 && value < kSmallIntegers) return out.push_back(static_cast<char>(kZeroByte + value));
  char bytes[17];
  out.append(bytes, WriteWideInteger(bytes, value) - bytes);
}

inline void AppendDouble(std::string& out, double value) {
  char bytes[kDoubleBytes];
  out.append(bytes, WriteDouble(bytes, value) - bytes);
}

// Any bytes, after their number.
inline void AppendSized(std::string& out, std::string_view bytes) {
  AppendInteger(out, bytes.size());
  out += bytes;
}

[[gnu::always_inline]] inline std::string_view ReadSized(const char*& in) {
  const size_t size = ReadInteger(in);
  in += size;
  return {in - size, size};
}

// The first 8 bytes as a number, which decides most comparisons.
inline uint64_t PrefixOf(std::string_view bytes) {
  uint64_t prefix = 0;
  if (bytes.size() >= sizeof prefix) {
    std::memcpy(&prefix, bytes.data(), sizeof prefix);
    return arrow::bit_util::FromBigEndian(prefix);
  }
  for (size_t i = 0; i < bytes.size(); ++i) {
    prefix |= uint64_t{static_cast<uint8_t>(bytes[i])} << (56 - 8 * i);
  }
  return prefix;
}

// For bytes that must sort in reverse.
inline void Invert(char* begin, const char* end) {
  for (; begin != end; ++begin) *begin = static_cast<char>(~*begin);
}

}  // namespace aglet::exec
