#include "catalog/hive/names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "storage/location.h"

namespace aglet::hive {
namespace {

constexpr size_t kLongestName = 128;

Result<Location> Canonical(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(Location location, Location::Parse(text));
  if (location.scheme.empty()) location.scheme = "file";
  if (location.scheme == "s3a") location.scheme = "s3";
  location.path.erase(location.path.find_last_not_of('/') + 1);
  return location;
}

}  // namespace

Status CheckName(std::string_view name) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (!name.empty() && name.size() <= kLongestName && std::ranges::all_of(name, fits)) return Status::OK();
  return Status::Invalid("`", name, "` is no name for Hive, which takes up to ", kLongestName,
                         " ASCII letters, digits and _");
}

std::string LocationUri(std::string_view location) {
  return absl::StrCat(location.starts_with('/') ? "file:" : "", location);
}

bool SameLocation(std::string_view a, std::string_view b) {
  const Result<Location> first = Canonical(a);
  const Result<Location> second = Canonical(b);
  if (!first.ok() || !second.ok() || first->scheme != second->scheme || first->path != second->path) return false;
  // A metastore fills in a missing authority.
  return first->authority.empty() || second->authority.empty() ||
         absl::EqualsIgnoreCase(first->authority, second->authority);
}

}  // namespace aglet::hive
