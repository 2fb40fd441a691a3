#include <random>

#include "base/testing.h"
#include "base/value_text.h"
#include "connectors/formats/format.h"
#include "connectors/formats/framing.h"

namespace aglet::formats {
namespace {

const SqlType kInt{TypeKind::kInt};
const SqlType kText{TypeKind::kVarchar, SqlType::kUnlimited};

std::unique_ptr<Decoder> MakeDecoder(const std::string& name, const std::vector<Column>& columns,
                                     Options options = {}) {
  FormatRequest request{name, name + ".", std::move(options), columns, {}, FormatMetadata(name)};
  for (int i = 0; std::cmp_less(i, columns.size() + request.metadata.size()); ++i) request.wanted.push_back(i);
  return Must(Must(OpenFormat(request))->MakeDecoder());
}

std::string FirstColumn(Decoder& decoder, const SqlType& type) {
  const ChangeBatch batch = Must(decoder.Finish());
  std::string text;
  for (int64_t row = 0; row < batch.size(); ++row) AppendValueText(*batch.rows->column(0), row, type, {}, text += ' ');
  return text;
}

std::string Damage(std::string text, std::mt19937& random) {
  constexpr std::string_view kBytes = "{}[]\",:;\\\n\r x1-\xff";
  for (auto changes = random() % 3; changes > 0; --changes) {
    text.replace(random() % (text.size() + 1), random() % 3, random() % 2, kBytes[random() % kBytes.size()]);
  }
  return text;
}

// A message may fail after half of its values were added. The batch must be as if it had never been seen.
TEST(Decoder, ABadMessageLeavesNoTrace) {
  const SqlType list{.kind = TypeKind::kArray, .children = {{"element", kText}}};
  const SqlType pair{.kind = TypeKind::kRow, .children = {{"b", {TypeKind::kBoolean}}, {"l", list}}};
  const SqlType map{.kind = TypeKind::kMap, .children = {{"key", kText}, {"value", pair}}};
  const std::vector<Column> flat = {{"s", kText}, {"l", list}, {"d", {TypeKind::kDecimal, 5, 2}}, {"n", kInt}};
  std::vector<Column> nested = flat;
  nested.push_back({"m", map});
  const std::string row =
      R"({"S":{"a":["\n",1]},"l":["x",null],"m":{"k":{"b":true,"L":["y"]},"e":null},"d":1.5,"n":7})";
  const std::pair<std::string, std::string> samples[] = {
      {"json", "[" + row + "," + row + "]"},
      {"csv", "\"a\"\"b\",x;y,1.5,7\r\nc,,,8"},
      {"debezium-json", R"({"before":)" + row + R"(,"after":)" + row + R"(,"source":{"ts_ms":1},"op":"u"})"},
      {"debezium-json", R"({"after":)" + row + R"(,"before":)" + row + R"(,"op":"u","ts_ms":2})"},
      {"canal-json", R"({"data":[)" + row + R"(],"old":[{"l":[],"n":1}],"pkNames":["n"],"type":"UPDATE"})"},
      {"maxwell-json", R"({"data":)" + row + R"(,"old":{"m":{}},"ts":1,"type":"update"})"}};
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  for (const auto& [name, sample] : samples) {
    const auto all = MakeDecoder(name, name == "csv" ? flat : nested);
    for (int round = 0; round < 5; ++round) {
      const auto good = MakeDecoder(name, name == "csv" ? flat : nested);
      int failures = 0;
      for (int i = 0; i < 2000; ++i) {
        const std::string message = Damage(sample, random);
        const Status status = all->Add(message);
        ASSERT_TRUE(status.ok() || status.IsInvalid()) << message;
        failures += status.ok() ? 0 : 1;
        if (status.ok()) {
          ASSERT_OK(good->Add(message));
        }
      }
      const ChangeBatch found = Must(all->Finish());
      const ChangeBatch expected = Must(good->Finish());
      ASSERT_GT(failures, 100);
      ASSERT_GT(found.size(), 100);
      ASSERT_OK(found.rows->ValidateFull());
      EXPECT_TRUE(found.rows->Equals(*expected.rows)) << name;
      EXPECT_EQ(found.kinds, expected.kinds);
      EXPECT_TRUE(found.kinds.empty() || std::ssize(found.kinds) == found.size());
    }
  }
}

TEST(Decoder, AHeaderInAMessageIsNoRow) {
  const std::vector<Column> columns = {{"id", kText}, {"name", kText}};
  const auto doubting = MakeDecoder("csv", columns);
  EXPECT_THAT(doubting->Add("Name,ID"), FailsWith("this is a header"));
  EXPECT_THAT(doubting->Add("1,a\nid,name"), FailsWith("'true' leaves it out"));
  EXPECT_EQ(doubting->rows(), 0);
  const auto told = MakeDecoder("csv", columns, {{"aglet.csv.header", "true"}, {"csv.field-delimiter", "\\u00a7"}});
  ASSERT_OK(told->Add("id§name\n1£§a\n2§b\n"));
  EXPECT_EQ(FirstColumn(*told, kText), " 1£ 2");
}

TEST(Decoder, RawNumbersHaveTheirWidthAndByteOrder) {
  for (const auto& [order, expected] : {std::pair("big-endian", " 16909060"), {"little-endian", " 67305985"}}) {
    const auto decoder = MakeDecoder("raw", {{"n", kInt}}, {{"raw.endianness", order}});
    EXPECT_THAT(decoder->Add("\1\2\3"), FailsWith("is not the 4 bytes"));
    ASSERT_OK(decoder->Add("\1\2\3\4"));
    EXPECT_EQ(FirstColumn(*decoder, kInt), expected);
  }
}

TEST(Framing, RecordsDoNotDependOnWhereABlockEnds) {
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  for (const Framing& framing : {Framing::Lines(), Framing::Csv({}), Framing::Csv({.escape = '\\', .comments = true}),
                                 Framing::Json("{}"), Framing::Json("[")}) {
    const auto cut = [&](std::string_view text, size_t first_block) {
      TextPlace place;
      std::vector<Record> records;
      framing.Cut(text.substr(0, first_block), Framing::End::kMoreFollows, SIZE_MAX, place, records);
      framing.Cut(text.substr(place.offset), Framing::End::kFinal, SIZE_MAX, place, records);
      std::string shown = fmt::format("{} {} {}", place.offset, place.line, place.in_array);
      for (const Record& record : records) shown += fmt::format("|{}:{}", record.line, record.text);
      return shown;
    };
    for (int i = 0; i < 300; ++i) {
      std::string text(24, ' ');
      for (char& byte : text) byte = "{}[]\"\",\\\n\r#a"[random() % 12];
      for (size_t size = 1; size <= text.size(); ++size) ASSERT_EQ(cut(text, size), cut(text, 0));
    }
  }
}

}  // namespace
}  // namespace aglet::formats
