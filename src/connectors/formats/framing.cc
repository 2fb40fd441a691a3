#include "connectors/formats/framing.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

namespace aglet::formats {
namespace {

constexpr size_t kNone = std::string_view::npos;

// The next place of one byte, which is searched for again only once it has been passed.
class Finder {
 public:
  Finder(std::string_view text, std::optional<char> byte)
      : text_(text), byte_(byte.value_or(0)), found_(byte ? text.find(*byte) : kNone) {}

  size_t From(size_t start) { return found_ >= start ? found_ : found_ = text_.find(byte_, start); }

 private:
  std::string_view text_;
  char byte_;
  size_t found_;
};

bool EndsLine(std::string_view text, size_t at) {
  return text[at] == '\n' || (text[at] == '\r' && (at + 1 == text.size() || text[at + 1] != '\n'));
}

class LineScanner {
 public:
  LineScanner(std::string_view text, const CsvDialect& dialect)
      : text_(text),
        dialect_(dialect),
        feeds_(text, '\n'),
        returns_(text, '\r'),
        quotes_(text, dialect.quote),
        escapes_(text, dialect.escape) {}

  // Where the line end of the record at `start` is, if the text has it. Counts the line ends within the record.
  size_t FindEnd(size_t start, int64_t& lines) {
    if (dialect_.comments && text_[start] == '#') return std::min(feeds_.From(start), returns_.From(start));
    bool quoted = false;
    size_t may_open = start;  // besides after a delimiter: a doubled quote closes and opens again
    for (size_t at = start;;) {
      const size_t next = std::min({feeds_.From(at), returns_.From(at), quotes_.From(at), escapes_.From(at)});
      if (next == kNone) return kNone;
      if (text_[next] == dialect_.quote) {
        if (quoted) may_open = next + 1;
        quoted = !quoted && (next == may_open || EndsWithDelimiter(text_.substr(at, next - at)));
      } else if (text_[next] == dialect_.escape) {
        if (next + 1 == text_.size()) return kNone;
        lines += EndsLine(text_, next + 1) ? 1 : 0;
        at = next + 2;
        continue;
      } else if (!quoted) {
        return next;
      } else {
        lines += EndsLine(text_, next) ? 1 : 0;
      }
      at = next + 1;
    }
  }

 private:
  bool EndsWithDelimiter(std::string_view text) const {
    while (dialect_.spaced && text.ends_with(' ')) text.remove_suffix(1);
    return text.ends_with(dialect_.delimiter);
  }

  std::string_view text_;
  const CsvDialect& dialect_;
  Finder feeds_;
  Finder returns_;
  Finder quotes_;
  Finder escapes_;
};

// Where the object or array at `start` ends, if the text has that. Counts the line ends within it.
size_t FindDocumentEnd(std::string_view text, size_t start, int64_t& lines) {
  static constexpr std::array<bool, 256> kMatters = [] {
    std::array<bool, 256> matters{};
    for (const char byte : std::string_view("{}[]\"\\\r\n")) matters[byte] = true;
    return matters;
  }();
  int64_t depth = 0;
  bool quoted = false;
  for (size_t at = start; at < text.size(); ++at) {
    const char byte = text[at];
    if (!kMatters[static_cast<uint8_t>(byte)]) continue;
    if (byte == '\n' || byte == '\r') {
      lines += EndsLine(text, at) ? 1 : 0;
    } else if (byte == '\\' || byte == '"') {
      at += byte == '\\' && quoted ? 1 : 0;
      quoted ^= byte == '"';
    } else if (!quoted) {
      depth += byte == '{' || byte == '[' ? 1 : -1;
      if (depth == 0) return at + 1;
    }
  }
  return kNone;
}

bool IsWholeObject(std::string_view text) {
  int64_t lines = 0;
  text = absl::StripAsciiWhitespace(text);
  return text.starts_with('{') && FindDocumentEnd(text, 0, lines) == text.size();
}

// What is no object is a record up to the end of its line, for the decoder to refuse.
void CutDocuments(std::string_view text, Framing::End end, size_t most, TextPlace& place,
                  std::vector<Record>& records) {
  size_t at = 0;
  while (at < text.size() && records.size() < most) {
    const char byte = text[at];
    if (byte == '\r' && at + 1 == text.size() && end == Framing::End::kMoreFollows) break;
    if (absl::ascii_isspace(byte) || byte == ',' || byte == (place.in_array ? ']' : '[')) {
      place.line += EndsLine(text, at++) ? 1 : 0;
      place.in_array ^= byte == '[' || byte == ']';
      continue;
    }
    int64_t lines = 0;
    const size_t stop = byte == '{' || byte == '[' ? FindDocumentEnd(text, at, lines)
                                                   : text.find_first_of(place.in_array ? ",]\r\n" : "\r\n", at);
    if (stop == kNone && end != Framing::End::kFinal) break;
    records.push_back({text.substr(at, stop - at), place.line});
    place.line += lines;
    at += records.back().text.size();
  }
  place.offset += static_cast<int64_t>(at);
}

}  // namespace

Framing Framing::Json(std::string_view head) {
  head = absl::StripLeadingAsciiWhitespace(head);
  if (head.starts_with('[')) {
    const std::string_view inside = absl::StripLeadingAsciiWhitespace(head.substr(1));
    const bool of_objects = inside.empty() || inside[0] == '{' || inside[0] == ']';
    return Framing(of_objects ? Kind::kJsonDocuments : Kind::kJsonLines);
  }
  const std::string_view first = head.substr(0, head.find_first_of("\r\n"));
  const std::string_view rest = absl::StripLeadingAsciiWhitespace(head.substr(first.size()));
  // The first line may be a bad one among good ones.
  const bool by_lines = !head.starts_with('{') || IsWholeObject(first) ||
                        (!absl::StripTrailingAsciiWhitespace(first).ends_with('[') &&
                         IsWholeObject(rest.substr(0, rest.find_first_of("\r\n"))));
  return Framing(by_lines ? Kind::kJsonLines : Kind::kJsonDocuments);
}

void Framing::Cut(std::string_view text, End end, size_t most, TextPlace& place, std::vector<Record>& records) const {
  if (kind_ == Kind::kJsonDocuments) return CutDocuments(text, end, most, place, records);
  LineScanner scanner(text, dialect_);
  size_t at = 0;
  while (at < text.size() && records.size() < most) {
    int64_t lines = 0;
    const size_t stop = scanner.FindEnd(at, lines);
    const std::string_view record = text.substr(at, stop - at);
    if (stop == kNone) {
      if (end != End::kFinal && (end != End::kMayGrow || kind_ != Kind::kJsonLines || !IsWholeObject(record))) break;
      at = text.size();
    } else {
      if (text[stop] == '\r' && stop + 1 == text.size() && end == End::kMoreFollows) break;
      at = stop + (EndsLine(text, stop) ? 1 : 2);
      ++lines;
    }
    if (record.empty() ? kind_ == Kind::kLines : !dialect_.comments || record[0] != '#')
      records.push_back({record, place.line});
    place.line += lines;
  }
  place.offset += static_cast<int64_t>(at);
}

}  // namespace aglet::formats
