#include "connectors/files/parquet_file.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/value_text.h"
#include "hudi/format/base_file.h"

namespace aglet::files {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;
using DataPtr = std::shared_ptr<arrow::ArrayData>;

constexpr int64_t kLeastRunRows = 4 * kBatchRows;

// How a declared column, or a part of one, is got from what a file stores.
struct Mapping {
  enum class Shift { kNone, kToWallClock, kToInstant };

  const SqlType* type = nullptr;
  std::string stored_name;
  TypePtr asked;  // the declared type, with the file's names for its fields
  Shift shift = Shift::kNone;
  std::vector<Mapping> children;
};

// Null if there is none. A name in other letters counts, unless one of the `declared` has just that.
Result<std::shared_ptr<arrow::Field>> FindField(const arrow::FieldVector& fields, const std::string& name,
                                                std::span<const Column> declared) {
  for (const auto& field : fields) {
    if (field->name() == name) return field;
  }
  std::shared_ptr<arrow::Field> found;
  for (const auto& field : fields) {
    if (!absl::EqualsIgnoreCase(field->name(), name) || FindColumn(declared, field->name())) continue;
    if (std::exchange(found, field))
      return Status::Invalid("two of the file's names differ from `", name, "` only in letter case");
  }
  return found;
}

Result<Mapping> Map(const Column& column, const std::shared_ptr<arrow::Field>& stored) {
  const SqlType& type = column.type;
  Mapping mapping{&type, stored ? stored->name() : column.name, type.ToArrow()};
  if (!stored) return mapping;
  const arrow::DataType& from = *stored->type();
  const bool is_timestamp = type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz;
  if (arrow::is_integer(from.id()) && (is_timestamp || type.kind == TypeKind::kTime || type.kind == TypeKind::kDate)) {
    return Status::Invalid("the file holds numbers of no known unit, not a ", type.ToString(),
                           "; declare a BIGINT and convert it in a computed column");
  }
  if (from.id() == arrow::Type::TIMESTAMP && is_timestamp) {
    const auto& timestamp = static_cast<const arrow::TimestampType&>(from);
    const bool is_instant = !timestamp.timezone().empty() || timestamp.unit() == arrow::TimeUnit::SECOND;
    if (is_instant != (type.kind == TypeKind::kTimestampLtz))
      mapping.shift = is_instant ? Mapping::Shift::kToWallClock : Mapping::Shift::kToInstant;
  }
  const bool is_map = mapping.asked->id() == arrow::Type::MAP;
  const arrow::FieldVector& parts = is_map && from.num_fields() == 1 ? from.field(0)->type()->fields() : from.fields();
  const bool is_row = type.kind == TypeKind::kRow;
  if (type.children.empty() || (!is_row && parts.size() != type.children.size())) return mapping;
  arrow::FieldVector fields;
  for (size_t i = 0; i < type.children.size(); ++i) {
    const Column& child = type.children[i];
    ARROW_ASSIGN_OR_RAISE(const auto part, is_row ? FindField(parts, child.name, type.children) : parts[i]);
    ARROW_ASSIGN_OR_RAISE(mapping.children.emplace_back(), Map(child, part));
    fields.push_back(arrow::field(is_row ? mapping.children[i].stored_name : child.name, mapping.children[i].asked));
  }
  mapping.asked = is_row   ? arrow::struct_(fields)
                  : is_map ? arrow::map(fields[0]->type(), fields[1]->type())
                           : arrow::list(fields[0]);
  return mapping;
}

// Moves timestamps between the zones, and cuts the digits that their type lacks.
Status AdjustTimestamps(const Mapping& mapping, absl::TimeZone zone, arrow::ArrayData& data) {
  const int64_t per_second = TicksPerSecond(*mapping.type);
  int64_t step = per_second;
  for (int digit = 0; digit < mapping.type->precision; ++digit) step /= 10;
  const auto shift = zone == absl::UTCTimeZone() ? Mapping::Shift::kNone : mapping.shift;
  if (step == 1 && shift == Mapping::Shift::kNone) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(data.buffers[1], data.buffers[1]->CopySlice(0, data.buffers[1]->size()));
  ZoneOffsets offsets(zone);
  for (int64_t& ticks : std::span(data.GetMutableValues<int64_t>(1), data.length)) {
    const int64_t seconds = FloorDivide(ticks, per_second);
    int64_t change = -FloorModulo(ticks, step);
    if (shift == Mapping::Shift::kToWallClock) change += offsets.At(seconds) * per_second;
    if (shift == Mapping::Shift::kToInstant) change += (offsets.InstantOf(seconds) - seconds) * per_second;
    if (__builtin_add_overflow(ticks, change, &ticks)) return Status::Invalid("a timestamp is out of range");
  }
  return Status::OK();
}

// From the type that was asked for to the declared one.
Result<DataPtr> ToDeclared(const Mapping& mapping, absl::TimeZone zone, const arrow::ArrayData& asked) {
  DataPtr data = asked.Copy();
  data->type = mapping.type->ToArrow();
  if (data->type->id() == arrow::Type::TIMESTAMP) ARROW_RETURN_NOT_OK(AdjustTimestamps(mapping, zone, *data));
  arrow::ArrayData* parent = data.get();
  if (data->type->id() == arrow::Type::MAP) {
    parent = (data->child_data[0] = data->child_data[0]->Copy()).get();
    parent->type = data->type->field(0)->type();
  }
  for (size_t i = 0; i < mapping.children.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(parent->child_data[i], ToDeclared(mapping.children[i], zone, *parent->child_data[i]));
  }
  return data;
}

class ParquetFile final : public FileReader {
 public:
  ParquetFile(const Settings& settings, std::string name, FileMark mark)
      : settings_(settings), name_(std::move(name)), mark_(mark) {}

  Status Open(Storage& storage, const FileTask& task) {
    const ListedFile& file = task.file;
    if (mark_.size == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(reader_, hudi::BaseFileReader::Open(storage, file.path, mark_.size));
    ARROW_ASSIGN_OR_RAISE(const auto stored, reader_->StoredSchema());
    ARROW_RETURN_NOT_OK(Annotate(MapColumns(stored->fields(), file.path), name_));
    arrow::FieldVector asked;
    for (const Mapping& mapping : mappings_) asked.push_back(arrow::field(mapping.stored_name, mapping.asked));
    asked_ = arrow::schema(std::move(asked));
    // A remote file's next group is fetched ahead by its one stream.
    least_run_rows_ = storage.traits().remote ? INT64_MAX : kLeastRunRows;
    int64_t first = 0;
    for (int group = 0; group < reader_->row_group_count(); first += reader_->rows(group++)) {
      const int64_t end = first + reader_->rows(group);
      if (end <= std::max(first, mark_.offset) || !reader_->MayMatch(group, filters_)) continue;
      if (const double at = FractionAt(first); at < task.begin || at >= task.end) continue;
      rows_to_read_ += end - first;
      groups_->push_back({group, first, end});
    }
    return Status::OK();
  }

  Result<Piece> Next() override {
    Piece piece{.notice = std::exchange(notice_, {})};
    if (group_ < groups_->size() && !stream_) ARROW_RETURN_NOT_OK(BeginRun(piece));
    piece.fraction = FractionRead();
    // The rest is handed over at once, since the first rows may take a large page's decompression.
    if (piece.rest) return piece;
    if (group_ < groups_->size()) {
      ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, stream_->Next());
      const auto [number, first, end] = (*groups_)[group_];
      row_ = std::max(row_, first);
      const int64_t known = std::clamp<int64_t>(mark_.offset - row_, 0, rows->num_rows());
      row_ += rows->num_rows();
      rows_read_ += rows->num_rows();
      mark_.offset = std::max(mark_.offset, row_);
      if (row_ == end) ++group_;
      if (known < rows->num_rows()) {
        ARROW_ASSIGN_OR_RAISE(rows, Annotate(Convert(*rows), name_));
        piece.batch.rows = known > 0 ? rows->Slice(known) : rows;
      }
      piece.fraction = FractionRead();
    }
    piece.last = group_ == groups_->size();
    piece.hands_over = !piece.last && group_ == run_end_;
    if (piece.last) {
      mark_.offset = reader_ ? reader_->rows() : 0;
      mark_.flags = FileMark::kFinished;
    }
    piece.mark = mark_;
    return piece;
  }

 private:
  struct RowGroup {
    int number;
    int64_t first;  // row
    int64_t end;
  };

  double FractionRead() const {
    return static_cast<double>(rows_read_) / std::max(1.0, static_cast<double>(rows_to_read_));
  }
  double FractionAt(int64_t row) const { return static_cast<double>(row) / static_cast<double>(reader_->rows()); }

  // Takes the next few groups, and leaves the others to a copy.
  Status BeginRun(Piece& piece) {
    std::vector<int> numbers;
    int64_t rows = 0;
    for (run_end_ = group_; run_end_ < groups_->size() && rows < least_run_rows_; ++run_end_) {
      const RowGroup& group = (*groups_)[run_end_];
      numbers.push_back(group.number);
      rows += group.end - group.first;
    }
    if (run_end_ < groups_->size()) {
      auto rest = std::make_shared<ParquetFile>(*this);
      rest->group_ = run_end_;
      rest->rows_read_ += rows;
      piece.rest = std::move(rest);
    }
    return reader_->Read(asked_, std::move(numbers)).Value(&stream_);
  }

  Status MapColumns(const arrow::FieldVector& stored, const std::string& path) {
    const std::vector<Column>& declared = settings_.stored_columns;
    arrow::FieldVector found;
    for (const Column& column : declared) {
      ARROW_ASSIGN_OR_RAISE(found.emplace_back(), FindField(stored, column.name, declared));
      if (found.back()) continue;
      if (absl::StrContainsIgnoreCase("/" + path, "/" + column.name + "="))
        return Status::Invalid("the column `", column.name, "` is in a folder's name; declare it in PARTITIONED BY");
      notice_ = fmt::format("{} has no column `{}`, which is read as NULL", name_, column.name);
    }
    if (std::ranges::count(found, nullptr) == std::ssize(found) && !stored.empty())
      return Status::Invalid("it has none of the declared columns; its first is `", stored[0]->name(), "`");
    for (const int index : settings_.wanted) {
      const Column& column = declared[index];
      ARROW_ASSIGN_OR_RAISE(mappings_.emplace_back(),
                            Annotate(Map(column, found[index]), "column `" + column.name + "`"));
      for (ColumnFilter filter : settings_.filters) {
        // Statistics say nothing about values that are changed after reading.
        if (filter.column != column.name || mappings_.back().asked->id() == arrow::Type::TIMESTAMP) continue;
        filter.column = mappings_.back().stored_name;
        filters_.push_back(std::move(filter));
      }
    }
    return Status::OK();
  }

  Result<RecordBatchPtr> Convert(const arrow::RecordBatch& rows) const {
    arrow::ArrayDataVector columns;
    arrow::FieldVector fields;
    for (int i = 0; i < rows.num_columns(); ++i) {
      const Column& column = settings_.stored_columns[settings_.wanted[i]];
      if (!column.type.nullable && rows.column_data(i)->GetNullCount() > 0)
        return Status::Invalid("column `", column.name, "` is NOT NULL, but has no value in some row");
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(),
                            ToDeclared(mappings_[i], settings_.parquet_zone, *rows.column_data(i)));
      fields.push_back(arrow::field(column.name, columns.back()->type));
    }
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows.num_rows(), std::move(columns));
  }

  const Settings& settings_;
  const std::string name_;
  FileMark mark_;
  std::shared_ptr<hudi::BaseFileReader> reader_;
  std::vector<Mapping> mappings_;  // for each wanted column
  std::vector<ColumnFilter> filters_;
  std::shared_ptr<arrow::Schema> asked_;
  std::shared_ptr<std::vector<RowGroup>> groups_ = std::make_shared<std::vector<RowGroup>>();  // to be read
  int64_t least_run_rows_ = 0;
  size_t group_ = 0;  // into groups_, as is the next
  size_t run_end_ = 0;
  int64_t row_ = 0;  // that the stream gives next, unless a group begins
  std::shared_ptr<hudi::BatchStream> stream_;
  int64_t rows_to_read_ = 0;
  int64_t rows_read_ = 0;
  std::string notice_;
};

}  // namespace

Result<std::unique_ptr<FileReader>> OpenParquetFile(const Settings& settings, Storage& storage, const FileTask& task,
                                                    FileMark mark) {
  auto reader = std::make_unique<ParquetFile>(settings, storage.Describe(task.file.path), mark);
  ARROW_RETURN_NOT_OK(reader->Open(storage, task));
  return reader;
}

}  // namespace aglet::files
