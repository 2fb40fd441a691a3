#include "connectors/mysql/schema/type_change.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/column.h"
#include "connectors/mysql/schema/scanner.h"

namespace aglet::mysql {
namespace {

constexpr int64_t kMostCharacterBytes = 4;

struct Sized {
  std::string_view name;
  int64_t size;
};
constexpr Sized kIntegerBits[] = {{"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};
constexpr Sized kTextBytes[] = {
    {"tinytext", 0xFF}, {"text", 0xFFFF}, {"mediumtext", 0xFFFFFF}, {"longtext", 0xFFFFFFFF}};
constexpr Sized kBlobBytes[] = {
    {"tinyblob", 0xFF}, {"blob", 0xFFFF}, {"mediumblob", 0xFFFFFF}, {"longblob", 0xFFFFFFFF}};

struct Type {
  explicit Type(const LayoutColumn& column) : charset(CharsetOf(column.collation)) {
    Scanner scanner(column.type);
    name = scanner.Take().text;
    for (Token& token : scanner.Skip({"("}) ? scanner.TakeGroup() : std::vector<Token>()) {
      if (!token.Is(",")) arguments.push_back(std::move(token.text));
    }
    is_unsigned = scanner.next().Is("unsigned");
    if (SizeIn(kIntegerBits) > 0 || name == "year") arguments.clear();  // a width for display
  }

  bool operator==(const Type&) const = default;
  bool Is(Words names) const { return std::ranges::count(names, name) > 0; }

  // 0 if it is none of them.
  int64_t SizeIn(std::span<const Sized> sizes) const {
    const auto found = std::ranges::find(sizes, name, &Sized::name);
    return found == sizes.end() ? 0 : found->size;
  }

  int64_t Number(size_t index) const {
    int32_t value = 0;
    return index < arguments.size() && absl::SimpleAtoi(arguments[index], &value) ? value : 0;
  }

  std::string name;
  std::vector<std::string> arguments;
  bool is_unsigned = false;
  std::string_view charset;
};

bool KeepsNumber(const Type& from, const Type& to, bool strict) {
  constexpr int64_t kExactDoubleBits = 53;
  const int64_t bits = from.SizeIn(kIntegerBits);
  const bool keeps_sign = from.is_unsigned || !to.is_unsigned;
  if (const int64_t to_bits = to.SizeIn(kIntegerBits); to_bits > 0) {
    if (bits == 0) return strict && from.name == "decimal" && from.Number(1) == 0;
    return strict || (keeps_sign && to_bits >= bits + (from.is_unsigned && !to.is_unsigned ? 1 : 0));
  }
  if (to.name == "decimal" && (bits > 0 || from.name == "decimal")) {
    const int64_t whole_digits = bits > 0 ? bits * 3 / 10 + 1 : from.Number(0) - from.Number(1);
    return to.Number(1) >= from.Number(1) && (strict || (keeps_sign && to.Number(0) - to.Number(1) >= whole_digits));
  }
  return to.name == "double" && to.arguments.empty() && keeps_sign &&
         (from.Is({"float", "double"}) || (bits > 0 && bits <= kExactDoubleBits));
}

bool KeepsCharacters(const Type& from, const Type& to, bool strict) {
  if (from.charset == to.charset) return true;
  if (from.charset == "binary" || to.charset == "binary") return false;
  return strict || to.charset == "utf8mb4" || (to.charset == "utf8mb3" && !HasAllPlanes(from.charset));
}

bool KeepsLabels(const Type& from, const Type& to) {
  std::vector<std::string> kept = to.arguments;
  std::vector<std::string> old = from.arguments;
  std::ranges::sort(old);
  std::erase_if(kept, [&](const std::string& label) { return !std::ranges::binary_search(old, label); });
  // A SET's text lists its members in the order of the definition.
  return from.name == "set" ? kept == from.arguments : kept.size() == old.size();
}

bool KeepsText(const Type& from, const Type& to, bool strict) {
  if (!KeepsCharacters(from, to, strict)) return false;
  if (to.Is({"enum", "set"})) return from.name == to.name && KeepsLabels(from, to);
  if (to.name == "char" && from.name != "char") return false;  // it drops trailing spaces
  const int64_t from_bytes = from.SizeIn(kTextBytes);
  int64_t characters = from_bytes > 0 ? from_bytes : from.Number(0);
  if (from.Is({"enum", "set"})) {
    characters = 0;
    for (const std::string& label : from.arguments) {
      characters = from.name == "set" ? characters + std::ssize(label) + 1 : std::max(characters, std::ssize(label));
    }
  }
  if (to.Is({"char", "varchar"})) return to.Number(0) >= characters;
  const bool same_bytes = from_bytes > 0 && (from.charset == to.charset || from.charset == "utf8mb3");
  const int64_t needed = strict || same_bytes ? characters : characters * kMostCharacterBytes;
  return to.name == "longtext" || to.SizeIn(kTextBytes) >= std::max<int64_t>(needed, 1);
}

int64_t ByteCapacity(const Type& type) {
  return type.Is({"binary", "varbinary"}) ? type.Number(0) : type.SizeIn(kBlobBytes);
}

bool KeepsType(const Type& from, const Type& to, bool strict) {
  if (from == to) return true;
  if (from.Is({"char", "varchar", "enum", "set"}) || from.SizeIn(kTextBytes) > 0) return KeepsText(from, to, strict);
  if (ByteCapacity(from) > 0) return to.name != "binary" && ByteCapacity(to) >= ByteCapacity(from);  // that one pads
  if (from.Is({"time", "datetime", "timestamp"})) return from.name == to.name && to.Number(0) >= from.Number(0);
  if (from.name == "date") return to.name == "datetime";
  if (from.name == "bit") {
    return to.name == "bit" && to.Number(0) >= from.Number(0) && (to.Number(0) + 7) / 8 == (from.Number(0) + 7) / 8;
  }
  return KeepsNumber(from, to, strict);
}

}  // namespace

std::string_view CharsetOf(std::string_view collation) {
  const std::string_view charset = collation.substr(0, collation.find('_'));
  return charset == "utf8" ? "utf8mb3" : charset;
}

bool SameType(const LayoutColumn& a, const LayoutColumn& b) { return Type(a) == Type(b); }

bool KeepsValues(const LayoutColumn& from, const LayoutColumn& to, bool strict) {
  if (to.auto_increment && !from.auto_increment) return false;  // it renumbers zeros
  // A NULL in a TIMESTAMP becomes the current time without complaint.
  if (from.nullable && !to.nullable && (!strict || to.type.starts_with("timestamp"))) return false;
  return KeepsType(Type(from), Type(to), strict);
}

bool KeepsSpelling(const LayoutColumn& from, const LayoutColumn& to) {
  const auto form = [](const Type& type) -> std::pair<std::string, int64_t> {
    if (type.name == "decimal" || type.SizeIn(kIntegerBits) > 0) return {"decimal", type.Number(1)};
    if (type.Is({"time", "datetime", "timestamp"})) return {type.name, type.Number(0)};
    return {type.Is({"float", "double", "date"}) ? type.name : "", 0};
  };
  return form(Type(from)) == form(Type(to));
}

}  // namespace aglet::mysql
