#include "storage/access_options.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace aglet {

bool IsAccessOption(std::string_view key) {
  constexpr std::array kPrefixes = {"hadoop.",        "flink.hadoop.", "fs.",
                                    "dfs.",           "s3.",           "s3a.",
                                    "oss.",           "access.key.",   "security.kerberos.",
                                    "security.token", "aglet.ecs.",    "env.hadoop.conf.dir"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return key.starts_with(prefix); });
}

Options AccessOptions(const Options& general, const Options& specific) {
  Options chosen;
  for (const Options* options : {&general, &specific}) {
    for (const auto& [key, value] : options->entries()) {
      if (IsAccessOption(key)) chosen.Set(key, value);
    }
  }
  return chosen;
}

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace aglet
