#include "connectors/formats/format.h"
#include "connectors/formats/framing.h"
#include "fuzz/target.h"

namespace aglet::fuzz {
namespace {

using namespace formats;

std::unique_ptr<Format> Open(const std::string& name) {
  const SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
  const std::vector<Column> columns = {
      {"i", {TypeKind::kInt}},
      {"s", text},
      {"d", {TypeKind::kDecimal, 5, 2}},
      {"t", {TypeKind::kTimestamp, 3}},
      {"a", {.kind = TypeKind::kArray, .children = {{"element", {TypeKind::kDouble}}}}},
      {"r", {.kind = TypeKind::kRow, .children = {{"b", {TypeKind::kVarbinary, 9}}}}}};
  return OpenFormat({name, name + ".", {}, columns, {0, 1, 2, 3, 4, 5}}).ValueOrDie();
}

// A record that is refused must leave nothing behind.
bool RunFile(const Format& format, const Framing& framing, std::string_view text) {
  TextPlace place;
  std::vector<Record> records;
  framing.Cut(text, Framing::End::kFinal, SIZE_MAX, place, records);
  const std::unique_ptr<Decoder> all = format.MakeDecoder().ValueOrDie();
  const std::unique_ptr<Decoder> good = format.MakeDecoder().ValueOrDie();
  bool whole = !records.empty();
  for (const Record& record : records) {
    const bool accepted = all->Add(record.text).ok();
    Require(!accepted || good->Add(record.text).ok(), "a record is read alike whatever came before");
    whole &= accepted;
  }
  const ChangeBatch batch = all->Finish().ValueOrDie();
  const ChangeBatch expected = good->Finish().ValueOrDie();
  Require(batch.size() == expected.size() && batch.kinds == expected.kinds, "a refused record adds no row");
  Require(batch.size() == 0 || (batch.rows->ValidateFull().ok() &&
                                batch.rows->Equals(*expected.rows, arrow::EqualOptions().nans_equal(true))),
          "a refused record spoils no other");
  return whole;
}

bool RunCsv(std::string_view text) {
  static const auto format = Open("csv");
  return RunFile(*format, Framing::Csv({}), text);
}

std::vector<std::string> CsvFiles() {
  return {"1,\"a \"\"b\"\"\nc\",-1.50,2021-03-04 05:06:07.1,1e3;2,AQI=\r\n\r\n2,,,,,\n"};
}

// The first byte picks the format.
bool RunJson(std::string_view text) {
  static const std::unique_ptr<Format> formats[] = {Open("json"), Open("debezium-json"), Open("canal-json"),
                                                    Open("maxwell-json")};
  if (text.empty()) return false;
  const std::string_view file = text.substr(1);
  return RunFile(*formats[static_cast<uint8_t>(text[0]) % std::size(formats)], Framing::Json(file), file);
}

std::vector<std::string> JsonFiles() {
  const std::string row =
      R"({"i":1,"s":"\u4e2d\n","d":1.5,"t":"2021-03-04 05:06:07","a":[1e3,null],"r":{"b":"AQI="},"x":[{}]})";
  return {"0" + row + "\n" + R"({"s":{"k":[1.0]}})", "0[\n" + row + ",\n" + row + "\n]",
          R"(1{"op":"u","before":)" + row + R"(,"after":)" + row + "}\n" + R"({"op":"d","before":)" + row + "}",
          R"(2{"type":"UPDATE","data":[)" + row + R"(],"old":[{"i":"2"}]})",
          R"(3{"type":"update","data":)" + row + R"(,"old":{"s":null}})"};
}

constexpr Target kTargets[] = {{"csv", RunCsv, CsvFiles}, {"json", RunJson, JsonFiles}};

}  // namespace

const std::span<const Target> kFormatTargets = kTargets;

}  // namespace aglet::fuzz
