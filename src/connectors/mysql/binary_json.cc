// A document is a type byte and a value. An object or array is its count and size, then for an object the offset and
// size (2 bytes) of each key, then for each element a type byte and an offset, or in its place a value that fits.
// Counts, sizes and offsets take 2 bytes, or 4 in the large forms. Offsets count from the container's start.
#include "connectors/mysql/binary_json.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "base/json_string.h"
#include "connectors/mysql/value.h"

namespace aglet::mysql {
namespace {

constexpr int kMaxDepth = 128;  // MySQL allows 100
// No sound document's text is so much longer, but one whose offsets overlap could go on for ever.
constexpr size_t kMaxGrowth = 10;

enum class Type : uint8_t {
  kSmallObject,
  kLargeObject,
  kSmallArray,
  kLargeArray,
  kLiteral,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kDouble,
  kString,
  kOpaque = 15,
};

struct Value {
  Type type = Type::kLiteral;
  std::string_view bytes;  // from its start, to its end or beyond

  bool is_object() const { return type <= Type::kLargeObject; }
  bool is_container() const { return type <= Type::kLargeArray; }
};

// A statement that ignores errors can leave no bytes at all, which are read as null.
Value Root(std::string_view document) {
  if (document.empty()) return {Type::kLiteral, {"\0", 1}};
  return {static_cast<Type>(document[0]), document.substr(1)};
}

// Calls visit(key, value) for each element while it returns true. Those of an array have no keys.
template <typename Visit>
bool ForEachElement(const Value& container, Visit visit) {
  const size_t width = container.type == Type::kLargeObject || container.type == Type::kLargeArray ? 4 : 2;
  ByteReader keys(container.bytes);
  const uint64_t count = keys.Integer(width);
  const uint64_t size = keys.Integer(width);
  ByteReader values = keys;
  if (container.is_object()) values.Take(count * (width + 2));
  if (!values.ok() || size > container.bytes.size()) return false;
  const std::string_view bytes = container.bytes.substr(0, size);
  for (uint64_t i = 0; i < count; ++i) {
    std::string_view key;
    if (container.is_object()) {
      const uint64_t offset = keys.Integer(width);
      const uint64_t length = keys.Integer(2);
      if (offset + length > size) return false;
      key = bytes.substr(offset, length);
    }
    Value value{static_cast<Type>(values.Byte()), values.Take(width)};
    if (!values.ok()) return false;
    if (value.type < Type::kLiteral || value.type > (width == 4 ? Type::kUint32 : Type::kUint16)) {
      const uint64_t offset = LittleEndian(value.bytes);
      if (offset > size) return false;
      value.bytes = bytes.substr(offset);
    }
    if (!visit(key, value)) return false;
  }
  return true;
}

// Its size comes first, seven bits to a byte.
std::string_view TakeString(ByteReader& reader) {
  uint64_t size = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const uint8_t byte = reader.Byte();
    size |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return reader.Take(size);
  }
  return reader.Take(UINT64_MAX);
}

// The fewest digits that read back the same, with an exponent only beyond 15 places on either side of the point.
bool AppendDouble(double value, JsonStyle style, std::string& out) {
  if (!std::isfinite(value)) return false;
  char buffer[32];
  char* end = std::to_chars(buffer, std::end(buffer), std::abs(value), std::chars_format::scientific).ptr;
  char* const e = std::find(buffer, end, 'e');
  int exponent = 0;
  std::from_chars(e + (e[1] == '+' ? 2 : 1), end, exponent);
  if (std::signbit(value)) out += '-';
  const int count = std::max(1, static_cast<int>(e - buffer) - 1);
  if (exponent < -15 || (exponent >= 15 && count <= exponent + 1)) {
    out.append(buffer, e + 1).append(fmt::format_int(exponent).c_str());
    return true;
  }
  const std::string_view digits(buffer, std::remove(buffer, e, '.'));
  if (exponent < 0) {
    out.append("0.").append(-exponent - 1, '0').append(digits);
  } else if (exponent + 1 < count) {
    out.append(digits.substr(0, exponent + 1)).append(".").append(digits.substr(exponent + 1));
  } else {
    out.append(digits).append(exponent + 1 - count, '0').append(style.marks_reals ? ".0" : "");
  }
  return true;
}

// From the low end, the bits are: 24 microseconds, 6 second, 6 minute, then for a TIME the hours, and for a date
// 5 hour, 5 day, and year * 13 + month.
std::string FormatTemporal(TypeCode code, int64_t packed) {
  const uint64_t bits = packed < 0 ? -static_cast<uint64_t>(packed) : packed;
  const auto part = [&](int shift, uint64_t mask) { return static_cast<int64_t>(bits >> shift & mask); };
  const int64_t hours = part(36, code == TypeCode::kOldTime ? 1023 : 31);
  const int64_t micros = (hours * 3600 + part(30, 63) * 60 + part(24, 63)) * kMicrosPerSecond + part(0, 0xFFFFFF);
  if (code == TypeCode::kOldTime) return FormatTime(packed < 0 ? -micros : micros);
  const auto months = static_cast<int>(part(46, 0x1FFFF));
  const std::string text = FormatDateTime({months / 13, months % 13, static_cast<int>(part(41, 31)), micros});
  return code == TypeCode::kDate ? text.substr(0, text.find(' ')) : text;
}

// A value of one of MySQL's own types.
bool AppendOpaque(TypeCode code, std::string_view bytes, std::string& out) {
  switch (code) {
    case TypeCode::kDecimal: {
      ByteReader reader(bytes);
      const std::optional<ValueFormat> format = BinlogFormat(code, reader, 0);
      if (!format || format->size != reader.rest().size()) return false;
      out += FormatPackedDecimal(*format, reader.rest());
      return true;
    }
    case TypeCode::kDate:
    case TypeCode::kOldTime:
    case TypeCode::kOldDateTime:
    case TypeCode::kOldTimestamp:
      if (bytes.size() != 8) return false;
      AppendLowerHexJsonString(out, FormatTemporal(code, Load<int64_t>(bytes)));
      return true;
    case TypeCode::kResultVarchar: AppendLowerHexJsonString(out, bytes); return true;
    default:
      constexpr size_t kLineBytes = 57;
      fmt::format_to(std::back_inserter(out), "\"base64:type{}:", static_cast<int>(code));
      for (size_t line = 0; line < bytes.size(); line += kLineBytes) {
        out.append(line > 0 ? "\\n" : "").append(absl::Base64Escape(bytes.substr(line, kLineBytes)));
      }
      out += '"';
      return true;
  }
}

// A value with the changes made to it. Only the containers on the way to a change are taken apart.
struct Node {
  std::string key;
  Value value;
  bool expanded = false;
  std::vector<Node> elements;
};

class Printer {
 public:
  Printer(size_t input_bytes, JsonStyle style, std::string& out)
      : style_(style), out_(out), limit_(out.size() + (input_bytes + 8) * kMaxGrowth) {}

  bool Print(const Value& value, int depth) {
    if (!value.is_container()) return PrintScalar(value);
    return PrintContainer(value, depth, [&](const auto& visit) { return ForEachElement(value, visit); });
  }

  bool Print(const Node& node, int depth) {
    if (!node.expanded) return Print(node.value, depth);
    return PrintContainer(node.value, depth, [&](const auto& visit) {
      return std::ranges::all_of(node.elements, [&](const Node& element) { return visit(element.key, element); });
    });
  }

 private:
  template <typename ForEach>
  bool PrintContainer(const Value& container, int depth, ForEach for_each) {
    out_ += container.is_object() ? '{' : '[';
    const size_t start = out_.size();
    const bool sound = depth < kMaxDepth && for_each([&](std::string_view key, const auto& element) {
                         if (out_.size() > start) out_ += ", ";
                         if (container.is_object()) {
                           AppendLowerHexJsonString(out_, key);
                           out_ += ": ";
                         }
                         return out_.size() < limit_ && Print(element, depth + 1);
                       });
    out_ += container.is_object() ? '}' : ']';
    return sound;
  }

  bool PrintScalar(const Value& value) {
    constexpr std::string_view kLiterals[] = {"null", "true", "false"};
    ByteReader reader(value.bytes);
    const auto put = [&](auto number) { out_ += fmt::format_int(number).c_str(); };
    switch (value.type) {
      case Type::kLiteral: {
        const uint8_t literal = reader.Byte();
        if (literal >= std::size(kLiterals)) return false;
        out_ += kLiterals[literal];
        break;
      }
      case Type::kInt16: put(static_cast<int16_t>(reader.Integer(2))); break;
      case Type::kUint16: put(reader.Integer(2)); break;
      case Type::kInt32: put(static_cast<int32_t>(reader.Integer(4))); break;
      case Type::kUint32: put(reader.Integer(4)); break;
      case Type::kInt64: put(static_cast<int64_t>(reader.Integer(8))); break;
      case Type::kUint64: put(reader.Integer(8)); break;
      case Type::kDouble: return AppendDouble(std::bit_cast<double>(reader.Integer(8)), style_, out_) && reader.ok();
      case Type::kString: AppendLowerHexJsonString(out_, TakeString(reader)); break;
      case Type::kOpaque: {
        const auto code = static_cast<TypeCode>(reader.Byte());
        return AppendOpaque(code, TakeString(reader), out_) && reader.ok();
      }
      default: return false;
    }
    return reader.ok();
  }

  JsonStyle style_;
  std::string& out_;
  size_t limit_;
};

enum class Operation : uint8_t { kReplace, kInsert, kRemove };

// Takes the name from a path that goes on `name.b[1]` or `"a name".b[1]`.
std::optional<std::string> TakeMemberName(std::string_view& path) {
  if (!absl::ConsumePrefix(&path, "\"")) {
    std::string name(path.substr(0, path.find_first_of(".[")));
    path.remove_prefix(name.size());
    return name;
  }
  size_t end = 0;
  while (end < path.size() && path[end] != '"') end += path[end] == '\\' ? 2 : 1;
  std::string name;
  if (end >= path.size() || !absl::CUnescape(path.substr(0, end), &name)) return std::nullopt;
  path.remove_prefix(end + 1);
  return name;
}

// Takes the index from a path that goes on `3]`, `last]` or `last-3]`. It is negative if it lies before the array.
std::optional<int64_t> TakeIndex(std::string_view& path, int64_t size) {
  const size_t end = path.find(']');
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view text = path.substr(0, end);
  path.remove_prefix(end + 1);
  if (text == "last") return size - 1;
  const bool from_end = absl::ConsumePrefix(&text, "last-");
  uint32_t number = 0;
  if (!absl::SimpleAtoi(text, &number)) return std::nullopt;
  return from_end ? size - 1 - number : number;
}

class Editor {
 public:
  explicit Editor(size_t input_bytes) : spare_bytes_(input_bytes) {}

  // `path` is what follows the node's own.
  bool Apply(Node& node, std::string_view path, Operation operation, const Value& value, int depth) {
    if (path.empty()) {
      node = {std::move(node.key), value};
      return operation == Operation::kReplace;
    }
    if (depth >= kMaxDepth || !Expand(node)) return false;
    std::vector<Node>& elements = node.elements;
    std::string name;
    int64_t index = 0;
    bool exists = false;
    if (absl::ConsumePrefix(&path, ".")) {
      std::optional<std::string> taken = TakeMemberName(path);
      if (!taken || !node.value.is_object()) return false;
      name = *std::move(taken);
      const auto order = [](std::string_view key) { return std::pair(key.size(), key); };
      const auto order_of = [&](const Node& element) { return order(element.key); };
      index = std::ranges::lower_bound(elements, order(name), {}, order_of) - elements.begin();
      exists = index < std::ssize(elements) && elements[index].key == name;
    } else {
      const bool is_array = node.value.is_container() && !node.value.is_object();
      const auto taken =
          absl::ConsumePrefix(&path, "[") ? TakeIndex(path, is_array ? std::ssize(elements) : 1) : std::nullopt;
      if (!taken) return false;
      // To a path, any other value is an array of itself.
      if (!is_array) return *taken == 0 && Apply(node, path, operation, value, depth + 1);
      index = std::clamp<int64_t>(*taken, 0, std::ssize(elements));
      exists = *taken >= 0 && *taken < std::ssize(elements);
    }
    if (!path.empty() || operation == Operation::kReplace) {
      return exists && Apply(elements[index], path, operation, value, depth + 1);
    }
    if (operation == Operation::kRemove) {
      if (exists) elements.erase(elements.begin() + index);
      return exists;
    }
    if (exists && node.value.is_object()) return false;
    elements.insert(elements.begin() + index, {std::move(name), value});
    return true;
  }

 private:
  bool Expand(Node& node) {
    if (!node.value.is_container() || std::exchange(node.expanded, true)) return true;
    return ForEachElement(node.value, [&](std::string_view key, const Value& value) {
      if (key.size() >= spare_bytes_) return false;
      spare_bytes_ -= key.size() + 1;
      node.elements.push_back({std::string(key), value});
      return true;
    });
  }

  size_t spare_bytes_;  // each key and element has bytes of its own, unless offsets overlap
};

}  // namespace

bool AppendJsonText(std::string_view document, JsonStyle style, std::string& out) {
  return Printer(document.size(), style, out).Print(Root(document), 0);
}

// A change is its operation, its path as text, and unless it removes, a document. Both follow their sizes.
bool AppendChangedJsonText(std::string_view document, std::string_view changes, JsonStyle style, std::string& out) {
  const size_t input_bytes = document.size() + changes.size();
  Node root{.value = Root(document)};
  Editor editor(input_bytes);
  for (ByteReader reader(changes); !reader.rest().empty();) {
    const auto operation = static_cast<Operation>(reader.Byte());
    std::string_view path = reader.Take(reader.Packed());
    const Value value = operation == Operation::kRemove ? Value{} : Root(reader.Take(reader.Packed()));
    if (!reader.ok() || operation > Operation::kRemove || !absl::ConsumePrefix(&path, "$")) return false;
    if (!editor.Apply(root, path, operation, value, 0)) return false;
  }
  return Printer(input_bytes, style, out).Print(root, 0);
}

std::string_view RepairJsonText(std::string_view text, std::string& scratch) {
  if (!absl::StrContains(text, '\n') && !absl::StrContains(text, '\x1F')) return text;
  scratch = absl::StrReplaceAll(text, {{"\n", "\\n"}, {"\x1F", "\\u001f"}});
  return scratch;
}

}  // namespace aglet::mysql
