#include "fuzz/target.h"

#include <fmt/format.h>

#include <cstdlib>

namespace aglet::fuzz {

std::vector<Target> AllTargets() {
  std::vector<Target> all;
  for (const auto group : {kSqlTargets, kHudiTargets, kMysqlTargets, kFormatTargets})
    all.insert(all.end(), group.begin(), group.end());
  return all;
}

void Require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::println(stderr, "not so: {}", what);
  std::abort();
}

}  // namespace aglet::fuzz
