#include "pipeline/table_pattern.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace aglet::pipeline {
namespace {

// At each `separator` that is neither escaped nor within brackets.
std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  size_t begin = 0;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (absl::StrContains("([{", text[i])) {
      ++depth;
    } else if (absl::StrContains(")]}", text[i])) {
      --depth;
    } else if (text[i] == separator && depth == 0) {
      parts.push_back(text.substr(begin, i - begin));
      begin = i + 1;
    }
  }
  parts.push_back(text.substr(begin));
  return parts;
}

std::string SwapDots(std::string_view text) {
  std::string regex;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t length = text[i] == '\\' ? 2 : 1;
    const std::string_view unit = text.substr(i, length);
    regex += unit == "." ? "\\." : unit == "\\." ? "." : unit;
    i += length - 1;
  }
  return regex;
}

}  // namespace

Result<TablePattern> TablePattern::Make(std::string_view text) {
  std::vector<std::string> choices;
  for (std::string_view entry : Split(text, ',')) {
    entry = absl::StripAsciiWhitespace(entry);
    if (entry.empty()) continue;
    const std::vector<std::string_view> parts = Split(entry, '.');
    const auto starts_with_star = [](std::string_view part) { return part.starts_with('*') || part.empty(); };
    if (!absl::StrContains(entry, '.') || std::ranges::any_of(parts, starts_with_star)) {
      return Status::Invalid("'", entry, "' is not a pattern of the form database.table; for every table of a ",
                             "database, write database.\\.*");
    }
    choices.push_back(parts.size() == 2 ? fmt::format("(?:{})\\.(?:{})", SwapDots(parts[0]), SwapDots(parts[1]))
                                        : SwapDots(entry));
  }
  if (choices.empty()) return Status::Invalid("it names no table");
  Result<JavaRegex> regex = JavaRegex::Make(fmt::format("(?is)\\A(?:{})\\z", absl::StrJoin(choices, "|")));
  if (!regex.ok()) return Status::Invalid("'", text, "' is not a regular expression");
  return TablePattern(*std::move(regex));
}

std::string TablePattern::Quote(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    const bool is_plain = absl::ascii_isalnum(c) || !absl::ascii_isascii(c) || c == '_' || c == '-';
    pattern += is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", c);
  }
  return pattern;
}

std::optional<std::vector<std::string>> TablePattern::Match(const TableName& id) const {
  const std::string name = id.Name();
  if (!regex_.Find(name).ValueOr(false)) return std::nullopt;
  std::vector<std::string> groups;
  for (int64_t i = 0; i <= regex_.groups(); ++i) groups.emplace_back(regex_.Group(i).value_or(""));
  return groups;
}

}  // namespace aglet::pipeline
