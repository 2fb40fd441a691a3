#include "base/known_options.h"

#include <fmt/format.h>

#include <algorithm>

namespace aglet {

Status RejectUnknownOptions(const Options& options, const std::vector<std::string_view>& known,
                            std::initializer_list<std::string_view> known_prefixes) {
  for (const auto& [key, value] : options.entries()) {
    if (key == "connector") continue;
    if (std::ranges::any_of(known, [&](std::string_view name) { return NameMatches(name, key); })) continue;
    if (std::ranges::any_of(known_prefixes, [&](std::string_view prefix) { return key.starts_with(prefix); })) continue;
    return Status::Invalid("unknown option '", key, "'", SuggestOption(key, known));
  }
  return Status::OK();
}

std::string SuggestOption(std::string_view key, std::vector<std::string_view> known) {
  std::erase_if(known, [](std::string_view name) { return name.ends_with('*'); });
  const auto nearest = NearestName(key, known);
  return nearest ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

}  // namespace aglet
