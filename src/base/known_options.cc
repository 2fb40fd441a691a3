#include "base/known_options.h"

#include <fmt/format.h>

#include <algorithm>

namespace aglet {

Status RejectUnknownOptions(const Options& options, std::span<const std::string_view> known,
                            std::initializer_list<std::string_view> known_prefixes) {
  for (const auto& [key, value] : options.entries()) {
    if (key == "connector" || std::ranges::find(known, key) != known.end()) continue;
    if (std::ranges::any_of(known_prefixes, [&](std::string_view prefix) { return key.starts_with(prefix); })) continue;
    const auto nearest = NearestName(key, known);
    return Status::Invalid("unknown option '", key, "'", nearest ? fmt::format("; did you mean '{}'?", *nearest) : "");
  }
  return Status::OK();
}

}  // namespace aglet
