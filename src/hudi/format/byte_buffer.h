#pragma once

#include <arrow/buffer.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace aglet::hudi {

// Growing bytes for encoders' inner loops: unlike std::string it does not zero them, and unlike Arrow's builders it
// returns no Status, since running out of memory ends the process.
class ByteBuffer {
 public:
  int64_t size() const { return next_ - begin_; }
  int64_t capacity() const { return end_ - begin_; }
  char* data() { return begin_; }
  std::string_view view() const { return {begin_, next_}; }
  void Clear() { next_ = begin_; }

  // Room for `bytes` more, which become content once Commit is told where they end.
  char* Reserve(int64_t bytes) {
    if (end_ - next_ < bytes) [[unlikely]] {
      Grow(bytes);
    }
    return next_;
  }
  void Commit(char* end) { next_ = end; }

  void Append(std::string_view bytes) { next_ = std::copy(bytes.begin(), bytes.end(), Reserve(std::ssize(bytes))); }
  template <typename T>
  void AppendRaw(T value) {
    char* out = Reserve(sizeof(T));
    std::memcpy(out, &value, sizeof(T));
    next_ = out + sizeof(T);
  }

  // Hands over the content, and starts afresh.
  std::shared_ptr<arrow::Buffer> Release() {
    Reserve(1);
    auto content = arrow::SliceBuffer(std::move(memory_), 0, size());
    *this = {};
    return content;
  }

 private:
  [[gnu::noinline]] void Grow(int64_t bytes) {
    std::shared_ptr larger = arrow::AllocateBuffer(std::max(size() + bytes, 2 * capacity())).ValueOrDie();
    char* begin = larger->mutable_data_as<char>();
    next_ = std::copy(begin_, next_, begin);
    begin_ = begin;
    end_ = begin + larger->size();
    memory_ = std::move(larger);
  }

  std::shared_ptr<arrow::Buffer> memory_;
  char* begin_ = nullptr;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

// Copies and returns the end. For short text it is several times as fast as a call of memcpy.
inline char* PutBytes(char* out, std::string_view bytes) {
  const char* in = bytes.data();
  const size_t size = bytes.size();
  const auto both_ends = [&](auto width) {
    std::memcpy(out, in, width);
    std::memcpy(out + size - width, in + size - width, width);
  };
  if (size > 32) {
    std::memcpy(out, in, size);
  } else if (size >= 16) {
    both_ends(std::integral_constant<size_t, 16>());
  } else if (size >= 8) {
    both_ends(std::integral_constant<size_t, 8>());
  } else if (size >= 4) {
    both_ends(std::integral_constant<size_t, 4>());
  } else if (size > 0) {
    out[0] = in[0];
    out[size / 2] = in[size / 2];
    out[size - 1] = in[size - 1];
  }
  return out + size;
}

// Java's integers are big-endian.
template <typename T>
T SwapBytes(T value) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<uint32_t>(value)));
  } else {
    return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<uint64_t>(value)));
  }
}

// Zero if `bytes` are too few.
template <typename T>
T LoadBigEndian(std::string_view bytes) {
  T value{};
  if (bytes.size() >= sizeof(T)) bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
  return SwapBytes(value);
}

template <typename T>
void AppendBigEndian(std::string& out, T value) {
  value = SwapBytes(value);
  out.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

// The low `size` bytes of one of Arrow's decimals, big-endian, as Avro and Parquet store it.
inline char* PutDecimalBytes(char* out, const uint8_t* decimal, int size) {
  return std::reverse_copy(decimal, decimal + size, out);
}

}  // namespace aglet::hudi
