#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <random>

#include "base/testing.h"
#include "catalog/metastore/hive_objects.h"
#include "catalog/metastore/partition_name.h"

namespace aglet::metastore {
namespace {

using apache::thrift::protocol::TCompactProtocol;
using apache::thrift::transport::TMemoryBuffer;

std::string Compact(const ThriftValue& value) {
  const auto buffer = std::make_shared<TMemoryBuffer>();
  TCompactProtocol out(buffer);
  value.Write(out);
  return buffer->getBufferAsString();
}

ThriftValue FromCompact(std::string bytes) {
  TCompactProtocol in(std::make_shared<TMemoryBuffer>(reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()));
  return ThriftValue::ReadStruct(in);
}

TEST(PartitionName, AnyValuesComeBack) {
  const std::vector<Column> keys{{.name = "Day"}, {.name = "a=b"}};
  EXPECT_EQ(PartitionName(keys, {"", "10:30 é"}), "day=__HIVE_DEFAULT_PARTITION__/a%3Db=10%3A30 é");
  EXPECT_EQ(ParsePartitionName("a=100%/b=%zz%4"), PartitionValues({"100%", "%zz%4"}));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 1000; ++round) {
    PartitionValues values(2);
    for (std::string& value : values) {
      for (size_t size = 1 + random() % 8; size > 0; --size) {
        value += random() % 2 == 0 ? static_cast<char>(random()) : "%/=2F"[random() % 5];
      }
    }
    ASSERT_EQ(ParsePartitionName(PartitionName(keys, values)), values);
  }
}

TEST(ThriftValue, ADamagedTableIsReadOrRefused) {
  const Table table{.database = "d",
                    .name = "t",
                    .storage = {.columns = {{"a", "int", "one"}, {"b", "string"}}, .serde_parameters = {{"k", "v"}}},
                    .partition_keys = {{"day", "string"}}};
  const std::string whole = Compact(ThriftValue::Struct(ToThrift(table)));
  EXPECT_EQ(TableFromThrift(FromCompact(whole)), table);

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    ThriftValue value;
    try {
      value = FromCompact(damaged);
    } catch (const apache::thrift::TException&) {
      ++refused;
      continue;
    }
    // Past the wire, nothing may throw.
    const Table read = TableFromThrift(value);
    ASSERT_EQ(TableFromThrift(ThriftValue::Struct(ToThrift(read))), read);
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(2000)));
}

TEST(ThriftValue, RefusesDeepNesting) {
  const char struct_in_field_1 = 0x1C;
  EXPECT_NO_THROW(FromCompact(std::string(20, struct_in_field_1) + std::string(21, '\0')));
  EXPECT_THROW(FromCompact(std::string(1'000'000, struct_in_field_1)), apache::thrift::protocol::TProtocolException);
}

}  // namespace
}  // namespace aglet::metastore
