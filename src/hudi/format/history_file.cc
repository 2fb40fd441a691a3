#include "hudi/format/history_file.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

#include <array>
#include <exception>
#include <utility>
#include <vector>

#include "base/parquet_errors.h"
#include "hudi/format/json_fields.h"
#include "hudi/format/stored_rows.h"
#include "hudi/format/timeline_schemas.h"

namespace aglet::hudi {
namespace {

constexpr size_t kRowGroupBytes = 8 << 20;
constexpr int32_t kRecordVersion = 1;

struct Column {
  const char* name;
  std::string HistoryRow::* field;
  parquet::ConvertedType::type annotation;
};
constexpr std::array<Column, 5> kColumns = {{
    {"instantTime", &HistoryRow::time, parquet::ConvertedType::UTF8},
    {"completionTime", &HistoryRow::completion_time, parquet::ConvertedType::UTF8},
    {"action", &HistoryRow::action, parquet::ConvertedType::UTF8},
    {"metadata", &HistoryRow::metadata, parquet::ConvertedType::NONE},
    {"plan", &HistoryRow::plan, parquet::ConvertedType::NONE},
}};

Status ReadRowGroup(parquet::RowGroupReader& group, size_t column_count, const HistoryRowSink& sink) {
  std::vector<std::shared_ptr<parquet::ByteArrayReader>> readers;
  for (size_t i = 0; i < column_count; ++i) {
    const int index = group.metadata()->schema()->ColumnIndex(kColumns[i].name);
    if (index < 0 || group.metadata()->schema()->Column(index)->physical_type() != parquet::Type::BYTE_ARRAY) {
      return Status::IOError("it has no column ", kColumns[i].name);
    }
    readers.push_back(std::static_pointer_cast<parquet::ByteArrayReader>(group.Column(index)));
  }
  for (int64_t left = group.metadata()->num_rows(); left > 0; --left) {
    HistoryRow row;
    for (size_t i = 0; i < column_count; ++i) {
      int16_t definition = 0;
      int16_t repetition = 0;
      parquet::ByteArray value;
      int64_t values = 0;
      if (readers[i]->ReadBatch(1, &definition, &repetition, &value, &values) != 1) {
        return Status::IOError("its column ", kColumns[i].name, " is cut short");
      }
      if (values == 1) row.*kColumns[i].field = std::string_view(value);
    }
    ARROW_RETURN_NOT_OK(sink(std::move(row)));
  }
  return Status::OK();
}

std::unique_ptr<parquet::ParquetFileWriter> OpenWriter(std::shared_ptr<arrow::io::OutputStream> stream) {
  using parquet::schema::GroupNode;
  using parquet::schema::PrimitiveNode;
  parquet::schema::NodeVector fields;
  for (const Column& column : kColumns) {
    fields.push_back(
        PrimitiveNode::Make(column.name, parquet::Repetition::OPTIONAL, parquet::Type::BYTE_ARRAY, column.annotation));
  }
  fields.push_back(PrimitiveNode::Make("version", parquet::Repetition::REQUIRED, parquet::Type::INT32));
  const auto root =
      GroupNode::Make("org.apache.hudi.avro.model.HoodieLSMTimelineInstant", parquet::Repetition::REQUIRED, fields);
  parquet::WriterProperties::Builder properties;
  properties.compression(parquet::Compression::SNAPPY)->disable_dictionary()->disable_statistics();
  return parquet::ParquetFileWriter::Open(
      std::move(stream), std::static_pointer_cast<GroupNode>(root), properties.build(),
      arrow::key_value_metadata({"parquet.avro.schema"}, {SchemaOf(TimelineRecord::kLsmTimelineInstant).dump()}));
}

void WriteRowGroup(parquet::ParquetFileWriter& writer, const std::vector<HistoryRow>& rows) {
  parquet::RowGroupWriter* group = writer.AppendRowGroup();
  for (const Column& column : kColumns) {
    auto* values = static_cast<parquet::ByteArrayWriter*>(group->NextColumn());
    for (const HistoryRow& row : rows) {
      const parquet::ByteArray value(row.*column.field);
      const int16_t definition = value.len == 0 ? 0 : 1;
      values->WriteBatch(1, &definition, nullptr, &value);
    }
  }
  const std::vector<int32_t> versions(rows.size(), kRecordVersion);
  static_cast<parquet::Int32Writer*>(group->NextColumn())
      ->WriteBatch(static_cast<int64_t>(versions.size()), nullptr, nullptr, versions.data());
  group->Close();
}

}  // namespace

Status ReadHistoryFile(Storage& storage, std::string_view path, HistoryColumns columns, const HistoryRowSink& sink) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(path));
  return Damaged(
      storage.Describe(path), CatchParquet([&] {
        const auto reader = parquet::ParquetFileReader::Open(file);
        for (int i = 0; i < reader->metadata()->num_row_groups(); ++i) {
          ARROW_RETURN_NOT_OK(
              Annotate(ReadRowGroup(*reader->RowGroup(i), static_cast<size_t>(columns), sink), storage.Describe(path)));
        }
        return Status::OK();
      }));
}

Result<std::string> EncodeHistoryFile(const std::function<Status(const HistoryRowSink&)>& produce) {
  ARROW_ASSIGN_OR_RAISE(const auto stream, arrow::io::BufferOutputStream::Create());
  const auto guarded = [&](const std::function<void()>& step) {
    try {
      step();
      return Status::OK();
    } catch (const std::exception& error) {
      return Status::IOError("cannot encode the archive: ", error.what());
    }
  };
  std::unique_ptr<parquet::ParquetFileWriter> writer;
  ARROW_RETURN_NOT_OK(guarded([&] { writer = OpenWriter(stream); }));
  std::vector<HistoryRow> rows;
  size_t bytes = 0;
  ARROW_RETURN_NOT_OK(produce([&](HistoryRow row) {
    if (bytes > kRowGroupBytes) {
      ARROW_RETURN_NOT_OK(guarded([&] { WriteRowGroup(*writer, std::exchange(rows, {})); }));
      bytes = 0;
    }
    bytes += sizeof(row) + row.metadata.size() + row.plan.size();
    rows.push_back(std::move(row));
    return Status::OK();
  }));
  ARROW_RETURN_NOT_OK(guarded([&] {
    WriteRowGroup(*writer, rows);
    writer->Close();
  }));
  ARROW_ASSIGN_OR_RAISE(const auto content, stream->Finish());
  return content->ToString();
}

}  // namespace aglet::hudi
