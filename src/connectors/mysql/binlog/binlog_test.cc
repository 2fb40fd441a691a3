#include <absl/strings/str_replace.h>

#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/testing.h"
#include "connectors/mysql/binlog/gtid.h"
#include "connectors/mysql/binlog/server.h"
#include "connectors/mysql/binlog/spool.h"

namespace aglet::mysql {
namespace {

constexpr std::string_view kA = "aaaaaaaa-0000-0000-0000-000000000000";
constexpr std::string_view kB = "bbbbbbbb-0000-0000-0000-000000000000";
constexpr std::string_view kC = "cccccccc-0000-0000-0000-000000000000";

// With A, B and C for UUIDs.
std::string Spell(std::string_view text) { return absl::StrReplaceAll(text, {{"A", kA}, {"B", kB}, {"C", kC}}); }
GtidSet Set(std::string_view text) { return GtidSet::Parse(Spell(text)).value(); }

TEST(GtidSet, AgreesWithAPlainSet) {
  const std::string source(kA);
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    GtidSet sets[2];
    std::set<uint64_t> models[2];
    for (int i = 0; i < 10; ++i) {
      const uint64_t first = 1 + random() % 40;
      const uint64_t last = first + random() % 5;
      sets[i % 2].Add(kA, first, last);
      for (uint64_t number = first; number <= last; ++number) models[i % 2].insert(number);
    }
    const GtidSet rest = Set(sets[0].Without(sets[1]).ToString());
    for (uint64_t number = 1; number < 50; ++number) {
      ASSERT_EQ(rest.Contains({&source, number}), models[0].contains(number) && !models[1].contains(number));
      uint64_t run = number;
      while (models[0].contains(run - 1)) --run;
      ASSERT_EQ(sets[0].RunBefore({&source, number}), run);
    }
    sets[1].Add(rest);
    ASSERT_TRUE(sets[1].Contains(sets[0]));
  }
}

TEST(GtidSet, ReadsBothServersTexts) {
  EXPECT_EQ(Set("A:3:1-2:Tag:7,\nA:9").ToString(), Spell("A:1-3:9,A:tag:7"));
  EXPECT_EQ(Set("0-2-8").WithEarlier(Set("0-1-5,0-2-9,0-3-20,1-1-4")).ToString(), "0-1-5,0-2-8,0-3-8");
  EXPECT_EQ(Set("A:5-6:9").WithEarlier(Set("A:1-20,B:1")).ToString(), Spell("A:1-6:9"));
  for (const char* bad : {"A:0", "A:5-4", "A:", "a:1", "0-1"}) {
    EXPECT_FALSE(GtidSet::Parse(Spell(bad))) << bad;
  }
}

TEST(Kinship, TellsAReplicaFromAShardWithTheSamePast) {
  const GtidSet read = Set("A:1-9,B:1-5");
  EXPECT_EQ(JudgeKinship(read, Set("A:1-9,B:1-6,C:1")), Kinship::kSuccessor);
  EXPECT_EQ(JudgeKinship(read, Set("A:1-9,B:1-4,C:1")), Kinship::kLacking);
  EXPECT_EQ(JudgeKinship(read, Set("A:1-9")), Kinship::kLacking);
  EXPECT_EQ(JudgeKinship(read, Set("A:1-9,C:1")), Kinship::kStranger);
  EXPECT_EQ(JudgeKinship(GtidSet(), read), Kinship::kStranger);
}

TEST(Spool, KeepsOrderThroughSpillsAndRollbacks) {
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  BlockStore store(2 * Spool::kBlockBytes);
  Spool queue(store);
  Spool pending(store);
  std::vector<std::string> expected;
  for (int transaction = 0; transaction < 60; ++transaction) {
    ASSERT_TRUE(pending.Append({.type = EventType::kStart}).ok());
    size_t kept = expected.size();
    for (size_t steps = random() % 30; steps > 0; --steps) {
      if (random() % 8 == 0) {
        ASSERT_TRUE(pending.Append({.type = EventType::kSavepoint, .body = "s"}).ok());
        kept = expected.size();
      } else if (random() % 8 == 0) {
        ASSERT_TRUE(pending.RollBack("s").ok());
        expected.resize(kept);
      } else {
        expected.emplace_back(random() % (random() % 9 == 0 ? 150'000 : 9'000), static_cast<char>(random()));
        ASSERT_TRUE(pending.Append({.type = EventType::kWriteRows, .body = expected.back()}).ok());
      }
    }
    ASSERT_TRUE(queue.Append(pending).ok());
  }
  EXPECT_GT(store.spilled_bytes(), queue.bytes() / 2);
  std::vector<std::string> found;
  while (queue.bytes() > 0) {
    const std::string block = Must(queue.TakeFront());
    for (std::string_view rest = block; !rest.empty();) {
      if (const Event event = Spool::NextEvent(rest); event.has_rows()) found.emplace_back(event.body);
    }
  }
  EXPECT_TRUE(found == expected);
  EXPECT_EQ(store.spilled_bytes(), 0);
}

}  // namespace
}  // namespace aglet::mysql
