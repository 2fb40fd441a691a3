#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <string>
#include <string_view>

namespace aglet {

// A partition's key or value as Hive and Hudi write it in a path. arrow::util::UriUnescape reverses it.
inline std::string EscapePathName(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c) || absl::StrContains(R"("#%'*/:=?\{[]^)", c)) {
      escaped += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace aglet
