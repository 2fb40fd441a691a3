#include "connectors/mysql/load_plan.h"

#include <algorithm>
#include <map>
#include <random>

#include "base/testing.h"

namespace aglet::mysql {
namespace {

// Three readers advance, share and restart from the stored position at random. In the end, each key must lie in a
// range with the watermark at which it was given.
TEST(LoadPlan, RemembersEachKeysWatermarkThroughRestarts) {
  constexpr int kLow = -120;
  constexpr int kHigh = 120;
  const Table table{.columns = {{.family = Family::kInteger}}, .key = {0}};
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    ShardPosition position{.ranges = {{}}, .key_columns = {"id"}};
    Point now{.position = {"binlog.999999", 4}};
    std::map<int, Point> given;
    for (bool complete = false; !complete;) {
      LoadPlan plan(position.ranges, position.loaded_rows, 3);
      std::vector<LoadPlan::Region> regions;
      for (int step = 0; step < 10 && !plan.complete(); ++step) {
        while (std::ssize(regions) < 3 - plan.IdleReaders()) regions.push_back(*plan.Claim());
        const auto region = regions.begin() + static_cast<int>(random() % regions.size());
        const KeyBounds bounds = plan.Bounds(*region);
        const int after = bounds.after ? std::stoi(*bounds.after) : kLow - 1;
        const int last = bounds.last ? std::stoi(*bounds.last) : kHigh;
        if (plan.IdleReaders() > 0 && last - after > 4) {
          plan.Share(*region, std::to_string((after + last) / 2));
          continue;
        }
        now.position.offset += random() % 2;
        const int end = after + 1 + static_cast<int>(random() % 20);
        for (int key = after + 1; key <= std::min(end, last); ++key) ASSERT_TRUE(given.emplace(key, now).second);
        plan.Advance(*region, end > last ? std::nullopt : std::optional(std::to_string(end)), now, 0);
        if (end > last) regions.erase(region);
      }
      complete = plan.complete();
      position.ranges = plan.ranges();
      position = Must(SourcePosition::FromJson(SourcePosition{.shards = {position}}.ToJson())).shards[0];
    }

    ASSERT_EQ(given.size(), kHigh - kLow + 1);
    std::vector<Key> keys;
    std::vector<Key> bounds;
    for (int key = kLow; key <= kHigh; ++key) keys.push_back(std::to_string(key));
    for (size_t i = 0; i + 1 < position.ranges.size(); ++i) {
      bounds.push_back(*position.ranges[i].last);
      EXPECT_NE(position.ranges[i].watermark, position.ranges[i + 1].watermark);
    }
    const std::vector<size_t> places = Must(KeyOrder(table).Locate(keys, bounds));
    for (int key = kLow; key <= kHigh; ++key) {
      ASSERT_EQ(position.ranges[places[key - kLow]].watermark, given[key]) << "seed " << seed << ", key " << key;
    }
  }
}

TEST(Position, OrdersFilesByNumberAndRefusesDamage) {
  EXPECT_LT((BinlogPosition{"binlog.999999", 9}), (BinlogPosition{"binlog.1000000", 4}));
  EXPECT_THAT(SourcePosition::FromJson("{"), FailsWith("damaged"));
  EXPECT_THAT(SourcePosition::FromJson(R"({"version": 99})"), FailsWith("newer version"));
  const SourcePosition position{.shards = {{.ranges = {{.last = "1' OR '1"}, {}}, .key_columns = {"id"}}}};
  EXPECT_THAT(SourcePosition::FromJson(position.ToJson()), FailsWith("damaged"));
}

}  // namespace
}  // namespace aglet::mysql
