#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "base/team.h"
#include "hudi/format/base_file.h"
#include "hudi/format/bloom_filter.h"
#include "hudi/format/conform.h"
#include "hudi/format/parquet_adapter.h"
#include "hudi/format/parquet_chunk_readers.h"
#include "hudi/format/row_group_fetcher.h"
#include "hudi/format/value_range.h"

namespace aglet::hudi {
namespace {

constexpr int64_t kColumnBufferBytes = 128 << 10;
// Dictionaries hide how wide rows are until some have been read.
constexpr int64_t kFirstBatchRows = 512;
// Columns differ in cost, so threads end together only if each has several bands to choose from.
constexpr int kBandsPerThread = 4;
constexpr const char* kPairsName = "key_value";

parquet::ReaderProperties FileProperties() {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(kColumnBufferBytes);
  properties.set_page_checksum_verification(true);
  return properties;
}

parquet::ArrowReaderProperties ArrowProperties() {
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_arrow_extensions_enabled(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);  // nanoseconds end in 2262
  return properties;
}

// Flink's bulk insert marks the keys of maps as optional, which Arrow refuses. It does read the same columns as a list
// of pairs, and Conform makes a map of that.
parquet::schema::NodePtr WithLooseMapsAsLists(const parquet::schema::NodePtr& node) {
  using parquet::schema::GroupNode;
  if (!node->is_group()) return node;
  const auto& group = static_cast<const GroupNode&>(*node);
  parquet::schema::NodeVector fields;
  bool changed = false;
  for (int i = 0; i < group.field_count(); ++i) {
    changed |= fields.emplace_back(WithLooseMapsAsLists(group.field(i))) != group.field(i);
  }
  if (group.logical_type()->is_map() && fields.size() == 1 && fields[0]->is_group()) {
    const auto& pair = static_cast<const GroupNode&>(*fields[0]);
    if (pair.field_count() == 2 && pair.field(0)->is_optional()) {
      fields = {GroupNode::Make(kPairsName, pair.repetition(), {pair.field(0), pair.field(1)})};
      return GroupNode::Make(group.name(), group.repetition(), fields, parquet::LogicalType::List());
    }
  }
  return changed ? GroupNode::Make(group.name(), group.repetition(), fields, group.converted_type()) : node;
}

std::shared_ptr<parquet::FileMetaData> ReadFooter(const std::shared_ptr<arrow::io::RandomAccessFile>& input) {
  auto metadata = parquet::ParquetFileReader::Open(input, FileProperties())->metadata();
  const parquet::schema::NodePtr root = WithLooseMapsAsLists(metadata->schema()->schema_root());
  if (root != metadata->schema()->schema_root()) {
    parquet::SchemaDescriptor readable;
    readable.Init(root);
    // The library has no way to read with another schema. Nothing else has seen this footer yet.
    *const_cast<parquet::SchemaDescriptor*>(metadata->schema()) = readable;
  }
  // Arrow's writers note the types that the columns had in memory, such as dictionaries, which its reader would
  // restore.
  if (const auto& notes = metadata->key_value_metadata())
    std::ignore = const_cast<arrow::KeyValueMetadata&>(*notes).Delete("ARROW:schema");
  return metadata;
}

Result<SqlType> ToSqlType(const arrow::Field& field) {
  const arrow::DataType& type = *field.type();
  SqlType sql{.nullable = field.nullable()};
  const bool is_map =
      type.id() == arrow::Type::MAP || (type.id() == arrow::Type::LIST && type.field(0)->name() == kPairsName);
  const arrow::FieldVector& children = is_map ? type.field(0)->type()->fields() : type.fields();
  for (const auto& child : children) {
    ARROW_ASSIGN_OR_RAISE(SqlType child_type, ToSqlType(*child));
    sql.children.push_back({child->name(), std::move(child_type)});
  }
  const auto as = [&](TypeKind kind, int32_t precision = 0, int32_t scale = 0) {
    return SqlType{kind, precision, scale, sql.nullable, std::move(sql.children)};
  };
  switch (type.id()) {
    case arrow::Type::BOOL: return as(TypeKind::kBoolean);
    case arrow::Type::INT8:
    case arrow::Type::INT16:
    case arrow::Type::INT32: return as(TypeKind::kInt);
    case arrow::Type::INT64: return as(TypeKind::kBigInt);
    case arrow::Type::FLOAT: return as(TypeKind::kFloat);
    case arrow::Type::DOUBLE: return as(TypeKind::kDouble);
    case arrow::Type::STRING: return as(TypeKind::kVarchar, SqlType::kUnlimited);
    case arrow::Type::BINARY:
    case arrow::Type::FIXED_SIZE_BINARY: return as(TypeKind::kVarbinary, SqlType::kUnlimited);
    case arrow::Type::DATE32: return as(TypeKind::kDate);
    case arrow::Type::TIME32:
    case arrow::Type::TIME64: return as(TypeKind::kTime, 3);
    case arrow::Type::LIST:
    case arrow::Type::MAP: return as(is_map ? TypeKind::kMap : TypeKind::kArray);
    case arrow::Type::STRUCT: return as(TypeKind::kRow);
    case arrow::Type::TIMESTAMP:
      return as(TypeKind::kTimestamp,
                static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::MILLI ? 3 : 6);
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return as(TypeKind::kDecimal, decimal.precision(), decimal.scale());
    }
    default: return Status::NotImplemented("column `", field.name(), "` is ", type.ToString(), ", which Hudi lacks");
  }
}

// The parts of an open file that its streams share.
struct OpenFile {
  std::shared_ptr<arrow::io::RandomAccessFile> input;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::string name;
  // The columns as the footer's Avro schema has them, if some may be timestamps whose unit Parquet was not told.
  std::shared_ptr<arrow::Schema> avro_columns;
  bool is_remote = false;
};

class ParquetStream final : public BatchStream {
 public:
  ParquetStream(OpenFile file, std::shared_ptr<arrow::Schema> wanted, std::vector<int> row_groups)
      : file_(std::move(file)), wanted_(std::move(wanted)), row_groups_(std::move(row_groups)) {
    const parquet::SchemaDescriptor& schema = *file_.metadata->schema();
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      if (!wanted_->GetAllFieldIndices(schema.GetColumnRoot(leaf)->name()).empty()) leaves_.push_back(leaf);
    }
    if (file_.is_remote) fetcher_.emplace(file_.input, file_.metadata, FileProperties(), leaves_);
  }

  Result<RecordBatchPtr> Next() override {
    const Result<RecordBatchPtr> rows = CatchParquet([&] { return ReadStored(); });
    ARROW_RETURN_NOT_OK(Damaged(file_.name, rows.status()));
    return *rows ? Annotate(ToWanted(*rows), file_.name) : rows;
  }

 private:
  Result<RecordBatchPtr> ToWanted(RecordBatchPtr rows) const {
    if (file_.avro_columns) {
      arrow::FieldVector fields = rows->schema()->fields();
      for (auto& field : fields) {
        if (auto described = file_.avro_columns->GetFieldByName(field->name())) field = std::move(described);
      }
      ARROW_ASSIGN_OR_RAISE(rows, Conform(rows, arrow::schema(std::move(fields))));
    }
    return Conform(rows, wanted_);
  }

  Result<RecordBatchPtr> ReadStored() {
    while (rows_left_ == 0) {
      bands_.clear();
      if (next_group_ == row_groups_.size()) return nullptr;
      ARROW_RETURN_NOT_OK(OpenGroup(row_groups_[next_group_++]));
    }
    RecordBatchPtr rows;
    if (leaves_.empty()) {
      rows = arrow::RecordBatch::Make(arrow::schema({}), std::min(rows_left_, kBatchRows), arrow::ArrayVector());
    } else {
      ARROW_ASSIGN_OR_RAISE(rows, ReadBands());
      FitBatches(rows->num_rows(), arrow::util::TotalBufferSize(*rows), kBatchRows);
    }
    rows_left_ -= rows->num_rows();
    return rows;
  }

  Result<RecordBatchPtr> ReadBands() {
    std::vector<RecordBatchPtr> parts(bands_.size());
    ARROW_RETURN_NOT_OK(tasks_.Run(Team::ThreadsFor(batch_bytes_), bands_.size(),
                                   [&](size_t band) { return CatchParquet(bands_[band]).Value(&parts[band]); }));
    arrow::FieldVector fields;
    arrow::ArrayDataVector columns;
    for (const RecordBatchPtr& part : parts) {
      if (!part || part->num_rows() == 0 || part->num_rows() > rows_left_ || part->num_rows() != parts[0]->num_rows()) {
        return Status::IOError("a row group does not have the rows that the footer says");
      }
      ARROW_RETURN_NOT_OK(part->Validate());
      std::ranges::copy(part->schema()->fields(), std::back_inserter(fields));
      std::ranges::copy(part->column_data(), std::back_inserter(columns));
    }
    if (parts.size() == 1) return parts[0];
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), parts[0]->num_rows(), std::move(columns));
  }

  Status OpenBands(int group, size_t count) {
    const parquet::SchemaDescriptor& schema = *file_.metadata->schema();
    std::vector<int> others;
    const auto chunks = reader_->parquet_reader()->RowGroup(group);
    for (const int leaf : leaves_) {
      if (ChunkReader read = OwnChunkReader(*chunks, leaf)) {
        bands_.emplace_back(
            [this, read = std::move(read)] { return read(std::min(rows_left_, reader_->properties().batch_size())); });
      } else {
        others.push_back(leaf);
      }
    }
    for (size_t first = 0, end = 0; first < others.size(); first = end) {
      end = std::min(others.size(), first + (others.size() + count - 1) / count);
      while (end < others.size() && schema.GetColumnRoot(others[end]) == schema.GetColumnRoot(others[end - 1])) ++end;
      ARROW_ASSIGN_OR_RAISE(const std::shared_ptr band,
                            reader_->GetRecordBatchReader({group}, {others.data() + first, others.data() + end}));
      bands_.emplace_back([band] { return band->Next(); });
    }
    return Status::OK();
  }

  Status OpenGroup(int index) {
    const auto group = file_.metadata->RowGroup(index);
    rows_left_ = group->num_rows();
    if (leaves_.empty() || rows_left_ == 0) return Status::OK();
    if (!reader_ || fetcher_) {
      reader_.reset();
      const auto next = next_group_ < row_groups_.size() ? std::optional(row_groups_[next_group_]) : std::nullopt;
      auto source = fetcher_ ? fetcher_->Take(index, next)
                             : parquet::ParquetFileReader::Open(file_.input, FileProperties(), file_.metadata);
      ARROW_ASSIGN_OR_RAISE(reader_, parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(source),
                                                                      ArrowProperties()));
    }
    int64_t bytes = 0;
    for (const int leaf : leaves_)
      bytes += std::clamp<int64_t>(group->ColumnChunk(leaf)->total_uncompressed_size(), 0, INT32_MAX);
    FitBatches(rows_left_, bytes, kFirstBatchRows);
    const int threads = Team::ThreadsFor(bytes);
    return OpenBands(index, threads == 1 ? 1 : threads * kBandsPerThread);
  }

  void FitBatches(int64_t rows, int64_t bytes, int64_t most_rows) {
    const int64_t row_bytes = bytes / rows + 1;
    const int64_t batch_rows = std::clamp<int64_t>(kBatchBytes / row_bytes, 1, most_rows);
    reader_->set_batch_size(batch_rows);
    batch_bytes_ = batch_rows * row_bytes;
  }

  OpenFile file_;
  std::shared_ptr<arrow::Schema> wanted_;
  std::vector<int> row_groups_;
  std::vector<int> leaves_;
  size_t next_group_ = 0;
  int64_t rows_left_ = 0;  // in the open group
  std::optional<RowGroupFetcher> fetcher_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  // Each reads some columns of the open group, so that threads can share a batch.
  std::vector<std::function<Result<RecordBatchPtr>()>> bands_;
  RepeatedTasks tasks_;
  int64_t batch_bytes_ = 0;  // expected of the next
};

// Inclusive bounds in byte order. A file has none if Java's order (UTF-16) could differ.
struct KeyRange {
  std::string min;
  std::string max;
};

class ParquetReader final : public BaseFileReader {
 public:
  // Throws if the footer is damaged.
  explicit ParquetReader(OpenFile file) : file_(std::move(file)) {
    file_.metadata = ReadFooter(file_.input);
    int64_t rows_left = rows();
    for (int i = 0; i < file_.metadata->num_row_groups() && rows_left >= 0; ++i) {
      group_rows_.push_back(file_.metadata->RowGroup(i)->num_rows());
      rows_left = group_rows_.back() < 0 ? -1 : rows_left - group_rows_.back();
    }
    if (rows_left != 0) throw parquet::ParquetException("its row groups do not add up to its rows");

    if (Footer(kAvroSchemaKey).find("local-timestamp") != std::string_view::npos) {
      PARQUET_ASSIGN_OR_THROW(const TableSchemaPtr schema, TableSchema::FromAvro(Footer(kAvroSchemaKey)));
      file_.avro_columns = schema->arrow();
    }

    KeyRange range{std::string(Footer(kMinRecordKeyKey)), std::string(Footer(kMaxRecordKeyKey))};
    if (!range.max.empty() && OrdersAlikeInJava(range.min) && OrdersAlikeInJava(range.max))
      key_range_ = std::move(range);
  }

  int64_t rows() const final { return file_.metadata->num_rows(); }
  int row_group_count() const override { return static_cast<int>(group_rows_.size()); }
  int64_t rows(int row_group) const override { return group_rows_[row_group]; }
  bool has_operation() const { return Root().FieldIndex(std::string(kOperationColumn)) >= 0; }

  bool MayMatch(int row_group, std::span<const ColumnFilter> filters) const override {
    return std::ranges::all_of(filters, [&](const ColumnFilter& filter) {
      // Damage that hides the statistics will show when the rows are read.
      return CatchParquet([&]() -> Result<bool> { return Range(row_group, filter.column).MayMatch(filter); })
          .ValueOr(true);
    });
  }

  bool MayContainKey(std::string_view record_key) const override {
    if (key_range_ && (record_key < key_range_->min || record_key > key_range_->max)) return false;
    std::call_once(bloom_filter_parsed_, [&] {
      const std::string_view type = Footer(kBloomFilterTypeKey);
      bloom_filter_ = BloomFilter::Parse(type.empty() ? "SIMPLE" : type, Footer(kBloomFilterKey));
    });
    return !bloom_filter_ || bloom_filter_->MayContain(record_key);
  }

  Result<std::string> AvroSchema() const override {
    if (!Footer(kAvroSchemaKey).empty()) return std::string(Footer(kAvroSchemaKey));
    const auto derive = [&]() -> Result<std::string> {
      std::shared_ptr<arrow::Schema> fields;
      ARROW_RETURN_NOT_OK(parquet::arrow::FromParquetSchema(file_.metadata->schema(), ArrowProperties(), &fields));
      std::vector<Column> columns;
      for (const auto& field : fields->fields()) {
        ARROW_ASSIGN_OR_RAISE(SqlType type, ToSqlType(*field));
        if (!IsMetaColumn(field->name())) columns.push_back({field->name(), std::move(type)});
      }
      ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr schema, TableSchema::FromColumns(columns, has_operation()));
      return schema->stored_avro();
    };
    return Annotate(CatchParquet(derive), file_.name);
  }

  Result<std::shared_ptr<arrow::Schema>> StoredSchema() const override {
    parquet::ArrowReaderProperties properties = ArrowProperties();
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::SECOND);
    std::shared_ptr<arrow::Schema> schema;
    ARROW_RETURN_NOT_OK(Damaged(file_.name, CatchParquet([&] {
                                  return parquet::arrow::FromParquetSchema(file_.metadata->schema(), properties,
                                                                           &schema);
                                })));
    return schema;
  }

  Result<std::unique_ptr<BatchStream>> Read(std::shared_ptr<arrow::Schema> wanted,
                                            std::vector<int> row_groups) const override {
    return std::make_unique<ParquetStream>(file_, std::move(wanted), std::move(row_groups));
  }

 private:
  const parquet::schema::GroupNode& Root() const { return *file_.metadata->schema()->group_node(); }

  // Empty if absent.
  std::string_view Footer(const char* key) const {
    const auto& footer = file_.metadata->key_value_metadata();
    const int index = footer ? footer->FindKey(key) : -1;
    return index < 0 ? std::string_view() : footer->value(index);
  }

  ValueRange Range(int row_group, const std::string& column) const {
    const int field = Root().FieldIndex(column);
    if (field < 0) return {.may_have_values = false};
    const parquet::schema::Node& node = *Root().field(field);
    if (!node.is_primitive() || node.is_repeated()) return {};

    const auto group = file_.metadata->RowGroup(row_group);
    const auto statistics = group->ColumnChunk(file_.metadata->schema()->ColumnIndex(node))->statistics();
    ValueRange range;
    if (statistics && statistics->HasNullCount()) {
      range.may_have_nulls = statistics->null_count() > 0;
      range.may_have_values = statistics->null_count() < group->num_rows();
    }
    if (statistics && statistics->HasMinMax() &&
        !parquet::arrow::StatisticsAsScalars(*statistics, &range.min, &range.max).ok()) {
      range.min = range.max = nullptr;
    }
    return range;
  }

  OpenFile file_;
  std::vector<int64_t> group_rows_;
  std::optional<KeyRange> key_range_;
  mutable std::once_flag bloom_filter_parsed_;
  mutable std::optional<BloomFilter> bloom_filter_;
};

Result<std::shared_ptr<BaseFileReader>> MakeReader(const OpenFile& file) {
  auto reader =
      CatchParquet([&]() -> Result<std::shared_ptr<BaseFileReader>> { return std::make_shared<ParquetReader>(file); });
  ARROW_RETURN_NOT_OK(Damaged(file.name, reader.status()));
  return reader;
}

}  // namespace

Result<std::shared_ptr<BaseFileReader>> BaseFileReader::Open(Storage& storage, std::string_view path,
                                                             std::optional<int64_t> expected_size) {
  ARROW_ASSIGN_OR_RAISE(auto file, storage.Open(path));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  if (expected_size && size != *expected_size) {
    return Damaged(storage.Describe(path), Status::IOError("it has ", size, " bytes, not ", *expected_size));
  }
  return MakeReader({.input = std::move(file), .name = storage.Describe(path), .is_remote = storage.traits().remote});
}

Result<std::shared_ptr<BaseFileReader>> BaseFileReader::Open(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                             std::string name) {
  return MakeReader({.input = std::move(file), .name = std::move(name)});
}

Result<std::unique_ptr<BatchStream>> BaseFileReader::ReadAll(std::shared_ptr<arrow::Schema> wanted) const {
  std::vector<int> row_groups(row_group_count());
  std::iota(row_groups.begin(), row_groups.end(), 0);
  return Read(std::move(wanted), std::move(row_groups));
}

}  // namespace aglet::hudi
