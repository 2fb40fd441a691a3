#include "base/rank_sort.h"

#include <algorithm>
#include <random>

#include "base/team.h"
#include "base/testing.h"

namespace aglet {
namespace {

TEST(SortByRank, AgreesWithAStableSortAndGivesEachTieOnce) {
  Team team(2, 1);
  const Team::Worker worker(team);
  for (uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    uint64_t differing_bits = random();
    for (uint64_t i = 0; i < seed % 5; ++i) differing_bits &= random();
    const bool skewed = random() % 2 == 0;
    std::vector<RankedRow> rows(random() % (1U << seed % 17));
    for (uint32_t i = 0; i < rows.size(); ++i) {
      rows[i] = {~(random() & differing_bits) >> (skewed ? random() % 64 : 0), {0, i}};
    }
    std::vector<RankedRow> expected(rows.rbegin(), rows.rend());
    std::ranges::stable_sort(expected, {}, &RankedRow::rank);
    SortByRank(rows, [](std::span<RankedRow> tied) { std::ranges::reverse(tied); });
    const auto number = [](const RankedRow& row) { return row.row.row; };
    EXPECT_TRUE(std::ranges::equal(rows, expected, {}, number, number)) << seed;
  }
}

}  // namespace
}  // namespace aglet
