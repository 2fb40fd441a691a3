#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace aglet {

// The text as one argument of a command that a message suggests, in quotes if a shell would make more of it.
inline std::string ShellWord(std::string_view text) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("%+,-./:=@_", c); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

}  // namespace aglet
