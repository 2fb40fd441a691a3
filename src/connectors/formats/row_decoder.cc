#include "connectors/formats/row_decoder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "base/known_options.h"
#include "connectors/formats/declared_options.h"

namespace aglet::formats {
namespace {

int64_t TicksPerSecondOf(std::string_view unit) {
  int64_t ticks = 1;
  for (const std::string_view name : {"seconds", "millis", "micros", "nanos"}) {
    if (absl::AsciiStrToLower(unit) == name) return ticks;
    ticks *= 1000;
  }
  return 0;
}

}  // namespace

Status FormatOptions::RejectUnknown() const {
  Options own;
  for (const auto& [key, value] : request_.options.entries()) {
    if (key.starts_with(request_.option_prefix) || key.starts_with(own_prefix())) own.Set(key, value);
  }
  const std::vector<std::string> known = OptionKeys(request_.name, request_.option_prefix);
  return RejectUnknownOptions(own, std::vector<std::string_view>(known.begin(), known.end()));
}

void ForEachField(Field& field, const std::function<void(Field&)>& visit) {
  visit(field);
  for (Field& child : field.children) ForEachField(child, visit);
}

RowDecoder::RowDecoder(const FormatRequest& request)
    : rows_("", {.kind = TypeKind::kRow, .children = request.columns}), wanted_(request.wanted) {
  for (const Column& column : request.metadata) metadata_.emplace_back(column.name, column.type).skipped = true;
  for (Field& column : rows_.children) column.skipped = true;
  std::vector<Column> columns;
  for (const int index : wanted_) {
    Field& field = Wanted(index);
    field.skipped = false;
    columns.push_back({field.path(), field.type()});
  }
  schema_ = ToArrowSchema(columns);
}

Field& RowDecoder::Wanted(int index) {
  const size_t count = rows_.children.size();
  return std::cmp_less(index, count) ? rows_.children[index] : metadata_[index - count];
}

Status RowDecoder::Configure(FormatOptions& options) {
  ARROW_ASSIGN_OR_RAISE(tolerant_, options->GetBool(options.Key("ignore-parse-errors"), false));
  // Which rows are set aside must not depend on the columns that a query picks.
  if (tolerant_) {
    for (Field& column : rows_.children) column.skipped = false;
  }
  return Status::OK();
}

Status RowDecoder::ConfigureEpochUnits(FormatOptions& options) {
  const std::string key = options.OwnKey("epoch-unit");
  const std::string text = options->GetString(key, "");
  for (const std::string_view entry : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const size_t equals = entry.rfind('=');
    const bool general = equals == std::string_view::npos;
    const std::string_view column = general ? "" : absl::StripAsciiWhitespace(entry.substr(0, equals));
    const int64_t ticks = TicksPerSecondOf(absl::StripAsciiWhitespace(entry.substr(equals + 1)));
    bool found = general;
    ForEachField(rows_, [&](Field& field) {
      const TypeKind kind = field.type().kind;
      const bool is_timestamp = kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampLtz;
      if (general ? is_timestamp && field.encoding.ticks_per_second == 0
                  : field.path() == column && (is_timestamp || kind == TypeKind::kTime)) {
        field.encoding.ticks_per_second = ticks;
        found = true;
      }
    });
    if (ticks == 0 || !found) {
      return Status::Invalid("option '", key, "' must list seconds, millis, micros or nanos, for all timestamps or ",
                             "after the name of a TIME or TIMESTAMP column and '=', not '", entry, "'");
    }
  }
  return Status::OK();
}

void RowDecoder::Truncate(int64_t size) {
  rows_.Truncate(size);
  for (Field& field : metadata_) field.Truncate(size);
  if (std::cmp_greater(kinds_.size(), size)) kinds_.resize(size);
}

Status RowDecoder::Add(std::string_view message) {
  if (std::cmp_greater(message.size(), kMaxMessageBytes)) {
    return Status::Invalid("it is larger than the limit of ", kMaxMessageBytes >> 20, " MB");
  }
  const int64_t size = rows();
  Status status = Decode(message);
  if (!status.ok()) Truncate(size);
  return status;
}

Result<ChangeBatch> RowDecoder::Finish() {
  ChangeBatch batch;
  if (rows() == 0) return batch;
  arrow::ArrayDataVector columns;
  for (const int index : wanted_) {
    const size_t first = std::ranges::find(wanted_, index) - wanted_.begin();
    ARROW_ASSIGN_OR_RAISE(auto column, first < columns.size()
                                           ? Result<std::shared_ptr<arrow::ArrayData>>(columns[first])
                                           : Wanted(index).Finish());
    columns.push_back(std::move(column));
  }
  batch.rows = arrow::RecordBatch::Make(schema_, rows(), std::move(columns));
  if (std::ranges::any_of(kinds_, [](RowKind kind) { return kind != RowKind::kInsert; })) batch.kinds = kinds_;
  Truncate(0);
  return batch;
}

}  // namespace aglet::formats
