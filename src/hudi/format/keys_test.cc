#include "hudi/format/keys.h"

#include <arrow/array.h>
#include <arrow/json/from_string.h>
#include <arrow/scalar.h>

#include <numeric>
#include <set>

#include "base/testing.h"
#include "hudi/format/bucket_index.h"
#include "hudi/format/conform.h"

namespace aglet::hudi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

const SqlType kInt{.kind = TypeKind::kInt};
const SqlType kBigInt{.kind = TypeKind::kBigInt};
const SqlType kText{.kind = TypeKind::kVarchar, .precision = SqlType::kUnlimited};
const SqlType kDate{.kind = TypeKind::kDate};
SqlType Timestamp(int precision) { return {.kind = TypeKind::kTimestamp, .precision = precision}; }
SqlType Decimal(int precision, int scale) {
  return {.kind = TypeKind::kDecimal, .precision = precision, .scale = scale};
}
SqlType Row(std::vector<Column> fields) { return {.kind = TypeKind::kRow, .children = std::move(fields)}; }

Result<TableSchemaPtr> Schema(const std::vector<Column>& columns) { return TableSchema::FromColumns(columns, false); }

std::shared_ptr<arrow::Array> Values(const SqlType& type, const std::string& text) {
  return Must(arrow::json::ArrayFromJSONString(type.ToArrow(), text));
}

// A new table's generator, for rows given as JSON.
class Table {
 public:
  Table(const std::vector<Column>& columns, const KeyOptions& options)
      : schema_(Must(Schema(columns))),
        generator_(Must(KeyGenerator::Make(Must(ChooseKeyGenerator(options, *schema_)), *schema_))) {}

  KeyGenerator& generator() { return generator_; }

  // Or the error.
  Texts Keys(const std::string& rows) const {
    const auto keys = generator_.RecordKeys(*Batch(rows));
    if (!keys.ok()) return {keys.status().message()};
    Texts texts;
    for (const auto key : **keys) texts.emplace_back(*key);
    return texts;
  }

  Texts Paths(const std::string& rows) const {
    const auto found = generator_.Partitions(*Batch(rows));
    if (!found.ok()) return {found.status().message()};
    EXPECT_EQ(std::set(found->paths.begin(), found->paths.end()).size(), found->paths.size());
    Texts texts;
    for (const int32_t index : found->indices) texts.push_back(found->paths[index]);
    return texts.empty() ? found->paths : texts;
  }

  bool MayEqual(std::string_view path, const std::string& column, const std::string& value,
                bool is_whole = true) const {
    const SqlType& type = schema_->columns()[*FindColumn(schema_->columns(), column)].type;
    ColumnFilter filter{column, ColumnFilter::Test::kIsNull};
    if (value != "null")
      filter = {column, ColumnFilter::Test::kIn, {Must(Values(type, "[" + value + "]")->GetScalar(0))}};
    return generator_.PartitionMayMatch(path, {&filter, 1}, is_whole);
  }

 private:
  RecordBatchPtr Batch(const std::string& rows) const {
    return Must(arrow::RecordBatch::FromStructArray(Values(Row(schema_->columns()), rows)));
  }

  TableSchemaPtr schema_;
  KeyGenerator generator_;
};

TEST(SchemaTest, SpellsAvroAsFlinkDoes) {
  const auto schema =
      Must(Schema({{"id", {.kind = TypeKind::kTinyInt, .nullable = false}}, {"st", Row({{"d", Decimal(9, 3)}})}}));
  EXPECT_EQ(schema->avro(),
            R"({"type":"record","name":"record","fields":[{"name":"id","type":"int"},{"name":"st","type":["null",)"
            R"({"type":"record","name":"st","namespace":"record","fields":[{"name":"d","type":["null",{"type":"fixed",)"
            R"("name":"fixed","namespace":"record.st.d","size":4,"logicalType":"decimal","precision":9,"scale":3}],)"
            R"("default":null}]}],"default":null}]})");
  const auto reread = Must(TableSchema::FromAvro(Must(TableSchema::FromAvro(schema->avro(), true))->stored_avro()));
  EXPECT_EQ(reread->avro(), schema->avro());
  EXPECT_EQ(reread->stored_arrow()->field(5)->name(), "_hoodie_operation");
}

TEST(SchemaTest, RefusesWhatHudiCannotStore) {
  EXPECT_THAT(Schema({{"t", Timestamp(9)}}), FailsWith("column `t`: Hudi cannot store TIMESTAMP(9)"));
  EXPECT_THAT(Schema({{"m", {.kind = TypeKind::kMap, .children = {{"key", kInt}, {"value", kInt}}}}}),
              FailsWith("column `m`"));
  EXPECT_THAT(Schema({{"r", Row({{"a b", kInt}})}}), FailsWith("column `r`: column `a b`"));
  EXPECT_THAT(Schema({{"a", kInt}, {"A", kInt}}), FailsWith("column `A`"));
  const auto parse = [](const std::string& type) {
    return TableSchema::FromAvro(R"({"type":"record","name":"r","fields":[{"name":"c","type":)" + type + "}]}");
  };
  EXPECT_THAT(parse(R"(["null","r"])"), FailsWith("column `c`"));
  EXPECT_THAT(parse(R"(["int","string"])"), FailsWith("column `c`"));
  EXPECT_THAT(parse(R"({"type":"array"})"), FailsWith("malformed"));
  EXPECT_THAT(parse(std::string(100'000, '[') + std::string(100'000, ']')), FailsWith("too deeply"));
}

TEST(SchemaTest, EvolvesOnlyByWideningAndAppending) {
  const auto stored =
      Must(Schema({{"n", kInt}, {"t", Timestamp(6)}, {"d", Decimal(9, 2)}, {"r", Row({{"x", kBigInt}})}}));
  const auto evolve = [&](const std::vector<Column>& declared) {
    const auto evolved = stored->Evolve(declared);
    if (!evolved.ok()) return evolved.status().message();
    return (*evolved)->avro() == stored->avro() ? "same" : Row((*evolved)->columns()).ToString();
  };
  EXPECT_EQ(evolve({{"r", Row({{"x", kInt}})}, {"t", {.kind = TypeKind::kTimestampLtz}}, {"d", Decimal(5, 1)}}),
            "same");
  EXPECT_EQ(evolve({{"z", kText}, {"n", kBigInt}, {"d", Decimal(20, 4)}, {"r", Row({{"y", kDate}, {"x", kText}})}}),
            "ROW<`n` BIGINT, `t` TIMESTAMP(6), `d` DECIMAL(20, 4), `r` ROW<`x` STRING, `y` DATE>, `z` STRING>");
  EXPECT_TRUE(Must(stored->Evolve({{{"z", {.kind = TypeKind::kInt, .nullable = false}}}}))->columns()[4].type.nullable);
  EXPECT_EQ(evolve({{"d", Decimal(9, 4)}}),
            "column `d`: it is declared as DECIMAL(9, 4), but the table stores DECIMAL(9, 2)");
  EXPECT_THAT(evolve({{"t", kDate}}), HasSubstr("column `t`"));
}

TEST(ConformTest, ConvertsOrFails) {
  const auto converts = [](const SqlType& from, const std::string& before, const SqlType& to,
                           const std::string& after) {
    return Must(Conform(Values(from, before)->Slice(1), to.ToArrow()))->Equals(Values(to, after));
  };
  EXPECT_TRUE(
      converts(Timestamp(6), "[0,-1,null,1999]", {.kind = TypeKind::kTimestampLtz, .precision = 3}, "[-1,null,1]"));
  EXPECT_TRUE(converts(Timestamp(3), "[0,2]", Timestamp(6), "[2000]"));
  EXPECT_TRUE(converts(kBigInt, "[0,2]", Timestamp(3), "[2]"));
  EXPECT_TRUE(converts(kInt, "[0,7]", Decimal(3, 1), R"(["7.0"])"));
  EXPECT_TRUE(converts(Row({{"a", kInt}, {"b", kInt}}), "[[0,0],[1,2],null]", Row({{"c", kDate}, {"b", kText}}),
                       R"([[null,"2"],null])"));
  EXPECT_THAT(Conform(Values(kText, R"(["1"])"), arrow::int32()), FailsWith("cannot convert"));
  EXPECT_FALSE(Conform(Values(Decimal(5, 0), R"(["1000"])"), arrow::decimal128(3, 0)).ok());
}

TEST(KeysTest, SpellsValuesAsJavaDoes) {
  const auto keys = [](const SqlType& type, const std::string& rows) {
    return Table({{"k", type}}, {.key_fields = {"k"}}).Keys(rows);
  };
  EXPECT_THAT(keys(kBigInt, "[[0],[-9223372036854775808]]"), ElementsAre("0", "-9223372036854775808"));
  EXPECT_THAT(keys({.kind = TypeKind::kDouble}, "[[1],[1e7],[-0.00012]]"), ElementsAre("1.0", "1.0E7", "-1.2E-4"));
  EXPECT_THAT(keys(Decimal(10, 8), R"([["1.50000000"],["-0.00000100"],["0.00000012"],["0.00000000"]])"),
              ElementsAre("1.50000000", "-0.00000100", "1.2E-7", "0E-8"));
  EXPECT_THAT(keys(kDate, "[[18263],[-719162]]"), ElementsAre("2020-01-02", "0001-01-01"));
  EXPECT_THAT(keys(Timestamp(3), "[[1500]]"), ElementsAre("1500"));
  EXPECT_THAT(keys(kInt, "[[1],[null]]"), ElementsAre(HasSubstr("`k` is NULL or empty")));
  EXPECT_THAT(keys(kText, R"([["a"],[""]])"), ElementsAre(HasSubstr("`k` is NULL or empty")));
}

TEST(KeysTest, JoinsSeveralFields) {
  const std::vector<Column> columns = {{"a", kInt}, {"r", Row({{"b", kText}})}};
  const Table table(columns, {.key_fields = {"a", "r.b"}});
  EXPECT_THAT(table.Keys(R"([[1,["x"]],[2,[""]],[3,null],[null,["y"]]])"),
              ElementsAre("a:1,r.b:x", "a:2,r.b:__empty__", "a:3,r.b:__null__", "a:__null__,r.b:y"));
  EXPECT_THAT(table.Keys(R"([[null,[""]]])"), ElementsAre(HasSubstr("NULL or empty")));

  Table complex(columns, {.key_fields = {"a"}, .partition_fields = {"a", "r.b"}});
  ASSERT_TRUE(complex.generator().keys_are_ambiguous());
  EXPECT_THAT(complex.Keys("[[1,null]]"), ElementsAre("a:1"));
  complex.generator().SettleKeys("7");
  EXPECT_THAT(complex.Keys("[[1,null]]"), ElementsAre("1"));
  EXPECT_THAT(KeyGenerator::Make({.generator = "com.example.Keys"}, *Must(Schema(columns))),
              FailsWith("com.example.Keys"));
}

TEST(KeysTest, SpellsAndPrunesPartitions) {
  const std::vector<Column> columns = {{"s", kText}, {"n", kInt}};
  const Table hive(columns, {.partition_fields = {"s", "n"}, .hive_style = true, .url_encode = true});
  const std::string missing = "s=__HIVE_DEFAULT_PARTITION__/n=2";
  EXPECT_THAT(hive.Paths(R"([["a/é :",1],[null,2],["",2],["a/é :",1]])"),
              ElementsAre("s=a%2Fé %3A/n=1", missing, missing, "s=a%2Fé %3A/n=1"));
  EXPECT_TRUE(hive.MayEqual("s=a%2F", "s", R"("a/")", false) && hive.MayEqual("s=a", "n", "5", false));
  EXPECT_TRUE(hive.MayEqual(missing, "s", "null") && hive.MayEqual(missing, "s", R"("")"));
  EXPECT_FALSE(hive.MayEqual("s=a", "s", R"("b")", false) || hive.MayEqual(missing, "n", "3") ||
               hive.MayEqual(missing, "n", "null"));

  const Table plain(columns, {.partition_fields = {"s", "n"}});
  EXPECT_TRUE(plain.MayEqual("a", "s", R"("a/7")", false) && plain.MayEqual("a/7", "n", "1", false) &&
              plain.MayEqual("a/7/1", "n", "1"));
  EXPECT_FALSE(plain.MayEqual("a", "s", R"("b")", false) || plain.MayEqual("a/7", "n", "1"));
  for (const std::string value : {"..", "a/../..", "/etc", "a//b", ".hoodie", "a\\u0000"}) {
    EXPECT_THAT(plain.Paths("[[\"" + value + "\",1]]"), ElementsAre(HasSubstr("cannot name a folder"))) << value;
  }
}

TEST(KeysTest, FormatsTimesAsFlinkDoes) {
  const Table days({{"d", kDate}}, {.partition_fields = {"d"}});
  EXPECT_THAT(days.Paths("[[18263],[null],[-1]]"), ElementsAre("20200102", "19700102", "19691231"));
  EXPECT_TRUE(days.MayEqual("20200102", "d", "18263") && days.MayEqual("19700102", "d", "null") &&
              days.MayEqual("2020-01-02", "d", "1"));
  EXPECT_FALSE(days.MayEqual("20200102", "d", "18264") || days.MayEqual("20200102", "d", "null"));
  EXPECT_THAT(Table({{"t", Timestamp(6)}}, {.partition_fields = {"t"}}).Paths(R"([["2021-03-04 05:06:07"]])"),
              ElementsAre("2021030405"));

  const Table months({{"t", Timestamp(3)}}, {.partition_fields = {"t"}, .partition_format = "yyyy/'m'MM"});
  EXPECT_THAT(months.Paths(R"([["2021-03-04"],["2021-03-31"]])"), ElementsAre("2021/m03"));
  EXPECT_TRUE(months.MayEqual("2021/m03", "t", R"("2021-03-31 23:59:59")"));
  EXPECT_FALSE(months.MayEqual("2021/m03", "t", R"("2021-04-10")"));

  const Table custom(
      {{"s", kText}},
      {.partition_fields = {"s:TIMESTAMP"},
       .generator = "CUSTOM",
       .properties = {{"hoodie.keygen.timebased.timestamp.type", "DATE_STRING"},
                      {"hoodie.keygen.timebased.input.dateformat", "yyyyMMdd,yyyy-MM-dd'T'HH:mm:ss.SSSZ"},
                      {"hoodie.deltastreamer.keygen.timebased.output.dateformat", "yy-MM-dd hh"},
                      {"hoodie.keygen.timebased.timezone", "GMT+8:00"}}});
  EXPECT_THAT(custom.Paths(R"([["2020-04-01T13:01:33.428-05:00"],["20200401"]])"),
              ElementsAre("20-04-02 02", "20-04-01 12"));
  EXPECT_THAT(custom.Paths(R"([["20200231"]])"), ElementsAre(HasSubstr("'20200231' does not fit")));
}

TEST(BucketIndexTest, HashesAsEachReleaseDoes) {
  const auto bucket = [](int version, const std::string& key, const Texts& fields) {
    const auto keys = Values(kText, "[\"" + key + "\"]");
    return Must(BucketIndex::Make(fields, {}, 99'999'989, version)).Buckets(static_cast<arrow::StringArray&>(*keys))[0];
  };
  const auto buckets = [&](const std::string& key, const Texts& fields) {
    return std::vector{bucket(5, key, fields), bucket(6, key, fields), bucket(9, key, fields)};
  };
  // List.hashCode, for ASCII. Null counts as "".
  const auto list = [](const Texts& values) {
    uint32_t hash = 1;
    for (const std::string& value : values) {
      hash = 31 * hash +
             std::accumulate(value.begin(), value.end(), 0U, [](uint32_t sum, char c) { return 31 * sum + c; });
    }
    return static_cast<int32_t>(hash & INT32_MAX) % 99'999'989;
  };
  EXPECT_THAT(buckets("1", {"id"}), testing::Each(80));
  EXPECT_THAT(buckets("a:1,b:a", {"a", "b"}), testing::Each(2577));
  EXPECT_THAT(buckets("é😀", {"id"}), testing::Each(31 + (0xe9 * 31 + 0xd83d) * 31 + 0xde00));
  EXPECT_THAT(buckets("id:1", {"id"}), ElementsAre(80, 80, list({"id:1"})));
  EXPECT_THAT(buckets("12:30", {"id"}), ElementsAre(list({""}), list({}), list({"12:30"})));
  EXPECT_THAT(buckets("a:1,b:x", {"b", "a"}), ElementsAre(list({"x", "1"}), list({"1", "x"}), list({"1", "x"})));
  EXPECT_THAT(buckets("a:1,b:__null__", {"a", "b"}),
              ElementsAre(list({"1", "__null__"}), list({"1", ""}), list({"1", ""})));
  EXPECT_THAT(buckets("a:1,b:12:30", {"a", "b"}),
              ElementsAre(list({"1", "12"}), list({"1", "12:30"}), list({"1", "12:30"})));
  EXPECT_THAT(buckets("a:1,b:x,y", {"a", "b"}), ElementsAre(testing::_, list({"1", "x", "y"}), list({"1", "x,y"})));
  EXPECT_THAT(BucketIndex::Make({"a"}, {"b"}, 4, 6), FailsWith("`b`"));
}

}  // namespace
}  // namespace aglet::hudi
