#include "storage/location.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <random>
#include <vector>

namespace aglet {
namespace {

constexpr std::string_view kTemporaryPrefix = ".aglet-temporary-";

bool IsMadeOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) { return absl::ascii_isalnum(c) || absl::StrContains(punctuation, c); });
}

// Whether it is a name with perhaps a port. A secret with a "/" in it ends the authority early, and so fails here too.
bool IsHostAndPort(std::string_view authority) {
  const size_t colon = authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
  const std::string_view port = colon == std::string_view::npos ? "0" : authority.substr(colon + 1);
  return IsMadeOf(authority, "-._:[]") && !port.empty() && std::ranges::all_of(port, absl::ascii_isdigit);
}

}  // namespace

Result<Location> Location::Parse(std::string_view text) {
  const size_t end = text.find(":/");
  if (end == std::string_view::npos || !IsMadeOf(text.substr(0, end), "+-."))
    return Location{.path = std::string(text)};
  Location location{.scheme = absl::AsciiStrToLower(text.substr(0, end))};
  text.remove_prefix(end + 1);
  if (absl::ConsumePrefix(&text, "//")) {
    location.authority = text.substr(0, text.find('/'));
    text.remove_prefix(location.authority.size());
  }
  if (location.scheme == "file") {
    if (!location.authority.empty() && location.authority != "localhost") {
      return Status::Invalid("a file: URI cannot name a host; write file:///path");
    }
    return Location{.scheme = "file", .path = std::string(text)};
  }
  const bool is_bucket = location.scheme != "hdfs";
  if (!IsHostAndPort(location.authority) ||
      (is_bucket && absl::StrContains(location.authority, ':') && absl::StrContains(text, '@'))) {
    return Status::Invalid("after '", location.scheme, "://' must come a plain host or bucket. Credentials do not ",
                           "belong in a path, which is stored and shown; give them as options");
  }
  std::vector<std::string_view> parts = absl::StrSplit(text, '/', absl::SkipEmpty());
  std::erase(parts, ".");
  location.path = absl::StrJoin(parts, "/");
  if (!CheckInside("", location.path).ok()) return Status::Invalid("a URI cannot hold '..'");
  return location;
}

std::string Location::Uri() const { return absl::StrCat(scheme, "://", authority, path.empty() ? "" : "/", path); }

Status CheckInside(std::string_view root, std::string_view relative) {
  bool escapes = relative.starts_with('/') || absl::StrContains(relative, '\0');
  for (const std::string_view part : absl::StrSplit(relative, '/')) escapes |= part == "..";
  return escapes ? Status::Invalid("the path '", relative, "' is not inside ", root) : Status::OK();
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string TemporaryBeside(std::string_view path) {
  thread_local std::random_device random;
  return absl::StrCat(path.substr(0, path.rfind('/') + 1), kTemporaryPrefix, random(), "-", random());
}

bool IsTemporary(std::string_view name) { return name.starts_with(kTemporaryPrefix); }

bool IsHidden(std::string_view name) {
  return name.starts_with('.') && (name == "." || name == ".." || name.ends_with(".crc") || IsTemporary(name));
}

}  // namespace aglet
