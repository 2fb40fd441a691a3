#include "hudi/format/kryo.h"

#include <algorithm>

namespace aglet::hudi {
namespace {

// Kryo spells a character above U+FFFF as two surrogates of three bytes each, where UTF-8 has four bytes.
constexpr uint32_t kHighSurrogates = 0xd800;
constexpr uint32_t kLowSurrogates = 0xdc00;
constexpr uint32_t kSupplementary = 0x10000;

// The character whose `size` bytes begin `text`.
uint32_t Decode(std::string_view text, size_t size) {
  uint32_t code = static_cast<uint8_t>(text[0]) & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) code = code << 6 | (byte & 0x3f);
  return code;
}

void Encode(std::string& out, uint32_t code, int size) {
  out += static_cast<char>(0xf00 >> size | code >> 6 * (size - 1));
  for (int shift = 6 * (size - 2); shift >= 0; shift -= 6) out += static_cast<char>(0x80 | (code >> shift & 0x3f));
}

bool IsSurrogate(std::string_view text, uint32_t first) {
  return text.size() >= 3 && text[0] == '\xed' && (Decode(text, 3) & 0xfc00) == first;
}

std::string JoinSurrogates(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    if (IsSurrogate(text, kHighSurrogates) && IsSurrogate(text.substr(3), kLowSurrogates)) {
      Encode(joined, kSupplementary + ((Decode(text, 3) & 0x3ff) << 10 | (Decode(text.substr(3), 3) & 0x3ff)), 4);
      text.remove_prefix(6);
    } else {
      joined += text[0];
      text.remove_prefix(1);
    }
  }
  return joined;
}

}  // namespace

void AppendKryoVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void AppendKryoLong(std::string& out, int64_t value) {
  char bytes[kMaxAvroLongBytes];
  const int64_t size = PutAvroLong(bytes, value) - bytes;
  out.append(bytes, std::min<int64_t>(size, 9));  // where Avro flags a tenth byte, that flag is the top bit itself
}

void AppendKryoString(std::string& out, std::string_view text) {
  uint64_t units = 0;
  bool supplementary = false;
  for (const uint8_t byte : text) {
    units += ((byte & 0xc0) != 0x80) + (byte >= 0xf0);
    supplementary |= byte >= 0xf0;
  }
  const uint64_t length = units + 1;
  out += static_cast<char>(0x80 | (length >= 0x40 ? 0x40 : 0) | (length & 0x3f));
  if (length >= 0x40) AppendKryoVarint(out, length >> 6);
  if (!supplementary) {
    out += text;
    return;
  }
  for (size_t i = 0; i < text.size(); ++i) {
    if (static_cast<uint8_t>(text[i]) < 0xf0) {
      out += text[i];
      continue;
    }
    const uint32_t code = Decode(text.substr(i), 4) - kSupplementary;
    Encode(out, kHighSurrogates | (code >> 10 & 0x3ff), 3);
    Encode(out, kLowSurrogates | (code & 0x3ff), 3);
    i += 3;
  }
}

void AppendKryoClassName(std::string& out, int number, std::string_view name) {
  out += static_cast<char>(KryoInput::kByName);
  AppendKryoVarint(out, number);
  out += name;
  out.back() |= '\x80';
}

KryoInput::Class KryoInput::ReadClass() {
  const uint64_t tag = ReadVarint();
  if (tag != kByName) return {tag};
  const uint64_t number = ReadVarint();
  if (number == class_names_.size()) class_names_.push_back(ReadString());
  if (number < class_names_.size()) return {tag, class_names_[number]};
  Fail();
  return {};
}

uint64_t KryoInput::ReadVarLong() {
  uint64_t bits = 0;
  for (int shift = 0; shift < 56; shift += 7) {
    const uint8_t byte = ReadByte();
    bits |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return bits;
  }
  return bits | static_cast<uint64_t>(ReadByte()) << 56;
}

std::string_view KryoInput::ReadString() {
  uint8_t byte = ReadByte();
  if (byte < 0x80) {
    std::string& ascii = strings_.emplace_back();
    for (; byte < 0x80 && ok(); byte = ReadByte()) ascii += static_cast<char>(byte);
    return ascii += static_cast<char>(byte & 0x7f);
  }
  uint64_t length = byte & 0x3f;
  if ((byte & 0x40) != 0) length |= ReadVarint() << 6;
  const std::string_view rest = AvroInput(*this).ReadFixed(remaining());
  size_t size = 0;
  for (; length > 1 && size < rest.size(); --length) {
    const auto lead = static_cast<uint8_t>(rest[size]);
    size += lead < 0x80 ? 1 : lead < 0xe0 ? 2 : 3;
  }
  if (length > 1) Fail();
  const std::string_view text = ReadFixed(size);
  return text.find('\xed') == std::string_view::npos ? text : strings_.emplace_back(JoinSurrogates(text));
}

void KryoInput::BeginContainer() {
  if (ReadClass().tag == kNull || ReadVarint() != 1) Fail();
  objects_.emplace_back("");
}

}  // namespace aglet::hudi
