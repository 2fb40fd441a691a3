#include "base/team.h"

#include <thread>

#include "base/parallel.h"
#include "base/testing.h"

namespace aglet {
namespace {

constexpr int64_t kPlenty = int64_t{1} << 30;

TEST(Team, AWorkersShareGrowsAsOthersEnd) {
  EXPECT_EQ(Team::ThreadsFor(kPlenty), 1);
  Team team(8, 2);
  const Team::Worker worker(team);
  EXPECT_EQ(Team::ThreadsFor(kPlenty), 4);
  EXPECT_EQ(Team::ThreadsFor(1000), 1);
  std::jthread([&] { const Team::Worker other(team); }).join();
  EXPECT_EQ(Team::ThreadsFor(kPlenty), 8);

  int inner = 0;
  ASSERT_OK(ParallelFor(3, 1, [&](size_t) {
    inner = Team::ThreadsFor(kPlenty);
    return Status::OK();
  }));
  EXPECT_EQ(inner, 3);
  EXPECT_EQ(Team::ThreadsFor(kPlenty), 8);
}

}  // namespace
}  // namespace aglet
