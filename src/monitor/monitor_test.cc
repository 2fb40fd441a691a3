#include "base/testing.h"
#include "monitor/address.h"
#include "monitor/metrics.h"
#include "monitor/trends.h"

namespace aglet::monitor {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Address, IsLoopbackUnlessItNamesAHost) {
  for (const char* text : {"8080", ":8080"}) EXPECT_EQ(Address::Parse(text)->ToString(), "127.0.0.1:8080");
  for (const char* text : {"0.0.0.0:80", "[::]:80", "db1:0"}) EXPECT_EQ(Address::Parse(text)->ToString(), text);
  for (const char* text : {"", "db1", "db1:", "-1", "65536", "::1", "::1:80", "[::1]", "[]:80", "http://db1:80"}) {
    EXPECT_FALSE(Address::Parse(text).ok()) << text;
  }
}

TEST(Trends, KeepTheLastMinutesOfEachJobAndOfAll) {
  Trends trends;
  for (int64_t step = 1; step <= 1000; ++step) {
    trends.Add({.time = TimePoint(step * 2s),
                .jobs = {{.id = "a", .lag = 3s, .history = {.rows_read = step * 10}},
                         {.id = "b", .history = {.rows_read = step * 100}}}});
  }
  EXPECT_EQ(trends.RowsPerSecond("a"), 5);
  EXPECT_EQ(trends.RowsPerSecond(Trends::kAll), 55);
  EXPECT_EQ(trends.Samples("b").size(), Trends::kSamples);
  EXPECT_EQ(trends.Samples("b").back().lag_seconds, std::nullopt);
  EXPECT_EQ(trends.Samples(Trends::kAll).back().lag_seconds, 3);
  trends.Add({});
  EXPECT_THAT(trends.Samples("a"), IsEmpty());
}

TEST(Health, EndsWhenACommitIsLongOverdue) {
  StatusSnapshot snapshot{.time = TimePoint(1h + 9min),
                          .jobs = {{.name = "t", .phase = exec::Phase::kFollowing, .checkpoint_due = TimePoint(1h)}}};
  EXPECT_THAT(snapshot.Problems(), IsEmpty());
  snapshot.time += 1min;
  EXPECT_THAT(snapshot.Problems(), ElementsAre("t has stalled: its commit is 10 min 0 s late"));
}

TEST(Metrics, EscapeAnyName) {
  const Json status = StatusDocument({.jobs = {{.id = "1", .name = "a\"\\\n\xff"}}}, Trends(), {});
  EXPECT_THAT(MetricsText(status), HasSubstr("\naglet_commits_total{id=\"1\",table=\"a\\\"\\\\\\n\uFFFD\"} 0\n"));
}

}  // namespace
}  // namespace aglet::monitor
