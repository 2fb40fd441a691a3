#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/row_kind_text.h"
#include "base/value_text.h"
#include "cli/escape_controls.h"
#include "cli/result_format.h"
#include "sql/unicode.h"

namespace aglet::cli {
namespace {

constexpr std::string_view kNull = "<NULL>";
// A table is as wide as its widest cells, so they are held until the end. Past this many bytes it is printed as it
// comes, with the widths that its types may need.
constexpr size_t kHeldBytes = 8 << 20;

// None for a type whose text has no bound.
std::optional<int> WidthOf(const SqlType& type) {
  const int fraction = type.precision == 0 ? 0 : type.precision + 1;
  switch (type.kind) {
    case TypeKind::kBoolean:
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt: return 6;
    case TypeKind::kInt: return 11;
    case TypeKind::kBigInt: return 20;
    case TypeKind::kDecimal: return type.precision + (type.precision == type.scale ? 3 : 2);
    case TypeKind::kDate: return 10;
    case TypeKind::kTime: return 8 + fraction;
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return 19 + fraction;
    default: return std::nullopt;
  }
}

class TableauFormat final : public ResultFormat {
 public:
  explicit TableauFormat(const ResultHeader& header)
      : header_(header), text_format_{TextStyle::kResult, header.time_zone} {
    if (header.changelog) names_.emplace_back("op");
    for (const Column& column : header.columns) names_.push_back(column.name);
    for (const std::string& name : names_)
      widths_.push_back(std::min(sql::DisplayWidth(name), header.max_column_width));
  }

  void Begin(std::string& out) override {
    if (header_.changelog) StartStreaming(out);
  }

  void Rows(const ChangeBatch& batch, std::string& out) override {
    const auto& arrays = batch.rows->columns();
    const bool listing = header_.layout == ResultHeader::Layout::kListing;
    std::string text;
    for (int64_t row = 0; row < batch.size(); ++row) {
      size_t column = 0;
      if (header_.changelog) Add(column++, RowKindText(batch.kind(row)), out);
      for (size_t i = 0; i < arrays.size(); ++i) {
        text.clear();
        AppendValueText(*arrays[i], row, header_.columns[i].type, text_format_, text);
        if (std::ranges::any_of(text, kIsControl)) text = EscapeControls(text);
        Add(column++, arrays[i]->IsValid(row) ? std::string_view(text) : listing ? "" : kNull, out);
      }
      if (!streaming_ && held_bytes_ > kHeldBytes) StartStreaming(out);
    }
    rows_ += batch.size();
  }

  void End(std::string& out) override {
    if (rows_ == 0 && !streaming_) {
      out += "Empty set\n";
      return;
    }
    if (!streaming_) PrintHeld(out);
    if (rows_ > 0) PrintRule(out);
    const std::string count = fmt::format("{} {}", rows_, rows_ > 1 ? "rows" : "row");
    out += header_.changelog ? "Received a total of " + count + "\n" : count + " in set\n";
  }

 private:
  void Add(size_t column, std::string_view text, std::string& out) {
    if (streaming_) return PrintCell(column, text, out);
    widths_[column] = std::max(widths_[column], std::min(sql::DisplayWidth(text), header_.max_column_width));
    held_.emplace_back(text);
    held_bytes_ += sizeof(std::string) + text.size();
  }

  void StartStreaming(std::string& out) {
    size_t column = header_.changelog ? 1 : 0;
    for (const Column& described : header_.columns) {
      widths_[column] = std::max({widths_[column], static_cast<int>(kNull.size()),
                                  WidthOf(described.type).value_or(header_.max_column_width)});
      ++column;
    }
    PrintHeld(out);
    streaming_ = true;
  }

  void PrintHeld(std::string& out) {
    PrintRule(out);
    for (size_t column = 0; column < names_.size(); ++column) PrintCell(column, names_[column], out);
    PrintRule(out);
    for (size_t i = 0; i < held_.size(); ++i) PrintCell(i % names_.size(), held_[i], out);
    held_.clear();
  }

  void PrintRule(std::string& out) const {
    for (const int width : widths_) out.append("+").append(width + 2, '-');
    out += "+\n";
  }

  void PrintCell(size_t column, std::string_view text, std::string& out) const {
    const int width = widths_[column];
    int used = sql::DisplayWidth(text);
    const bool cut = used > width;
    if (cut) {
      text = sql::FirstColumns(text, width - 3);
      used = sql::DisplayWidth(text) + 3;
    }
    out.append("| ").append(width - used, ' ').append(text).append(cut ? "... " : " ");
    if (column + 1 == widths_.size()) out += "|\n";
  }

  ResultHeader header_;
  TextFormat text_format_;
  std::vector<std::string> names_;
  std::vector<int> widths_;
  std::vector<std::string> held_;  // cells, row after row
  size_t held_bytes_ = 0;
  bool streaming_ = false;
  int64_t rows_ = 0;
};

class TextFormatter final : public ResultFormat {
 public:
  void Begin(std::string&) override {}
  void Rows(const ChangeBatch& batch, std::string& out) override {
    out.append(static_cast<const arrow::StringArray&>(*batch.rows->column(0)).GetView(0)).append("\n");
  }
};

}  // namespace

std::unique_ptr<ResultFormat> MakeTableauFormat(const ResultHeader& header) {
  if (header.layout == ResultHeader::Layout::kText) return std::make_unique<TextFormatter>();
  return std::make_unique<TableauFormat>(header);
}

}  // namespace aglet::cli
