// A few thousand blind mutations of each target's seeds. `./dev fuzz` makes millions, guided by coverage.
#include <random>

#include "base/testing.h"
#include "fuzz/target.h"

namespace aglet::fuzz {
namespace {

std::string Mutate(std::string bytes, std::mt19937& random) {
  for (int edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random() % bytes.size();
    const size_t length = 1 + random() % 8;
    switch (random() % 5) {
      case 0: bytes[at] = static_cast<char>(random()); break;
      case 1: bytes.replace(at, length, length, '\xff'); break;
      case 2: bytes.erase(at, length); break;
      case 3: bytes.insert(at, bytes.substr(random() % bytes.size(), length)); break;
      default: bytes.resize(at);
    }
  }
  return bytes;
}

TEST(Parsers, AcceptTheirSeedsAndSurviveMutations) {
  constexpr int kMutations = 2'000;
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  for (const Target& target : AllTargets()) {
    SCOPED_TRACE(target.name);
    const std::vector<std::string> seeds = target.seeds();
    for (const std::string& seed : seeds) EXPECT_TRUE(target.run(seed)) << seed;
    int refused = 0;
    for (int i = 0; i < kMutations; ++i) refused += !target.run(Mutate(seeds[i % seeds.size()], random));
    EXPECT_GT(refused, 0);
  }
}

}  // namespace
}  // namespace aglet::fuzz
