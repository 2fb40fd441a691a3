#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>

#include "fuzz/target.h"
#include "hudi/format/avro_rows.h"
#include "hudi/format/commit_metadata.h"
#include "hudi/format/conform.h"
#include "hudi/format/delete_block.h"
#include "hudi/format/log_block.h"
#include "hudi/format/properties.h"

namespace aglet::fuzz {
namespace {

using namespace hudi;
using namespace std::string_literals;

std::shared_ptr<arrow::Array> Values(const std::shared_ptr<arrow::DataType>& type, const std::string& json) {
  return arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
}

bool RunProperties(std::string_view text) {
  const Result<Properties> properties = ParseProperties(text);
  if (!properties.ok()) return false;
  Require(ParseProperties(FormatProperties(*properties)) == properties, "properties are written as they were read");
  return true;
}

std::vector<std::string> PropertyFiles() {
  return {"#Updated\nhoodie.table.name=t\r\n! note\n a\\ b : c\\\n  d\nname=\\u4e2d\\ud83d\\ude00\\t\xe9\nempty\n"};
}

// An Avro container carries its own schema, so this reaches all of the generic decoder.
bool RunCommit(std::string_view bytes) { return DecodeCommitMetadata(bytes).ok(); }

std::vector<std::string> Commits() {
  const CommitMetadata metadata{.operation = "UPSERT",
                                .stats = {{"p", "id", "p/file", "20240101000000000", 10, 2, 1, 1, 0, "base", {"log"}}},
                                .extra = {{"schema", "{}"}},
                                .replaced_file_ids = {{"p", {"old"}}}};
  std::vector<std::string> commits;
  for (const int version : {6, 8}) {
    TableConfig config;
    config.version = version;
    commits.push_back(EncodeCommitMetadata(config, Action::kReplaceCommit, metadata).ValueOrDie());
  }
  return commits;
}

Status DecodeRows(std::string_view schema_text, std::span<const std::string_view> datums) {
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr schema, TableSchema::FromAvro(schema_text));
  ARROW_ASSIGN_OR_RAISE(const AvroType record, ParseAvroSchema(schema_text));
  // Leaving out a column takes the paths that skip a value.
  const int columns = schema->arrow()->num_fields();
  for (const auto& wanted : {schema->arrow()->RemoveField(columns / 2).ValueOr(schema->arrow()), schema->arrow()}) {
    AvroRowDecoder decoder(record, *wanted);
    ARROW_RETURN_NOT_OK(decoder.Add(datums));
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, decoder.Finish());
    Require(rows->Validate().ok() && rows->num_rows() == std::ssize(datums), "each datum gives a sound row");
    ARROW_RETURN_NOT_OK(Conform(rows, wanted));
  }
  return Status::OK();
}

// A schema, a line feed and a datum.
bool RunAvroRow(std::string_view bytes) {
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(bytes, absl::MaxSplits('\n', 1));
  return DecodeRows(parts.first, {&parts.second, 1}).ok();
}

std::string Record(std::string_view types) {
  std::string fields;
  char name = 'a';
  for (const std::string_view type : absl::StrSplit(types, ';')) {
    fields += fmt::format(R"({}{{"name":"{}","type":{}}})", fields.empty() ? "" : ",", name, type);
    ++name;
  }
  return fmt::format(R"({{"type":"record","name":"r{}","fields":[{}]}})", types.size(), fields);
}

std::vector<std::string> AvroRows() {
  return {Record(R"("int";["null","string"];"double";"boolean";["bytes","null"];"float")") +
              "\n\x02\x02\x04hi\0\0\0\0\0\0\xf0?\x01\0\x02z\0\0\x80?"s,
          Record(R"({"type":"fixed","name":"f","size":2,"logicalType":"decimal","precision":4,"scale":1};)"
                 R"({"type":"bytes","logicalType":"decimal","precision":9,"scale":2};)"
                 R"({"type":"long","logicalType":"timestamp-micros"};{"type":"long","logicalType":"time-micros"})") +
              "\n\x01\x02\x02\x7f\x08\x08",
          Record(R"({"type":"array","items":["null","long"]};{"type":"map","values":)" + Record(R"("int")") +
                 R"(};{"type":"enum","name":"e","symbols":["x","y"]})") +
              "\n\x04\x02\x06\0\0\x01\x06\x02k\x08\0\x02"s};
}

// The first byte picks the type of the ordering field.
bool RunDeletes(std::string_view bytes) {
  const std::shared_ptr<arrow::DataType> types[] = {
      nullptr,
      arrow::int64(),
      arrow::utf8(),
      arrow::float64(),
      arrow::timestamp(arrow::TimeUnit::MICRO),
      arrow::date32(),
      arrow::decimal128(10, 2),
      arrow::struct_({arrow::field("a", arrow::int32()), arrow::field("b", arrow::utf8())})};
  if (bytes.empty()) return false;
  const auto deletes = ParseDeleteBlock(bytes.substr(1), types[static_cast<uint8_t>(bytes[0]) % std::size(types)]);
  if (!deletes.ok()) return false;
  Require(deletes->keys->Validate().ok(), "the keys are a sound array");
  Require(!deletes->ordering ||
              (deletes->ordering->Validate().ok() && deletes->ordering->length() == deletes->keys->length()),
          "each key has an ordering value");
  return true;
}

std::string DeleteContent(int table_version, const arrow::Array* ordering) {
  DeleteBlockBuilder builder(table_version, "p=1");
  builder.Add("id:1", ordering);
  builder.Add("\xe4\xb8\xad");
  return builder.Finish();
}

std::vector<std::string> DeleteBlocks() {
  std::vector<std::string> blocks;
  for (const int version : {6, 8}) {
    blocks.push_back("\0"s + DeleteContent(version, nullptr));
    blocks.push_back("\1" + DeleteContent(version, Values(arrow::int64(), "[7]").get()));
    blocks.push_back("\2" + DeleteContent(version, Values(arrow::utf8(), R"(["seven"])").get()));
  }
  return blocks;
}

Status ReadBlock(const std::shared_ptr<arrow::io::RandomAccessFile>& file, const LogFrame& frame) {
  if (frame.type == LogBlockType::kCorrupt) return Status::IOError("damaged");
  ARROW_ASSIGN_OR_RAISE(const auto content, ReadLogContent(*file, frame));
  if (frame.type == LogBlockType::kDelete) return ParseDeleteBlock(std::string_view(*content), nullptr).status();
  if (frame.type != LogBlockType::kAvro) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(AvroBlockRecords records, AvroBlockRecords::Open(file, frame));
  for (std::vector<std::string_view> datums; records.remaining() > 0;) {
    ARROW_RETURN_NOT_OK(records.Next(2, datums));
    ARROW_RETURN_NOT_OK(DecodeRows(frame.Get(LogHeaderKey::kSchema), datums));
  }
  return Status::OK();
}

bool RunLogFile(std::string_view bytes) {
  const auto file = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
  bool whole = true;
  for (int64_t offset = 0; offset < std::ssize(bytes);) {
    const Result<LogFrame> frame = ReadLogFrame(*file, std::ssize(bytes), offset);
    Require(frame.ok() && frame->end > offset && frame->end <= std::ssize(bytes),
            "each block moves on within the file");
    whole &= ReadBlock(file, *frame).ok();
    offset = frame->end;
  }
  return whole;
}

std::vector<std::string> LogFiles() {
  const LogHeader header{{LogHeaderKey::kInstantTime, "20240101000000000"},
                         {LogHeaderKey::kSchema, Record(R"("long";"string")")}};
  const std::string deletes = DeleteContent(6, nullptr);
  const LogEnvelope envelope = MakeLogEnvelope(LogBlockType::kDelete, header, "", deletes);
  const std::string datums[] = {"\x02\x02x", "\x04\x04yy", "\x06\x02z"};
  const std::string file = MakeAvroBlock(header, datums) + envelope.front + deletes + envelope.back;
  // Java's blocks have no checksums, which would turn away nearly every mutation.
  return {file, absl::StrReplaceAll(file, {{"xxh3 ", "none "}})};
}

constexpr Target kTargets[] = {{"properties", RunProperties, PropertyFiles},
                               {"commit-metadata", RunCommit, Commits},
                               {"avro-rows", RunAvroRow, AvroRows},
                               {"delete-blocks", RunDeletes, DeleteBlocks},
                               {"log-blocks", RunLogFile, LogFiles}};

}  // namespace

const std::span<const Target> kHudiTargets = kTargets;

}  // namespace aglet::fuzz
