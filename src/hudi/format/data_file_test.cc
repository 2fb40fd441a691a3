#include <absl/strings/escaping.h>
#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/builder.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/scalar.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <random>

#include "base/scratch.h"
#include "base/team.h"
#include "base/testing.h"
#include "hudi/format/avro_binary.h"
#include "hudi/format/base_file.h"
#include "hudi/format/bloom_filter.h"
#include "hudi/format/byte_buffer.h"
#include "hudi/format/conform.h"
#include "hudi/format/delete_block.h"
#include "hudi/format/log_file.h"

namespace aglet::hudi {
namespace {

using namespace std::string_literals;
using nlohmann::json;
using testing::ElementsAre;
using Texts = std::vector<std::string>;

std::shared_ptr<arrow::Array> Values(const std::shared_ptr<arrow::DataType>& type, const std::string& text) {
  return Must(arrow::json::ArrayFromJSONString(type, text));
}

StringArrayPtr Strings(const json& values) {
  return std::static_pointer_cast<arrow::StringArray>(Values(arrow::utf8(), values.dump()));
}

RecordBatchPtr Batch(const std::shared_ptr<arrow::Schema>& schema, const std::string& rows) {
  return Must(arrow::RecordBatch::FromStructArray(Values(arrow::struct_(schema->fields()), rows)));
}

Result<RecordBatchPtr> Drain(Result<std::unique_ptr<BatchStream>> stream) {
  ARROW_RETURN_NOT_OK(stream);
  arrow::RecordBatchVector batches;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr batch, (*stream)->Next());
    if (!batch) return arrow::ConcatenateRecordBatches(batches);
    ARROW_RETURN_NOT_OK(batch->Validate());
    EXPECT_LE(batch->num_rows(), kBatchRows);
    batches.push_back(batch);
  }
}

Texts ColumnTexts(const RecordBatchPtr& rows, std::string_view name) {
  Texts texts;
  const auto values = rows->GetColumnByName(std::string(name));
  for (int64_t i = 0; i < values->length(); ++i) texts.push_back(Must(values->GetScalar(i))->ToString());
  return texts;
}

class RandomData {
 public:
  explicit RandomData(int seed) : random_(seed) {}

  int Below(int limit) { return static_cast<int>(random_() % limit); }

  SqlType Type(int depth) {
    SqlType type{.kind = static_cast<TypeKind>(1 + Below(depth > 0 ? 16 : 1)), .nullable = Below(3) > 0};
    if (depth == 0 || (depth < 4 && Below(3) == 0)) {
      type.kind = depth == 0 ? TypeKind::kRow : std::array{TypeKind::kArray, TypeKind::kMap, TypeKind::kRow}[Below(3)];
    }
    type.precision = type.kind == TypeKind::kDecimal ? 1 + Below(38) : Below(7);
    if (type.kind == TypeKind::kDecimal) type.scale = Below(type.precision);
    if (type.kind == TypeKind::kMap) type.children.push_back({"key", {.kind = TypeKind::kVarchar, .nullable = false}});
    const int children = type.kind == TypeKind::kRow ? 1 + Below(5) : type.kind >= TypeKind::kArray;
    for (int i = 0; i < children; ++i) type.children.push_back({fmt::format("c{}", i), Type(depth + 1)});
    return type;
  }

  json Value(const SqlType& type) {
    if (type.nullable && Below(5) == 0) return nullptr;
    const int64_t number = static_cast<int64_t>(random_()) >> Below(64);
    json items = json::array();
    switch (type.kind) {
      case TypeKind::kBoolean: return number < 0;
      case TypeKind::kTinyInt: return static_cast<int8_t>(number);
      case TypeKind::kSmallInt: return static_cast<int16_t>(number);
      case TypeKind::kInt:
      case TypeKind::kDate: return static_cast<int32_t>(number);
      case TypeKind::kTime: return Below(86'400'000);
      case TypeKind::kFloat:
      case TypeKind::kDouble: return static_cast<double>(number) / 7;
      case TypeKind::kDecimal: {
        std::string digits = number < 0 ? "-" : "";
        for (int i = Below(type.precision - type.scale); i >= 0; --i) digits += static_cast<char>('0' + Below(10));
        return digits + (type.scale > 0 ? "." + std::string(type.scale, '9') : "");
      }
      case TypeKind::kChar:
      case TypeKind::kVarchar:
      case TypeKind::kBinary:
      case TypeKind::kVarbinary: return std::string("abcdefghijklmnopqrstuvwxyz0123456789ABCDEF").substr(Below(43));
      case TypeKind::kArray:
        for (int i = Below(4); i > 0; --i) items.push_back(Value(type.children[0].type));
        return items;
      case TypeKind::kMap:
        for (int i = Below(3); i > 0; --i)
          items.push_back(json::array({std::to_string(i), Value(type.children[1].type)}));
        return items;
      case TypeKind::kRow:
        for (const auto& child : type.children) items.push_back(Value(child.type));
        return items;
      default: return number;
    }
  }

 private:
  std::mt19937_64 random_;
};

class DataFileTest : public testing::Test {
 protected:
  DataFileSpec Spec(const std::string& path, const std::string& instant = "100", int version = 6) const {
    return {path, "p", "f1", instant, 7, schema_, version};
  }

  // Of the default schema, with `n` the same as the key.
  StoredRows Numbered(int first, int count) const {
    arrow::Int32Builder numbers;
    for (int i = first; i < first + count; ++i) EXPECT_TRUE(numbers.Append(i).ok());
    const auto values = Must(numbers.Finish());
    return {arrow::RecordBatch::Make(schema_->arrow(), count, {values}),
            std::static_pointer_cast<arrow::StringArray>(Must(Conform(values, arrow::utf8())))};
  }

  // Both kinds of file, read back whole.
  std::vector<RecordBatchPtr> RoundTrip(const std::vector<StoredRows>& parts,
                                        const std::shared_ptr<arrow::Schema>& wanted, Codec codec = Codec::kSnappy) {
    const std::string name = fmt::format("p/{}", files_++);
    const auto base = Must(BaseFileWriter::Create(*storage_, Spec(name + ".parquet"), codec));
    const auto log = Must(LogFileWriter::Create(*storage_, Spec(name + ".log")));
    for (const StoredRows& rows : parts) EXPECT_EQ((base->Write(rows) & log->Write(rows)).ToString(), "OK");
    const auto reader = Must(BaseFileReader::Open(*storage_, name + ".parquet", Must(base->Close()).bytes));
    arrow::RecordBatchVector logged;
    Must(log->Close());
    for (const LogBlock& block : Must(Scan({name + ".log"}))) {
      logged.push_back(Must(Drain(block.ReadRows(wanted))));
    }
    return {Must(Drain(reader->ReadAll(wanted))), Must(arrow::ConcatenateRecordBatches(logged))};
  }

  // A hundred rows of random columns, which become the table's.
  RecordBatchPtr RandomRows(RandomData& random) {
    SqlType row = random.Type(0);
    row.nullable = false;
    schema_ = Must(TableSchema::FromColumns(row.children, false));
    json values = json::array();
    for (int i = 0; i < 100; ++i) values.push_back(random.Value(row));
    return Batch(ToArrowSchema(row.children), values.dump());
  }

  // Returns its path, in a folder of its own.
  std::string Put(const std::string& name, const std::string& content) {
    std::string path = fmt::format("{}/{}", files_++, name);
    EXPECT_TRUE(storage_->CreateIfAbsent(path, content, Durability::kUnsynced).ok());
    return path;
  }

  // Instants from "900" up are not committed.
  Result<std::vector<LogBlock>> Scan(const std::vector<std::string>& files) {
    return ScanLogFiles(*storage_, files, [](std::string_view instant) { return instant < "900"; });
  }

  // A block of the one row `n`.
  std::string Block(const std::string& instant, int n, LogHeader header = {}) {
    header[LogHeaderKey::kInstantTime] = instant;
    header[LogHeaderKey::kSchema] = schema_->avro();
    std::string datum = "\2";
    AppendAvroLong(datum, n);
    return MakeAvroBlock(header, {&datum, 1});
  }

  // The values of `n` in the blocks that count, or the error.
  std::string Replay(const Texts& contents) {
    std::vector<std::string> files;
    for (const std::string& content : contents) {
      files.push_back(Put(fmt::format(".f_1.log.1_0-1-{}", files.size()), content));
    }
    const auto blocks = Scan(files);
    if (!blocks.ok()) return blocks.status().message();
    std::string seen;
    for (const LogBlock& block : *blocks) {
      const auto rows = Drain(block.ReadRows(schema_->arrow()));
      if (!rows.ok()) return rows.status().message();
      seen += ColumnTexts(*rows, "n")[0];
    }
    return seen;
  }

  std::unique_ptr<ScratchFolder> folder_ = Must(ScratchFolder::Make());
  std::shared_ptr<Storage> storage_ = Must(OpenStorage(folder_->path()));
  TableSchemaPtr schema_ = Must(TableSchema::FromColumns({{{"n", {.kind = TypeKind::kInt}}}}, true));
  int files_ = 0;
};

TEST(AvroBinaryTest, LongsOfEveryLengthMatchThePlainLoop) {
  for (int shift = 0; shift < 64; ++shift) {
    for (const int64_t value : {INT64_MIN >> shift, INT64_MAX >> shift, int64_t{0x5a3c96e1d2b4870f} >> shift}) {
      std::string bytes;
      AppendAvroLong(bytes, value);
      AvroInput exact(bytes);  // too short for the fast path, but for the longest
      const std::string padded = bytes + std::string(10, '\xff');
      AvroInput roomy(padded);
      EXPECT_THAT((std::vector{exact.ReadLong(), roomy.ReadLong()}), ElementsAre(value, value));
      EXPECT_THAT((std::vector{exact.remaining(), roomy.remaining()}), ElementsAre(0, 10));
    }
  }
}

TEST_F(DataFileTest, RandomNestedRowsSurviveBothKindsOfFile) {
  for (int seed = 0; seed < 60; ++seed) {
    RandomData random(seed);
    const RecordBatchPtr declared = RandomRows(random);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, schema_->avro()));
    const StoredRows rows{Must(Conform(declared, schema_->arrow())), Strings(Texts(100, "k"))};
    const int cut = random.Below(100);
    const std::vector parts = {rows.Slice(0, cut), rows.Slice(cut, 100)};
    for (const auto& read : RoundTrip(parts, declared->schema(), static_cast<Codec>(seed % 4))) {
      EXPECT_TRUE(read->Equals(*declared));
    }
    const RecordBatchPtr last = Must(declared->SelectColumns({declared->num_columns() - 1}));
    for (const auto& read : RoundTrip(parts, last->schema())) EXPECT_TRUE(read->Equals(*last));

    // Logs have no checksum, so damage to a value may go unseen, but it must not change the number of rows.
    const std::string whole = Must(storage_->Read(fmt::format("p/{}.log", files_ - 1)));
    for (int i = 0; i < 10; ++i) {
      std::string damaged = whole;
      damaged[random.Below(whole.size())] = static_cast<char>(random.Below(256));
      const auto blocks = ScanLogFiles(*storage_, {{{Put("damaged", damaged)}}}, [](std::string_view) { return true; });
      const auto read = blocks.ok() ? Drain(blocks->at(0).ReadRows(schema_->stored_arrow())) : blocks.status();
      EXPECT_TRUE(read.ok() ? (*read)->num_rows() == 100 : testing::Value(read, FailsWith("/damaged")))
          << read.status();
    }
  }
}

TEST_F(DataFileTest, ThreadsThatShareALargeBlockGiveItsRowsInOrder) {
  constexpr int kRows = 700'000;
  Texts datums(kRows, "\2");
  for (int n = 0; n < kRows; ++n) AppendAvroLong(datums[n], n);
  const LogHeader header{{LogHeaderKey::kInstantTime, "1"}, {LogHeaderKey::kSchema, schema_->avro()}};
  // As Java writes it, without a checksum.
  const std::string path = Put(".f_1.log.1_0-1-0", MakeAvroBlock(header, datums));
  const auto file = Must(storage_->Open(path));
  LogFrame frame = Must(ReadLogFrame(*file, Must(file->GetSize()), 0));
  frame.content_checksum.clear();
  Team team(3, 1);
  const Team::Worker worker(team);
  const auto stream = Must(LogBlock(*storage_, path, frame).ReadRows(schema_->arrow()));
  std::vector<BatchStream::Lazy> batches;
  while (BatchStream::Lazy next = Must(stream->NextLazily())) batches.push_back(std::move(next));
  int n = 0;
  for (const BatchStream::Lazy& decode : batches) {
    const RecordBatchPtr rows = Must(decode());
    for (int64_t row = 0; row < rows->num_rows(); ++row) ASSERT_EQ(rows->column_data(0)->GetValues<int>(1)[row], n++);
  }
  EXPECT_EQ(n, kRows);
}

TEST_F(DataFileTest, ThreadsThatShareTheColumnsGiveTheSameRows) {
  constexpr int kCopies = 200;
  Team team(4, 1);
  const Team::Worker worker(team);
  for (int seed = 0; seed < 8; ++seed) {
    RandomData random(seed);
    const RecordBatchPtr hundred = RandomRows(random);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, schema_->avro()));
    const auto declared = Must(arrow::ConcatenateRecordBatches(arrow::RecordBatchVector(kCopies, hundred)));
    const StoredRows rows{Must(Conform(declared, schema_->arrow())), Strings(Texts(declared->num_rows(), "k"))};
    const auto wanted = Must(declared->schema()->AddField(0, arrow::field("_hoodie_commit_seqno", arrow::utf8())));
    EXPECT_TRUE(Must(RoundTrip({rows}, wanted)[0]->RemoveColumn(0))->Equals(*declared));
  }
}

TEST_F(DataFileTest, FollowsAForeignAvroSchema) {
  schema_ = Must(TableSchema::FromAvro(R"({"type":"record","name":"r","fields":[
      {"name":"a","type":["long","null"]},
      {"name":"b","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
      {"name":"c","type":["null",{"type":"long","logicalType":"time-micros"}]},
      {"name":"d","type":{"type":"enum","name":"e","symbols":["X","Y"]}},
      {"name":"e","type":{"type":"fixed","name":"two","size":2}},{"name":"f","type":["null","two"]}]})"));
  const auto rows = [&](const std::string& text) {
    return StoredRows{Batch(schema_->arrow(), text), Strings({"1", "2"})};
  };
  const StoredRows good = rows(R"([[1,"1.28",1500,"Y","ab",null],[null,"-1.29",null,"X","cd","ef"]])");
  for (const auto& read : RoundTrip({good}, schema_->arrow())) EXPECT_TRUE(read->Equals(*good.data));
  EXPECT_THAT(Must(storage_->Read("p/0.log")), testing::HasSubstr("\0\2\4\0\x80\2\xc0\x8d\xb7\1\2ab\0"s));

  const auto check = [&](const std::string& row) {
    return CheckStoredRows(rows("[" + row + "," + row + "]"), *schema_);
  };
  EXPECT_THAT(check(R"([1,null,1,"X","ab",null])"), FailsWith("column `b`: a value is NULL"));
  EXPECT_THAT(check(R"([1,"1.00",1,"Z","ab",null])"), FailsWith("column `d`: 'Z'"));
  EXPECT_THAT(check(R"([1,"1.00",1,"X","ab","xyz"])"), FailsWith("column `f`"));
}

TEST_F(DataFileTest, MetaColumnsAreStampedOrKept) {
  StoredRows rewritten = Numbered(1, 3);
  rewritten.commit_times = Strings({"050", nullptr, "050"});
  rewritten.sequence_numbers = Strings({"050_0_4", nullptr, "050_0_9"});
  rewritten.kinds = {RowKind::kUpdateBefore, RowKind::kUpdateAfter, RowKind::kDelete};
  const auto files = RoundTrip({rewritten, Numbered(4, 60'000)}, schema_->stored_arrow());
  for (const RecordBatchPtr& all : files) {
    const RecordBatchPtr read = Must(arrow::ConcatenateRecordBatches({all->Slice(0, 4), all->Slice(60'002)}));
    EXPECT_THAT(ColumnTexts(read, kCommitTimeColumn), ElementsAre("050", "100", "050", "100", "100"));
    EXPECT_THAT(ColumnTexts(read, kSequenceNumberColumn),
                ElementsAre("050_0_4", "100_7_0", "050_0_9", "100_7_1", "100_7_60000"));
    EXPECT_THAT(ColumnTexts(read, kRecordKeyColumn), ElementsAre("1", "2", "3", "4", "60003"));
    EXPECT_THAT(ColumnTexts(read, kPartitionPathColumn), testing::Each("p"));
    EXPECT_THAT(ColumnTexts(read, kFileNameColumn), testing::Each(all == files[0] ? "0.parquet" : "f1"));
    EXPECT_THAT(ColumnTexts(read, kOperationColumn), ElementsAre("-U", "U", "D", "I", "I"));
  }
}

TEST_F(DataFileTest, ReadsIntoTheWantedSchema) {
  const auto wanted = arrow::schema({{"added", arrow::list(arrow::int32())}, {"n", arrow::float64()}});
  for (const auto& read : RoundTrip({Numbered(300, 1)}, wanted))
    EXPECT_TRUE(read->Equals(*Batch(wanted, "[[null,300]]")));
  for (const auto& read : RoundTrip({Numbered(0, 5)}, arrow::schema({}))) EXPECT_EQ(read->num_rows(), 5);
  const auto reader = Must(BaseFileReader::Open(*storage_, "p/0.parquet"));
  EXPECT_THAT(Drain(reader->ReadAll(arrow::schema({{"n", arrow::int8()}}))), FailsWith("0.parquet: column `n`"));
}

TEST_F(DataFileTest, WideRowsComeInSmallBatches) {
  schema_ = Must(TableSchema::FromColumns({{{"s", {.kind = TypeKind::kVarchar}}}}, false));
  const auto texts = Must(arrow::MakeArrayFromScalar(arrow::StringScalar(std::string(4000, 'x')), 5000));
  RoundTrip({{arrow::RecordBatch::Make(schema_->arrow(), 5000, {texts}), Strings(Texts(5000, "k"))}},
            arrow::schema({}));
  const auto stream = Must(Must(BaseFileReader::Open(*storage_, "p/0.parquet"))->ReadAll(schema_->arrow()));
  int64_t rows = 0;
  while (const RecordBatchPtr batch = Must(stream->Next())) {
    EXPECT_LE(batch->num_rows() * 4000, kBatchBytes);
    rows += batch->num_rows();
  }
  EXPECT_EQ(rows, 5000);
}

TEST_F(DataFileTest, ABareTimestampKeepsItsUnit) {
  schema_ = Must(TableSchema::FromAvro(R"({"type":"record","name":"r","fields":[
      {"name":"t","type":{"type":"long","logicalType":"local-timestamp-millis"}}]})"));
  const auto micros = arrow::schema({{"t", arrow::timestamp(arrow::TimeUnit::MICRO)}});
  const RecordBatchPtr expected = Batch(micros, "[[5000]]");
  for (const auto& read : RoundTrip({{Batch(schema_->arrow(), "[[5]]"), Strings({"k"})}}, micros)) {
    EXPECT_TRUE(read->Equals(*expected));
  }
  const ColumnFilter filter{"t", ColumnFilter::Test::kIn, {Must(expected->column(0)->GetScalar(0))}};
  EXPECT_TRUE(Must(BaseFileReader::Open(*storage_, "p/0.parquet"))->MayMatch(0, {&filter, 1}));
}

TEST_F(DataFileTest, StatisticsAndFooterPrune) {
  const auto writer = Must(BaseFileWriter::Create(*storage_, Spec("f")));
  ASSERT_OK(writer->Write(Numbered(1000, 1000)));
  ASSERT_OK(writer->EndRowGroup());
  ASSERT_OK(writer->Write(Numbered(3000, 1000)));
  const int64_t size = Must(writer->Close()).bytes;
  EXPECT_THAT(BaseFileReader::Open(*storage_, "f", size + 1), FailsWith("/f is damaged"));
  const auto reader = Must(BaseFileReader::Open(*storage_, "f"));
  const auto groups = [&](const std::string& column, ColumnFilter::Test test, const auto&... values) {
    const ColumnFilter filter{column, test, {arrow::MakeScalar(values)...}};
    return fmt::format("{:d}{:d}", reader->MayMatch(0, {&filter, 1}), reader->MayMatch(1, {&filter, 1}));
  };
  using enum ColumnFilter::Test;
  EXPECT_EQ(groups("n", kIn, 5, 2500, 3999), "01");
  EXPECT_EQ(groups("n", kLess, int64_t{3000}), "10");
  EXPECT_EQ(groups("n", kLessOrEqual, 3000.0), "11");
  EXPECT_EQ(groups("n", kGreater, 1999), "01");
  EXPECT_EQ(groups("n", kGreaterOrEqual, 1999), "11");
  EXPECT_EQ(groups("n", kIn, "5"s), "11");  // text has another order
  EXPECT_EQ(groups("n", kIsNull), "00");
  EXPECT_EQ(groups("added", kIsNull), "11");
  EXPECT_EQ(groups("added", kIn, 1), "00");
  EXPECT_EQ(groups("_hoodie_commit_time", kGreater, "100"s), "00");
  EXPECT_EQ(groups("_hoodie_record_key", kIn, "1500"s), "10");

  EXPECT_FALSE(reader->MayContainKey("0999") || reader->MayContainKey("4000"));
  std::array<int, 3> admitted{};
  for (int key = 1000; key < 4000; ++key) admitted[key / 1000 - 1] += reader->MayContainKey(std::to_string(key));
  EXPECT_THAT(admitted, ElementsAre(1000, testing::Lt(20), 1000));
}

TEST(BloomFilterTest, HashesAsJavaAndSaturates) {
  // What Spark writes for the keys "10" and "12". Hashing their bytes in MurmurHash2's own order missed both.
  std::string bits(540, '\0');
  for (const int bit : {12,   106,  259,  426,  488,  793,  797,  806,  836,  871,  913,  958,  969,  1163, 1203,
                        1292, 1327, 1341, 1359, 1368, 1438, 1560, 1756, 1800, 1828, 1865, 2130, 2208, 2283, 2284,
                        2400, 2600, 2656, 2700, 2709, 2717, 2934, 2980, 3081, 3087, 3102, 3121, 3123, 3244, 3257,
                        3273, 3365, 3414, 3484, 3589, 3653, 3848, 3858, 4031, 4058, 4075, 4191, 4220, 4221, 4313})
    bits[bit / 8] |= 1 << bit % 8;
  const std::string header = "\xff\xff\xff\xff\0\0\0\x1e\1\0\0\x10\xda"s;
  const auto spark =
      BloomFilter::Parse("DYNAMIC_V0", absl::Base64Escape(header + "\0\0\0\x64\0\0\0\2\0\0\0\1"s + header + bits));
  EXPECT_TRUE(spark->MayContain("10") && spark->MayContain("12"));
  EXPECT_FALSE(spark->MayContain("11"));

  BloomFilterBuilder builder;
  EXPECT_FALSE(builder.Admit(kMaxBloomFilterKeys + 1));
  EXPECT_TRUE(BloomFilter::Parse("SIMPLE", builder.Finish())->MayContain("anything"));
  EXPECT_LT(builder.Finish().size(), 30);
  EXPECT_FALSE(BloomFilter::Parse("DYNAMIC_V0", builder.Finish()));
}

TEST_F(DataFileTest, ReadsFlinksBulkInsertLayout) {
  using parquet::schema::GroupNode;
  using parquet::schema::PrimitiveNode;
  constexpr auto kOptional = parquet::Repetition::OPTIONAL;
  const auto pair =
      GroupNode::Make("key_value", parquet::Repetition::REPEATED,
                      {PrimitiveNode::Make("key", kOptional, parquet::LogicalType::String(), parquet::Type::BYTE_ARRAY),
                       PrimitiveNode::Make("value", kOptional, parquet::Type::INT96)});
  const auto root = GroupNode::Make("r", parquet::Repetition::REQUIRED,
                                    {GroupNode::Make("m", kOptional, {pair}, parquet::LogicalType::Map())});
  const auto output = Must(storage_->Create("f"));
  const auto file = parquet::ParquetFileWriter::Open(output, std::static_pointer_cast<GroupNode>(root));
  parquet::RowGroupWriter* group = file->AppendRowGroup();
  const int16_t definition = 3;
  const int16_t repetition = 0;
  const parquet::ByteArray key("k");
  const parquet::Int96 last_day{{2000, 0, 5373484}};
  static_cast<parquet::ByteArrayWriter*>(group->NextColumn())->WriteBatch(1, &definition, &repetition, &key);
  static_cast<parquet::Int96Writer*>(group->NextColumn())->WriteBatch(1, &definition, &repetition, &last_day);
  file->Close();
  ASSERT_OK(output->Close());

  const auto reader = Must(BaseFileReader::Open(*storage_, "f"));
  const TableSchemaPtr schema = Must(TableSchema::FromAvro(Must(reader->AvroSchema())));
  EXPECT_EQ(schema->columns()[0].type.ToString(), "MAP<STRING, TIMESTAMP(6)>");
  EXPECT_TRUE(Must(Drain(reader->ReadAll(schema->arrow())))
                  ->Equals(*Batch(schema->arrow(), R"([[[["k","9999-12-31 00:00:00.000002"]]]])")));
}

TEST_F(DataFileTest, ADamagedBaseFileNeverGivesOtherRows) {
  const RecordBatchPtr rows = RoundTrip({Numbered(0, 20)}, schema_->stored_arrow())[0];
  const std::string whole = Must(storage_->Read("p/0.parquet"));
  const auto read = [&](const std::string& bytes) -> Result<RecordBatchPtr> {
    ARROW_ASSIGN_OR_RAISE(const auto reader,
                          BaseFileReader::Open(arrow::io::BufferReader::FromString(bytes), "broken"));
    return Drain(reader->ReadAll(rows->schema()));
  };
  const size_t footer = whole.size() - 8 - SwapBytes(LoadBigEndian<uint32_t>(whole.substr(whole.size() - 8)));
  for (size_t i = 0; i < whole.size(); ++i) {
    ASSERT_THAT(read(whole.substr(0, i)), FailsWith("broken is damaged")) << i;
    std::string flipped = whole;
    flipped[i] ^= 0x04;
    const Result<RecordBatchPtr> result = read(flipped);
    if (!result.ok()) {
      EXPECT_THAT(result, FailsWith("broken"));
    } else {  // The footer has no checksum, so a column can lose its name.
      EXPECT_TRUE(i < footer ? (*result)->Equals(*rows) : (*result)->num_rows() == 20) << i;
    }
  }
}

TEST_F(DataFileTest, DeletesKeepTheirPlaceAndTheirKeys) {
  const Texts keys = {"k", std::string(70, 'x'), std::string(9000, 'y'), "é한😀z"};
  for (const int version : {6, 9}) {
    const std::string path = std::to_string(version);
    const auto log = Must(LogFileWriter::Create(*storage_, Spec(path, "100", version)));
    ASSERT_OK(log->Write(Numbered(0, 2)));
    ASSERT_OK(log->Delete(*Strings(keys)));
    ASSERT_OK(log->Write(Numbered(2, 1)));
    const WrittenFile written = Must(log->Close());
    EXPECT_THAT(written, testing::FieldsAre(Must(storage_->Stat(path)).size, 3, 4));
    const auto blocks = Must(Scan({path}));
    ASSERT_EQ(blocks.size(), 3);
    ASSERT_TRUE(blocks[1].is_delete());
    const DeletedKeys deletes = Must(blocks[1].ReadDeletes(arrow::int64()));
    EXPECT_TRUE(deletes.keys->Equals(*Strings(keys)));
    EXPECT_EQ(deletes.ordering->null_count(), 4);
  }
}

std::string DeleteContent(int32_t version, const std::string& body) {
  std::string content;
  AppendBigEndian(content, version);
  AppendBigEndian<int32_t>(content, body.size());
  return content + body;
}

TEST(DeleteBlockTest, SpeaksKryo) {
  const std::string array = "\1\0[Lorg.apache.hudi.common.model.DeleteRecord\xbb\1"s;
  const std::string first =
      "\1\1org.apache.hudi.common.model.DeleteRecor\xe4\1\1\2org.apache.hudi.common.model.HoodieKe\xf9\1";
  const std::string next = "\1\1\1\1\2\1";
  DeleteBlockBuilder builder(6, "");
  builder.Add("k");
  builder.Add("😀");
  EXPECT_EQ(builder.Finish(), DeleteContent(2, array + "\3" + first + "\1\x81\1\x82k\2\0"s + next +
                                                   "\1\x81\1\x83\xed\xa0\xbd\xed\xb8\x80\2\0"s));

  // Short strings as ASCII, the partition by reference, then a long, a Utf8 and the key itself as ordering values.
  const std::string java = DeleteContent(2, array + "\4" + first + "\1p\xb0\1k\xb1\x09" + std::string(9, '\xff') +
                                                next + "\5\1k\xb2\x1e\1\2v" + next + "\5\1k\xb3\3\x0d");
  const DeletedKeys deletes = Must(ParseDeleteBlock(java, arrow::utf8()));
  EXPECT_TRUE(deletes.keys->Equals(*Strings({"k1", "k2", "k3"})));
  EXPECT_TRUE(deletes.ordering->Equals(*Strings({nullptr, "v", "k3"}))) << deletes.ordering->ToString();
  EXPECT_TRUE(Must(ParseDeleteBlock(java, arrow::int64()))
                  .ordering->Equals(Values(arrow::int64(), "[-9223372036854775808,null,null]")));
  for (size_t size = 0; size < java.size() - 8; ++size) {
    EXPECT_FALSE(ParseDeleteBlock(DeleteContent(2, java.substr(8, size)), arrow::utf8()).ok()) << size;
  }
}

TEST(DeleteBlockTest, KeepsOrderingValuesOfSafeTypes) {
  const auto round_trip = [](int version, const arrow::Array& ordering) {
    DeleteBlockBuilder builder(version, "p");
    for (int64_t row = 0; row < ordering.length(); ++row) builder.Add("k", &ordering, row);
    return Must(ParseDeleteBlock(builder.Finish(), ordering.type())).ordering;
  };
  for (const int version : {6, 9}) {
    for (const auto& ordering :
         {Values(arrow::int32(), "[-2147483648,null,7]"),
          Values(arrow::int64(), "[0,9223372036854775807,-4611686018427387904]"), Values(arrow::float32(), "[0.1]"),
          Values(arrow::float64(), "[-0.1]"), Values(arrow::utf8(), R"(["","é",null])"),
          Values(arrow::timestamp(arrow::TimeUnit::MICRO), "[5]")}) {
      EXPECT_TRUE(round_trip(version, *ordering)->Equals(ordering)) << ordering->ToString();
    }
    EXPECT_TRUE(round_trip(version, *Values(arrow::timestamp(arrow::TimeUnit::MILLI), "[5]"))->IsNull(0));
  }
}

TEST(DeleteBlockTest, ReadsAvroOrderingValues) {
  const auto ordering = [](const std::string& value, const std::shared_ptr<arrow::DataType>& type) {
    const auto deletes = Must(ParseDeleteBlock(DeleteContent(3, "\2\2\2k\0"s + value + '\0'), type));
    return Must(deletes.ordering->GetScalar(0))->ToString();
  };
  EXPECT_EQ(ordering("\4\0"s, arrow::int32()), "null");
  EXPECT_EQ(ordering("\6\0"s, arrow::int64()), "0");
  EXPECT_EQ(ordering("\x10\2", arrow::date32()), "1970-01-02");
  EXPECT_EQ(ordering("\x12\x0e\x05\x54\x3d\xf7\x29\xc0\0"s, arrow::decimal128(5, 2)), "1.50");
  EXPECT_EQ(ordering("\x16\xa0\x1f", arrow::timestamp(arrow::TimeUnit::MILLI)), "1970-01-01 00:00:00.002");
  EXPECT_EQ(ordering("\x18\2\4\4\0\x0e\2z\0"s, arrow::struct_({{"a", arrow::int32()}, {"b", arrow::utf8()}})),
            "{a:int32 = 0, b:string = z}");
}

TEST_F(DataFileTest, ScanKeepsOnlyTheBlocksThatCount) {
  EXPECT_EQ(Replay({Block("100", 1) + Block("900", 2), "", Block("200", 3)}), "13");

  const auto log = Must(LogFileWriter::Create(*storage_, {.path = "command", .instant = "950"}));
  ASSERT_OK(log->RollBack("200"));
  Must(log->Close());
  const std::string command = Must(storage_->Read("command"));
  EXPECT_EQ(Replay({Block("100", 1) + Block("200", 2) + Block("200", 3).substr(0, 70), command + Block("200", 4)}),
            "14");

  const auto attempt = [&](int n, const char* id) { return Block("100", n, {{LogHeaderKey::kBlockIdentifier, id}}); };
  EXPECT_EQ(Replay({attempt(1, "0,0"), attempt(2, "1,0") + attempt(3, "1,1")}), "23");

  const auto merged = [&](const char* instant, int n, const char* times) {
    return Block(instant, n, {{LogHeaderKey::kCompactedBlockTimes, times}});
  };
  const std::string before = Block("100", 1) + Block("200", 2) + Block("400", 3);
  EXPECT_EQ(Replay({before + merged("300", 4, "100,200")}), "43");
  EXPECT_EQ(Replay({before + merged("300", 4, "100,200") + Block("600", 5) + merged("500", 6, "300,400")}), "65");
  EXPECT_EQ(Replay({before + merged("900", 4, "100,200")}), "123");

  const LogEnvelope hfile = MakeLogEnvelope(LogBlockType::kHFile, {{LogHeaderKey::kInstantTime, "100"}}, "", "");
  EXPECT_THAT(Replay({hfile.front + hfile.back}), testing::HasSubstr("HFile"));
}

TEST_F(DataFileTest, NoChangedByteOfALogChangesItsRows) {
  const std::string log = Block("100", 1) + Block("200", 2);
  for (size_t at = 0; at < log.size(); ++at) {
    std::string flipped = log;
    flipped[at] ^= 0x08;  // which also turns "100" into an uncommitted "900"
    EXPECT_THAT(Replay({flipped}), testing::AnyOf("12", testing::HasSubstr("is damaged"))) << at;
  }
}

TEST_F(DataFileTest, OnlyADeadWritersTornBlocksAreForgiven) {
  const std::string good = Block("100", 1);
  const std::string next = Block("200", 2);
  const size_t instant_end = next.find("200") + 3;
  const auto damaged = testing::HasSubstr(".f_1.log.1_0-1-0 is damaged");
  for (size_t size = 1; size < next.size(); ++size) {
    SCOPED_TRACE(size);
    const std::string committed = good + next.substr(0, size);
    const std::string pending = good + Block("900", 2).substr(0, size);
    EXPECT_THAT(Replay({committed}), damaged);
    EXPECT_THAT(Replay({committed, Block("300", 3)}), damaged);
    EXPECT_EQ(Replay({pending + Block("300", 3)}), "13");
    EXPECT_EQ(Replay({committed + next}), "12");  // the task ran again
    if (size < instant_end) continue;
    EXPECT_THAT((Texts{Replay({pending}), Replay({committed, next})}), ElementsAre("1", "12"));
  }
  // A whole block with a wrong frame was no dead writer's, even before another of its instant.
  const size_t content_size = next.find(schema_->avro()) + schema_->avro().size();
  for (const size_t at :
       {size_t{0}, size_t{11}, size_t{13}, size_t{17}, size_t{21}, size_t{25}, content_size + 6, next.size() - 1}) {
    std::string flipped = next;
    flipped[at] ^= 0x10;
    EXPECT_THAT(Replay({flipped.insert(0, good).append(next)}), damaged) << at;
  }
}

}  // namespace
}  // namespace aglet::hudi
