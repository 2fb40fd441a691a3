#include <absl/strings/match.h>
#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>
#include <parquet/properties.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <utility>

#include "base/gather.h"
#include "base/parallel.h"
#include "base/team.h"
#include "hudi/format/base_file.h"
#include "hudi/format/bloom_filter.h"
#include "hudi/format/parquet_adapter.h"
#include "hudi/format/parquet_data_columns.h"
#include "hudi/format/parquet_meta_columns.h"

namespace aglet::hudi {
namespace {

// Spark refuses dates before 1582 and timestamps before 1900, unless a file says that it has the calendar of Spark 3.
constexpr const char* kSparkVersionKey = "org.apache.spark.version";
constexpr const char* kGregorianSpark = "3.1.0";

constexpr int64_t kRowGroupRows = 1 << 20;
constexpr int64_t kRowGroupBytes = 32 << 20;
// Until its page ends, a value holds a level and a dictionary index in memory, however small it will be.
constexpr int64_t kPageRows = 1 << 15;
// A page or a dictionary can end only between steps of so many values.
constexpr int64_t kStepValues = 1024;
constexpr int64_t kStepLongValues = 8;
constexpr int64_t kDictionaryBytes = 512 << 10;
constexpr int64_t kColumnsAtFullSize = 40;
constexpr int64_t kMostShrinkage = 8;
// Arrow's default, 9, takes many times as long for a few percent.
constexpr int kGzipLevel = 4;

struct CodecName {
  std::string_view name;
  Codec codec;
  arrow::Compression::type compression;
};
// In the order of Codec.
constexpr CodecName kCodecs[] = {
    {"uncompressed", Codec::kUncompressed, arrow::Compression::UNCOMPRESSED},
    {"snappy", Codec::kSnappy, arrow::Compression::SNAPPY},
    {"gzip", Codec::kGzip, arrow::Compression::GZIP},
    {"zstd", Codec::kZstd, arrow::Compression::ZSTD},
};

struct ColumnProperties {
  ColumnProperties(Codec codec, int64_t columns) {
    // Each column holds several pages' worth of buffers, and a hash table of several times its dictionary.
    const int64_t shrinkage = std::clamp<int64_t>(columns / kColumnsAtFullSize, 1, kMostShrinkage);
    parquet::WriterProperties::Builder builder;
    builder.version(parquet::ParquetVersion::PARQUET_1_0)
        ->data_page_version(parquet::ParquetDataPageVersion::V1)
        ->compression(kCodecs[static_cast<int>(codec)].compression)
        ->data_pagesize(kParquetPageBytes / shrinkage)
        ->max_rows_per_page(kPageRows / shrinkage)
        ->dictionary_pagesize_limit(kDictionaryBytes / shrinkage)
        ->enable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
    for_long_values = builder.write_batch_size(kStepLongValues)->build();
    with_dictionary = builder.write_batch_size(kStepValues)->build();
    plain = builder.disable_dictionary()->build();
  }

  const parquet::WriterProperties* For(const LeafValues& values) const {
    if (MeanBytes(values) * kStepValues > 2 * kParquetPageBytes) return for_long_values.get();
    return (SuitsDictionary(values) ? with_dictionary : plain).get();
  }

  std::shared_ptr<parquet::WriterProperties> plain;
  std::shared_ptr<parquet::WriterProperties> with_dictionary;
  std::shared_ptr<parquet::WriterProperties> for_long_values;
};

// What the row groups of a file share.
struct FileState {
  DataFileSpec spec;
  SequenceNumbers sequence_numbers;
  std::shared_ptr<arrow::io::OutputStream> output;
  ColumnProperties properties;
  std::unique_ptr<parquet::PageIndexBuilder> page_index;
  RepeatedTasks tasks;  // that write a batch's columns
};

// Holds its compressed pages in memory, since the file takes them a column at a time.
//
// Arrow leaves NaN out of bounds, while to Spark it is the greatest value, whose rows it would then skip. So the pages
// of floating-point columns have no bounds, and nor has a chunk with a NaN.
class RowGroup {
 public:
  RowGroup(FileState& file, const parquet::SchemaDescriptor& schema, parquet::RowGroupMetaDataBuilder& metadata)
      : file_(file),
        metadata_(metadata),
        commit_times_(NextChunk()),
        sequence_numbers_(NextChunk()),
        keys_(NextChunk()),
        partition_paths_(NextChunk()),
        file_names_(NextChunk()) {
    if (file.spec.schema->has_operation()) operations_.emplace(NextChunk());
    for (int leaf = file.spec.schema->meta_column_count(); leaf < schema.num_columns(); ++leaf) {
      if (schema.GetColumnRoot(leaf) != schema.GetColumnRoot(leaf - 1)) first_leaves_.push_back(leaves_.size());
      leaves_.push_back({NextChunk()});
    }
  }

  Status Write(const StoredRows& rows) {
    constexpr size_t kMetaTasks = 2;
    constexpr int64_t kMetaBytesPerRow = 48;
    rows_ += rows.data->num_rows();
    const int threads = Team::ThreadsFor(BatchBytes(*rows.data) + rows.data->num_rows() * kMetaBytesPerRow);
    return file_.tasks.Run(threads, kMetaTasks + first_leaves_.size(), [&](size_t task) {
      return CatchParquet([&] {
        if (task == 0) WriteStamps(rows);
        if (task == 1) keys_.AppendKeys(*rows.keys);
        if (task >= kMetaTasks) WriteColumn(*rows.data, static_cast<int>(task - kMetaTasks));
        return Status::OK();
      });
    });
  }

  void Close() {
    commit_times_.Close();
    sequence_numbers_.Close();
    keys_.Close();
    partition_paths_.Close();
    file_names_.Close();
    if (operations_) operations_->Close();
    for (const Leaf& leaf : leaves_) {
      leaf.writer->Close();
      if (leaf.has_nan) leaf.sink.metadata->SetStatistics(parquet::EncodedStatistics());
    }
    metadata_.set_num_rows(rows_);
    metadata_.Finish(/*total_bytes_written=*/0);  // which it works out itself
  }

  int64_t rows() const { return rows_; }
  const TextBounds& key_bounds() const { return keys_.bounds(); }

  int64_t bytes() const {
    int64_t bytes = commit_times_.bytes() + sequence_numbers_.bytes() + keys_.bytes();
    for (const auto& [sink, writer, has_nan] : leaves_) {
      if (!writer) continue;
      bytes += writer->total_compressed_bytes_written() + writer->total_compressed_bytes() +
               writer->estimated_buffered_value_bytes() + writer->estimated_buffered_dict_bytes();
    }
    return bytes;
  }

 private:
  struct Leaf {
    ChunkSink sink;
    std::shared_ptr<parquet::ColumnWriter> writer;  // takes the sink once the first values have chosen the encoding
    bool has_nan = false;
  };

  ChunkSink NextChunk() {
    parquet::ColumnChunkMetaDataBuilder* chunk = metadata_.NextColumnChunk();
    const arrow::Compression::type codec = file_.properties.plain->compression(chunk->descr()->path());
    const auto options =
        codec == arrow::Compression::GZIP ? arrow::util::CodecOptions(kGzipLevel) : arrow::util::CodecOptions();
    const int leaf = metadata_.current_column();
    const parquet::Type::type type = chunk->descr()->physical_type();
    const bool has_bounds = type != parquet::Type::FLOAT && type != parquet::Type::DOUBLE;
    return {chunk, parquet::PageWriter::Open(file_.output, codec, chunk, -1, -1, arrow::default_memory_pool(),
                                             /*buffered_row_group=*/true, nullptr, nullptr,
                                             /*page_write_checksum_enabled=*/true,
                                             has_bounds ? file_.page_index->GetColumnIndexBuilder(leaf) : nullptr,
                                             file_.page_index->GetOffsetIndexBuilder(leaf), options)};
  }

  void WriteColumn(const arrow::RecordBatch& rows, int column) {
    size_t next = first_leaves_[column];
    ForEachLeaf(file_.spec.schema->avro_type().children[column], rows.column(column), [&](const LeafValues& values) {
      auto& [sink, writer, has_nan] = leaves_[next++];
      has_nan = has_nan || HasNan(values);
      if (!writer)
        writer = parquet::ColumnWriter::Make(sink.metadata, std::move(sink.pages), file_.properties.For(values));
      WriteLeaf(values, *writer);
    });
  }

  // The meta columns other than the key.
  void WriteStamps(const StoredRows& rows) {
    const DataFileSpec& spec = file_.spec;
    const int64_t count = rows.data->num_rows();
    if (rows.commit_times) {
      for (const auto time : *rows.commit_times) commit_times_.Append(time.value_or(spec.instant), 1);
    } else {
      commit_times_.Append(spec.instant, count);
    }
    sequence_numbers_.AppendSequenceNumbers(rows.sequence_numbers.get(), count, file_.sequence_numbers);
    partition_paths_.Append(spec.partition_path, count);
    file_names_.Append(std::string_view(spec.path).substr(spec.path.rfind('/') + 1), count);
    if (!operations_) return;
    if (rows.kinds.empty()) operations_->Append(OperationName(RowKind::kInsert), count);
    for (const RowKind kind : rows.kinds) operations_->Append(OperationName(kind), 1);
  }

  FileState& file_;
  parquet::RowGroupMetaDataBuilder& metadata_;
  int64_t rows_ = 0;
  // In the file's order.
  RunTextChunk commit_times_;
  PlainTextChunk sequence_numbers_;
  PlainTextChunk keys_;
  RunTextChunk partition_paths_;
  RunTextChunk file_names_;
  std::optional<RunTextChunk> operations_;
  std::vector<Leaf> leaves_;
  std::vector<size_t> first_leaves_;  // of each data column
};

class ParquetWriter final : public BaseFileWriter {
 public:
  ParquetWriter(FileState file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
    schema_.Init(ToParquetSchema(*file_.spec.schema, file_.spec.table_version));
    metadata_ = parquet::FileMetaDataBuilder::Make(&schema_, file_.properties.plain);
    file_.page_index = parquet::PageIndexBuilder::Make(&schema_);
  }

  Status Write(const StoredRows& rows) override {
    ARROW_RETURN_NOT_OK(CheckStoredRows(rows, *file_.spec.schema));
    const int64_t count = rows.data->num_rows();
    if (bloom_filter_.Admit(count)) {
      for (int64_t row = 0; row < count; ++row) bloom_filter_.Add(rows.keys->GetView(row));
    }
    rows_ += count;
    for (int64_t first = 0; first < count; first += kBatchRows) {
      ARROW_RETURN_NOT_OK(Guard([&] {
        if (!group_) {
          file_.page_index->AppendRowGroup();
          group_.emplace(file_, schema_, *metadata_->AppendRowGroup());
        }
        return group_->Write(count <= kBatchRows ? rows : rows.Slice(first, kBatchRows));
      }));
      if (group_->rows() >= kRowGroupRows || group_->bytes() >= kRowGroupBytes) ARROW_RETURN_NOT_OK(EndRowGroup());
    }
    return Status::OK();
  }

  Status EndRowGroup() override {
    if (!group_) return Status::OK();
    return Guard([&] {
      group_->Close();
      key_bounds_.Add(group_->key_bounds());
      group_.reset();
      return file_.output->Tell().Value(&written_bytes_);
    });
  }

  Result<WrittenFile> Close() override {
    ARROW_RETURN_NOT_OK(EndRowGroup());
    auto footer = std::make_shared<arrow::KeyValueMetadata>();
    footer->Append(kAvroSchemaKey, file_.spec.schema->stored_avro());
    footer->Append(kSparkVersionKey, kGregorianSpark);
    footer->Append(kBloomFilterKey, bloom_filter_.Finish());
    footer->Append(kBloomFilterTypeKey, "SIMPLE");
    if (!key_bounds_.empty && OrdersAlikeInJava(key_bounds_.min) && OrdersAlikeInJava(key_bounds_.max)) {
      footer->Append(kMinRecordKeyKey, key_bounds_.min);
      footer->Append(kMaxRecordKeyKey, key_bounds_.max);
    }
    ARROW_RETURN_NOT_OK(Guard([&] {
      WritePageIndex();
      parquet::WriteFileMetaData(*metadata_->Finish(footer), file_.output.get());
      return file_.output->Tell().Value(&written_bytes_);
    }));
    ARROW_RETURN_NOT_OK(file_.output->Close());
    return WrittenFile{.bytes = written_bytes_, .rows = rows_};
  }

  int64_t rows() const override { return rows_; }
  int64_t bytes() const override { return written_bytes_ + (group_ ? group_->bytes() : 0) + bloom_filter_.bytes(); }

 private:
  void WritePageIndex() {
    file_.page_index->Finish();
    const auto written = file_.page_index->WriteTo(file_.output.get());
    metadata_->SetIndexLocations(parquet::IndexKind::kColumnIndex, written.column_index_locations);
    metadata_->SetIndexLocations(parquet::IndexKind::kOffsetIndex, written.offset_index_locations);
  }

  template <typename Work>
  Status Guard(Work work) {
    const Status status = CatchParquet(work);
    return status.ok() || absl::StrContains(status.message(), name_) ? status : Annotate(status, name_);
  }

  FileState file_;
  std::string name_;
  parquet::SchemaDescriptor schema_;
  std::unique_ptr<parquet::FileMetaDataBuilder> metadata_;
  std::optional<RowGroup> group_;
  BloomFilterBuilder bloom_filter_;
  TextBounds key_bounds_;
  int64_t rows_ = 0;
  int64_t written_bytes_ = 0;
};

}  // namespace

Result<Codec> ParseCodec(std::string_view name) {
  for (const CodecName& known : kCodecs) {
    if (absl::EqualsIgnoreCase(name, known.name)) return known.codec;
  }
  if (name.empty() || absl::EqualsIgnoreCase(name, "none")) return Codec::kUncompressed;
  return Status::NotImplemented("'hoodie.parquet.compression.codec' is '", name,
                                "'; expected snappy, gzip, zstd or uncompressed");
}

Result<std::unique_ptr<BaseFileWriter>> BaseFileWriter::Create(Storage& storage, DataFileSpec spec, Codec codec) {
  std::string name = storage.Describe(spec.path);
  ARROW_ASSIGN_OR_RAISE(auto output, storage.Create(spec.path));
  ARROW_RETURN_NOT_OK(output->Write("PAR1"));
  SequenceNumbers numbers(spec);
  return CatchParquet([&]() -> Result<std::unique_ptr<BaseFileWriter>> {
    ColumnProperties properties(codec, spec.schema->arrow()->num_fields());
    return std::make_unique<ParquetWriter>(
        FileState{std::move(spec), std::move(numbers), std::move(output), std::move(properties)}, std::move(name));
  });
}

}  // namespace aglet::hudi
