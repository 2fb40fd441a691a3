// The codec, the store and the sorted map.
#include <arrow/json/from_string.h>

#include <cstdlib>
#include <random>

#include "exec/stateful/row_codec.h"
#include "exec/stateful/sorted_map.h"
#include "exec/stateful/testing.h"

namespace aglet::exec {
namespace {

RecordBatchPtr BatchOf(const std::shared_ptr<arrow::DataType>& type, const std::string& json) {
  const auto array = Must(arrow::json::ArrayFromJSONString(type, json));
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("a", type), arrow::field("b", type)}), array->length(),
                                  {array, array});
}

// The bytes are stored in tables, so they must never change.
TEST(RowCodec, KeepsValuesAndTheirOrderInFixedBytes) {
  const auto row = arrow::struct_({arrow::field("x", arrow::int32()), arrow::field("y", arrow::list(arrow::utf8()))});
  const std::vector<std::tuple<std::shared_ptr<arrow::DataType>, std::string, std::string>> rising = {
      {arrow::null(), "[null]", "00"},
      {arrow::boolean(), "[null, false, true]", "00 20 21"},
      {arrow::int8(), "[null, -128, 127]", "00 1f80 9f"},
      {arrow::int16(), "[null, -257, -256, -1, 191, 192, 256]", "00 1efeff 1f00 1fff df e0c0 e10100"},
      {arrow::date32(), "[null, 20000]", "00 e14e20"},
      {arrow::int64(), "[null, -9223372036854775808, 9223372036854775807]", "00 188000000000000000 e77fffffffffffffff"},
      {arrow::decimal128(38, 1),
       R"([null, "-1000000000000000000.0", "0.5", "1000000000000000000.0", "9999999999999999999999999999999999999.9"])",
       "00 18753 8dcfb76180000 25 e78ac7230489e80000 ef4b3b4ca85a86c47a098a223fffffffff"},
      {arrow::float32(), "[null, -1.5, 2]", "00 014007ffffffffffff 01c000000000000000"},
      {arrow::float64(), "[null, -Inf, -0.0, 0.0, NaN]",
       "00 01000fffffffffffff 017fffffffffffffff 018000000000000000 01fff8000000000000"},
      {arrow::utf8(), R"([null, "", "\u0000", "\u0001a", "a", "é"])", "00 0100 01010100 0101026100 016100 01c3a900"},
      {arrow::list(arrow::float32()), "[null, [], [null], [2, null]]", "00 0100 01010000 010101c000000000000000010000"},
      {arrow::map(arrow::utf8(), arrow::int32()), R"([null, [], [["a", 1], ["b", null]]])",
       "00 0100 0101010161002101010162000000"},
      {arrow::list(row), R"([null, [null, [null, null]], [[1, ["a"]]]])",
       "00 0101000101000000 01010121010101610000 00"},
  };
  for (const auto& [type, json, bytes] : rising) {
    SCOPED_TRACE(json);
    const RecordBatchPtr whole = BatchOf(type, json);
    const EncodedRows values = EncodeColumns(*whole, std::array{0});
    const EncodedRows falling = EncodeOrder(*whole, std::array{sql::SortKey{0, true, false}});
    std::string hex;
    for (size_t i = 0; i < values.rows.size(); ++i) {
      hex += Hex(values[i]);
      EXPECT_TRUE(i == 0 || (values[i - 1] < values[i] && falling[i - 1] > falling[i])) << i;
    }
    std::string expected = bytes;
    std::erase(expected, ' ');
    EXPECT_EQ(hex, expected);
    for (int64_t offset = 0; offset <= whole->num_rows(); ++offset) {
      const RecordBatchPtr batch = whole->Slice(offset);
      const EncodedRows encoded = EncodeRows(*batch);
      RowList rows;
      for (const std::string_view each : encoded.rows) rows.Add(each);
      const RecordBatchPtr decoded = Must(DecodeRows(batch->schema(), rows));
      ASSERT_OK(decoded->ValidateFull());
      EXPECT_TRUE(decoded->Equals(*batch, arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false)))
          << decoded->ToString();
    }
  }
}

TEST(StateStore, AgreesWithAMapWithinItsMemory) {
  for (const int64_t memory_bytes : {0, 400'000, 64 << 20}) {
    std::mt19937 random(memory_bytes);
    auto store = std::make_unique<StateStore>(memory_bytes);
    Entries expected;
    Entries saved;
    std::vector<RecordBatchPtr> increments;
    for (int round = 0; round < 12; ++round) {
      std::vector<std::string> keys(5000);
      for (std::string& key : keys) key = std::to_string(random() % (round % 3 == 2 ? 300 : 25'000));
      store->Prefetch(std::vector<std::string_view>(keys.begin(), keys.begin() + 500));
      for (const std::string& key : keys) {
        const auto found = expected.find(key);
        ASSERT_EQ(store->Get(key), found == expected.end() ? SortedMap::Value() : found->second);
        if (random() % 5 == 0) {
          store->Erase(key);
          expected.erase(key);
        } else {
          store->Put(key, expected[key] = std::string(random() % (random() % 500 == 0 ? 20'000 : 60), 'a' + round));
        }
      }
      EXPECT_LE(store->memory_bytes(), std::max<int64_t>(memory_bytes * 9 / 8, 100'000));
      if (round % 5 == 4) increments.clear();
      for (const auto& batch : ExportTo(*store, round % 5 == 4, saved)) increments.push_back(batch);
      ASSERT_TRUE(saved == expected);
      EXPECT_THAT(ExportTo(*store, false, saved), testing::IsEmpty());
      if (round % 4 != 2) continue;
      store = std::make_unique<StateStore>(memory_bytes);
      for (const auto& batch : increments) ASSERT_OK(store->Restore(*batch));
    }
    std::multiset<std::string> swept;
    for (int i = 0; i < 4; ++i) store->Sweep(0.25, [&](std::string_view key) { swept.emplace(key); });
    EXPECT_TRUE(std::ranges::equal(swept, expected, {}, {}, &Entries::value_type::first));
    EXPECT_EQ(store->disk_bytes() > 0, memory_bytes < 1 << 20);
    EXPECT_LT(store->disk_bytes(), 5 << 20);
  }
}

TEST(StateStore, AFailedScratchFileFailsTheOperator) {
  const std::string scratch = std::filesystem::temp_directory_path();
  setenv("TMPDIR", "/dev/null", 1);
  const auto join =
      Must(MakeStatefulOperator(Node(sql::Join{.keys = {{kKey, kKey}}}), {.input_retracts = {true, true}}));
  Changes changes;
  for (int i = 0; i < 2000; ++i) changes.push_back({RowKind::kInsert, {i % 3, i, i, i}});
  const Emit emit = [](const ChangeBatch&) { return Status::Invalid("rows came out"); };
  EXPECT_TRUE(join->Push(0, ToBatch(changes), emit).IsIOError());
  EXPECT_TRUE(join->Push(1, ToBatch(changes), emit).IsIOError());
  EXPECT_TRUE(
      join->state()->shards()[0]->Export(false, [](const RecordBatchPtr&) { return Status::OK(); }).IsIOError());
  setenv("TMPDIR", scratch.c_str(), 1);
}

TEST(SortedMap, ReadsPagesAsTheyWereSaved) {
  using namespace std::string_literals;
  StateStore store(1 << 20);
  store.Put("\xFF!", "\0!a!1!b!2"s);
  store.Put("\xFF#", "\0!m!3"s);
  std::string root = "\1 \"\xFF!!m\"\xFF#";
  EXPECT_EQ(SortedMap(store, root).Find("b"), "2");
  EXPECT_EQ(SortedMap(store, root).Find("m"), "3");
}

TEST(SortedMap, AgreesWithAMap) {
  for (const size_t padding : {0, 100, 700}) {
    std::mt19937 random(padding);
    StateStore store(200'000);
    std::string root;
    SortedMap map(store, root);
    Entries expected;
    for (int step = 0; step < 12'000; ++step) {
      const int number = step % 4000 < 500 ? 5000 + step : random() % 1500;
      const std::string key = std::string(padding, 'k') + std::to_string(number);
      const std::string value(random() % 40, 'v');
      auto found = expected.lower_bound(key);
      ASSERT_EQ(map.Find(key), expected.contains(key) ? SortedMap::Value(found->second) : std::nullopt);
      if (step % 20 == 0) {
        int steps = random() % (step % 1000 == 0 ? 2000 : 10);
        map.Walk(key, [&](SortedMap::Cursor& item) {
          EXPECT_TRUE(item.key == found->first && item.value == found->second);
          if (steps % 40 == 0) {
            item.Replace(found++->second = value);
          } else {
            item.Erase();
            found = expected.erase(found);
          }
          return steps-- > 0;
        });
        ASSERT_TRUE(steps < 0 || found == expected.end());
      } else if (step % 50 == 1) {
        std::set<std::string> rising;
        const int count = step % 3000 == 1 ? 9000 : 80;
        for (int i = 0; i < count; ++i)
          rising.insert(std::string(padding, 'k') + std::to_string(number + random() % (count * 5 / 2)));
        const std::vector<std::string_view> keys(rising.begin(), rising.end());
        map.UpdateAll(keys, [&](size_t i, SortedMap::Value old) -> SortedMap::Value {
          const auto was = expected.extract(std::string(keys[i]));
          EXPECT_EQ(old, was ? SortedMap::Value(was.mapped()) : std::nullopt);
          return random() % 3 == 0 ? SortedMap::Value() : expected[std::string(keys[i])] = value;
        });
      } else if (random() % 3 == 0) {
        map.Erase(key);
        expected.erase(key);
      } else {
        map.Put(key, expected[key] = value);
      }
      SortedMap::Entry entry;
      ASSERT_TRUE(expected.empty() ? root.empty() : map.Last(entry) && entry.key == expected.rbegin()->first);
    }
    map.Clear();
    EXPECT_EQ(store.entries(), 0);
  }
}

TEST(StateStore, GivesWayToTheOtherStoresOfTheProcess) {
  constexpr int64_t kBytes = 1 << 20;
  StateStore first(kBytes, kBytes);
  StateStore second(kBytes, kBytes);
  const std::string value(1000, 'v');
  for (int key = 0; key < 2000; ++key) first.Put(std::to_string(key), value);
  EXPECT_GT(first.memory_bytes(), kBytes * 8 / 10);
  for (int key = 2000; key < 4000; ++key) {
    for (StateStore* store : {&first, &second}) store->Put(std::to_string(key), value);
  }
  EXPECT_LT(first.memory_bytes() + second.memory_bytes(), kBytes * 12 / 10);
  EXPECT_EQ(first.Get("0"), value);
}

TEST(StateStore, OneBusyShardGetsWhatTheOthersLeave) {
  constexpr int64_t kBytes = 1 << 20;
  const ShardPlace place{.shards = 8};
  StateStore busy(kBytes, INT64_MAX, place);
  StateStore late(kBytes, INT64_MAX, place);
  const std::string value(1000, 'v');
  for (int key = 0; key < 2000; ++key) busy.Put(std::to_string(key), value);
  EXPECT_GT(busy.memory_bytes(), kBytes * 8 / 10);
  for (int key = 2000; key < 4000; ++key) {
    for (StateStore* store : {&busy, &late}) store->Put(std::to_string(key), value);
  }
  EXPECT_LT(busy.memory_bytes() + late.memory_bytes(), kBytes * 12 / 10);
}

TEST(SortedOrder, AgreesWithASort) {
  for (const size_t common : {0, 7, 8, 70}) {
    std::mt19937 random(common);
    RowList items;
    std::vector<std::string> expected;
    for (int i = 0; i < 3000; ++i) {
      std::string& item = expected.emplace_back(common, 'c');
      for (int length = random() % 20; length > 0; --length) item += "\0\0\0\xFF"[random() % 4];
      items.Add(item);
    }
    std::ranges::sort(expected);
    EXPECT_TRUE(std::ranges::equal(SortedOrder(items), expected, {}, [&](uint32_t i) { return items[i]; })) << common;
  }
}

}  // namespace
}  // namespace aglet::exec
