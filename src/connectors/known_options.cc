#include "connectors/known_options.h"

#include <fmt/format.h>

#include <set>
#include <vector>

namespace aglet {

Status RejectUnknownOptions(const Options& options, std::span<const std::string> known) {
  const std::set<std::string_view> lookup(known.begin(), known.end());
  for (const auto& [key, value] : options.entries()) {
    if (key == "connector" || lookup.contains(key)) continue;
    const auto nearest = NearestName(key, std::vector<std::string_view>(known.begin(), known.end()));
    return Status::Invalid("unknown option '", key, "'", nearest ? fmt::format("; did you mean '{}'?", *nearest) : "");
  }
  return Status::OK();
}

}  // namespace aglet
