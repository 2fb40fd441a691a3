// The integers and strings of MySQL's wire and binlog formats.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace aglet::mysql {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T Load(std::string_view bytes, size_t offset = 0) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

// Both take up to eight bytes.
inline uint64_t LittleEndian(std::string_view bytes) {
  if (bytes.size() == 4) return Load<uint32_t>(bytes);
  if (bytes.size() == 8) return Load<uint64_t>(bytes);
  uint64_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  return value;
}

// Of one to eight bytes; zero for none.
inline int64_t SignedLittleEndian(std::string_view bytes) {
  const size_t spare_bits = (64 - 8 * bytes.size()) % 64;
  return static_cast<int64_t>(LittleEndian(bytes) << spare_bits) >> spare_bits;
}

inline uint64_t BigEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

inline void AppendLittleEndian(std::string& out, uint64_t value, size_t size) {
  out.append(reinterpret_cast<const char*>(&value), size);
}

// Reads from the front of untrusted bytes. Past their end it gives nothing or zero, and ok() turns false.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) [[unlikely]] {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint8_t Byte() {
    const std::string_view byte = Take(1);
    return byte.empty() ? 0 : byte[0];
  }

  uint64_t Integer(size_t size) { return size == 1 ? Byte() : LittleEndian(Take(size)); }

  // What the protocol calls a length-encoded integer.
  uint64_t Packed() {
    const uint8_t first = Byte();
    if (first < 252) [[likely]] {
      return first;
    }
    return Integer(first == 254 ? 8 : first - 250);
  }

  std::string_view rest() const { return rest_; }
  bool ok() const { return ok_; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace aglet::mysql
