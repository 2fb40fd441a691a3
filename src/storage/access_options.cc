#include "storage/access_options.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "storage/declared_options.h"

namespace aglet {

bool IsAccessOption(std::string_view key) {
  static const std::vector<std::string_view> names = OptionNames(DeclaredAccessOptions());
  return std::ranges::any_of(names, [&](std::string_view name) { return NameMatches(name, key); });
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
