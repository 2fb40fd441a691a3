#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <string>
#include <string_view>
#include <vector>

namespace aglet {

// The items of a list that a user wrote, without the space around each, and without empty ones.
inline std::vector<std::string> SplitList(std::string_view text, std::string_view separator = ",") {
  std::vector<std::string> items = absl::StrSplit(text, separator, absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

}  // namespace aglet
