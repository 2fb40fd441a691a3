#include "base/parallel.h"

#include <atomic>
#include <mutex>
#include <numeric>
#include <optional>
#include <thread>

#include "base/crew.h"
#include "base/distribute.h"
#include "base/make_ahead.h"
#include "base/testing.h"

namespace aglet {
namespace {

TEST(ComputeInParallel, NestsDeeperThanItsThreads) {
  std::atomic<int> leaves = 0;
  const std::function<Status(int)> descend = [&](int depth) {
    leaves += depth == 0 ? 1 : 0;
    return ComputeInParallel(3, depth == 0 ? 0 : 4, [&](size_t) { return descend(depth - 1); });
  };
  ASSERT_OK(descend(5));
  EXPECT_EQ(leaves, 1024);
}

TEST(ParallelFor, ReturnsAFailureOnceNoTaskRuns) {
  std::atomic<int> running = 0;
  std::atomic<int> most = 0;
  const Status status = ParallelFor(8, 2, 1000, [&](size_t index) {
    if (const int now = ++running; now > 2) most = now;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --running;
    return index == 10 ? Status::Invalid("the eleventh") : Status::OK();
  });
  EXPECT_EQ(status.message(), "the eleventh");
  EXPECT_EQ(running, 0);
  EXPECT_EQ(most, 0);
}

TEST(Crew, AdmitsOneAtATimeAndHasItsWaitersHelp) {
  Crew crew;
  int holders = 0;
  std::atomic<int> leaves = 0;
  std::atomic<int> helped = 0;
  static thread_local bool is_member = false;
  ASSERT_OK(ParallelFor(3, 60, [&](size_t) {
    is_member = true;
    const std::lock_guard lock(crew);
    EXPECT_EQ(++holders, 1);
    const auto holder = std::this_thread::get_id();
    ForEachInParallel(3, 2, [&](size_t) {
      ForEachInParallel(2, 3, [&](size_t) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        if (is_member && std::this_thread::get_id() != holder) ++helped;
        ++leaves;
      });
    });
    --holders;
    return Status::OK();
  }));
  EXPECT_EQ(leaves, 360);
  EXPECT_GT(helped, 0);
}

TEST(Distribute, KeepsTheOrderWithinEachList) {
  std::vector<size_t> list_of(100'000);
  std::vector<std::vector<size_t>> expected(9);
  for (size_t item = 0; item < list_of.size(); ++item) {
    list_of[item] = item * item / 7 % 6 * 2;  // one is past the end, and the odd ones stay empty
    if (list_of[item] < expected.size()) expected[list_of[item]].push_back(item);
  }
  for (const int threads : {1, 5}) {
    std::vector<std::vector<size_t>> lists(expected.size());
    Distribute(
        threads, list_of.size(), lists.size(), [&](size_t item) { return list_of[item]; },
        [](size_t item) { return item; },
        [&](size_t list, size_t size) {
          lists[list].resize(size);
          return lists[list].data();
        });
    EXPECT_EQ(lists, expected);
  }
}

TEST(MakeAhead, UsesAllInOrderUntilEitherFails) {
  Team team(4, 1);
  const Team::Worker worker(team);
  for (const auto& [unmade, unusable] : {std::pair(200, 200), std::pair(50, 200), std::pair(200, 49)}) {
    int next = 0;
    std::vector<int> used;
    const auto make = [&]() -> Result<std::optional<int>> {
      if (next == unmade) return Status::Invalid("unmade");
      return next < 100 ? std::optional(next++) : std::nullopt;
    };
    const Status status = MakeAhead(kBatchBytes, make, [&](std::optional<int> item) {
      used.push_back(*item);
      return item == unusable ? Status::Invalid("unusable") : Status::OK();
    });
    EXPECT_EQ(status.ok(), unmade == unusable);
    std::vector<int> expected(status.ok() ? 100 : 50);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(used, expected);
  }
}

}  // namespace
}  // namespace aglet
