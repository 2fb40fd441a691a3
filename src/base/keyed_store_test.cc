#include "base/keyed_store.h"

#include <arrow/builder.h>

#include <map>
#include <random>

#include "base/testing.h"

namespace aglet {
namespace {

TEST(KeyedStore, AgreesWithAMapInMemoryAndOnDisk) {
  arrow::StringBuilder names;
  for (int key = 0; key < 50'000; ++key) ASSERT_OK(names.Append(std::to_string(key)));
  const auto keys = HashKeys(static_cast<const arrow::StringArray&>(*Must(names.Finish())));
  for (const int64_t memory_bytes : {int64_t{1} << 30, int64_t{200'000}}) {
    std::mt19937 random(memory_bytes);
    KeyedStore store({.memory_bytes = memory_bytes});
    std::vector<uint32_t> expected(keys.size(), KeyedStore::kAbsent);
    for (int round = 0; round < 20; ++round) {
      std::vector<KeyHash> chosen;
      std::vector<uint32_t> values;
      for (int i = 0; i < 5000; ++i) {
        const size_t key = random() % keys.size();
        chosen.push_back(keys[key]);
        values.push_back(expected[key] = random() % 4 == 0 ? KeyedStore::kAbsent : random() % 1000);
      }
      ASSERT_OK(store.Put(chosen, values));
      // Searches for few keys and for many, between which runs pile up.
      const size_t count = std::array{0, 0, 1, 300, 20'000}[random() % 5];
      ASSERT_TRUE(std::ranges::equal(Must(store.Get(std::span(keys).first(count))), std::span(expected).first(count)));
    }
    EXPECT_EQ(store.overflowed_bytes() > 0, memory_bytes < 1'000'000);
    EXPECT_TRUE(std::ranges::equal(Must(store.Get(keys)), expected));
    store.Clear();
    EXPECT_THAT(Must(store.Get(keys)), testing::Each(KeyedStore::kAbsent));
  }
}

TEST(KeyedStore, FindsKeysInRunsOfManyBlocks) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  std::vector<KeyHash> keys(100'000);
  std::vector<uint32_t> values(keys.size());
  for (uint32_t i = 0; i < keys.size(); ++i) {
    // All in four shards, so that each has many blocks.
    do std::ranges::generate(keys[i].words, std::ref(random));
    while (keys[i].shard() % 128 != 0);
    values[i] = i;
  }
  for (const int64_t memory_bytes : {int64_t{1} << 30, int64_t{4} << 20}) {
    KeyedStore store({.memory_bytes = memory_bytes});
    for (size_t first = 0; first < keys.size(); first += 25'000) {
      ASSERT_OK(store.Put(std::span(keys).subspan(first, 25'000), std::span(values).subspan(first, 25'000)));
      ASSERT_EQ(Must(store.Get({&keys[first], 1}))[0], first);
    }
    EXPECT_EQ(store.overflowed_bytes() > 0, memory_bytes < 1 << 30);
    EXPECT_TRUE(std::ranges::equal(Must(store.Get(keys)), values));
  }
}

}  // namespace
}  // namespace aglet
