#include "sql/like_pattern.h"

#include <absl/strings/strip.h>

#include <algorithm>
#include <span>

#include "sql/characters.h"

namespace aglet::sql {
namespace {

constexpr char kAnyCharacter = '\xFF';  // which UTF-8 does not use

}  // namespace

LikePattern::LikePattern(std::string_view pattern, char escape) {
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%') {
      pieces_.emplace_back();
    } else if (pattern[at] == '_') {
      wild_ = true;
      pieces_.back() += kAnyCharacter;
    } else {
      if (pattern[at] == escape && at + 1 < pattern.size()) ++at;
      pieces_.back() += pattern[at];
    }
  }
}

bool LikePattern::Matches(std::string_view text) const {
  if (!Take(pieces_.front(), text)) return false;
  if (pieces_.size() == 1) return text.empty();
  for (const std::string& piece : std::span(pieces_).subspan(1, pieces_.size() - 2)) {
    if (!wild_) text.remove_prefix(std::min(text.find(piece), text.size()));
    for (; !Take(piece, text); TakeCharacter(text)) {
      if (text.empty()) return false;
    }
  }
  if (!wild_) return text.ends_with(pieces_.back());
  const size_t start = SkipBack(text, static_cast<int64_t>(CountCharacters(pieces_.back())));
  return start != std::string_view::npos && Take(pieces_.back(), text = text.substr(start));
}

bool LikePattern::Take(std::string_view piece, std::string_view& text) const {
  if (!wild_) return absl::ConsumePrefix(&text, piece);
  std::string_view rest = text;
  for (const char byte : piece) {
    if (rest.empty() || (byte != kAnyCharacter && byte != rest[0])) return false;
    rest.remove_prefix(byte == kAnyCharacter ? SkipCharacters(rest, 1) : 1);
  }
  text = rest;
  return true;
}

}  // namespace aglet::sql
