#include "base/time_zone.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <cstdint>
#include <filesystem>
#include <utility>

#include "base/named_zone.h"

namespace aglet {

std::optional<absl::TimeZone> ParseTimeZone(std::string_view name) {
  const std::string_view offset = absl::StripPrefix(absl::StripPrefix(name, "GMT"), "UTC");
  if (offset.starts_with('+') || offset.starts_with('-')) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(offset.substr(1), absl::MaxSplits(':', 1));
    uint32_t hours = 0;
    uint32_t minutes = 0;
    if (!absl::SimpleAtoi(parts.first, &hours) || hours > 18) return std::nullopt;
    if (!parts.second.empty() && (!absl::SimpleAtoi(parts.second, &minutes) || minutes > 59)) return std::nullopt;
    return absl::FixedTimeZone((offset[0] == '-' ? -60 : 60) * static_cast<int>(hours * 60 + minutes));
  }
  return LoadNamedZone(name);
}

std::optional<std::string> LocalZoneName() {
  constexpr std::string_view kFolder = "zoneinfo/";
  const absl::TimeZone zone = absl::LocalTimeZone();
  std::error_code error;
  const std::string file = std::filesystem::canonical(zone.name(), error);
  const size_t folder = file.rfind(kFolder);
  const std::string offset = absl::FormatTime("%Ez", absl::UnixEpoch(), zone);
  for (const std::string& name :
       {folder == std::string::npos ? zone.name() : file.substr(folder + kFolder.size()), offset}) {
    const auto named = ParseTimeZone(name);
    if (named && FingerprintOf(*named) == FingerprintOf(zone)) return name;
  }
  return std::nullopt;
}

std::string FingerprintOf(const absl::TimeZone& zone) {
  std::string offsets;
  for (absl::CivilMonth month(1990, 1); month.year() < 2020; month += 6) {
    absl::StrAppend(&offsets, zone.At(absl::FromCivil(month, absl::UTCTimeZone())).offset / 60, " ");
  }
  return offsets;
}

}  // namespace aglet
