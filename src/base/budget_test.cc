#include "base/budget.h"

#include <atomic>
#include <deque>
#include <thread>

#include "base/testing.h"

namespace aglet {
namespace {

TEST(Holding, PushesOutTheLongestUnusedThatIsNotBusy) {
  const Runtime runtime{.memory_bytes = 100'000'000};
  const int64_t third = runtime.write_buffer_bytes() / 3;
  std::vector<int> released;
  std::deque<Holding> holdings;
  for (int i = 0; i < 5; ++i) {
    holdings.emplace_back(Holding::Of::kWriteBuffers, runtime, [&, i] { released.push_back(i); });
  }
  const auto hold = [&](int i, int64_t bytes) {
    const std::lock_guard lock(holdings[i]);
    return holdings[i].Hold(bytes);
  };
  EXPECT_TRUE(hold(4, 1) && hold(1, third) && hold(0, third) && hold(2, third / 2));
  EXPECT_TRUE(hold(3, third));
  EXPECT_THAT(released, testing::ElementsAre(1));
  {
    const std::lock_guard busy(holdings[0]);
    std::jthread([&] { EXPECT_FALSE(hold(3, third * 5 / 2)); }).join();
  }
  EXPECT_THAT(released, testing::ElementsAre(1, 2));
  EXPECT_TRUE(hold(3, third * 3 - 1));
  EXPECT_THAT(released, testing::ElementsAre(1, 2, 0));
}

TEST(Turn, KeepsWorkWithinItsShareAndSmallWorkApart) {
  const Runtime runtime;
  std::stop_source stopped;
  stopped.request_stop();
  const auto would_wait = [&](int64_t bytes) {
    return Turn::Await(Turn::For::kService, bytes, runtime, stopped.get_token()).status().IsCancelled();
  };
  const int64_t third = runtime.merge_bytes() / 3;
  {
    const Turn oversized = Must(Turn::Await(Turn::For::kService, runtime.memory_bytes, runtime));
    EXPECT_TRUE(would_wait(third));
    EXPECT_FALSE(would_wait(1000));
  }
  std::atomic<int> running = 0;
  std::vector<std::jthread> threads(16);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 20; ++round) {
        const Turn turn = Must(Turn::Await(Turn::For::kService, third, runtime));
        EXPECT_LE(++running, 3);
        std::this_thread::sleep_for(std::chrono::microseconds(100));
        --running;
      }
    });
  }
}

}  // namespace
}  // namespace aglet
