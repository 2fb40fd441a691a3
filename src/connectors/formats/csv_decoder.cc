#include "connectors/formats/csv_decoder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <utility>
#include "connectors/formats/utf8.h"

namespace aglet::formats {
namespace {

bool IsNamePart(char byte) { return absl::ascii_isalnum(byte) || !absl::ascii_isascii(byte); }

// Whether FoldName would give `folded`. It seldom looks past the first byte.
bool FoldsTo(std::string_view name, std::string_view folded) {
  for (const char byte : name) {
    if (!IsNamePart(byte)) continue;
    if (folded.empty() || folded[0] != absl::ascii_tolower(byte)) return false;
    folded.remove_prefix(1);
  }
  return folded.empty();
}

Result<std::optional<char>> ReadByte(const FormatOptions& options, const std::string& key,
                                     std::optional<char> fallback) {
  const std::optional<std::string> text = options->Find(key);
  if (!text) return fallback;
  if (text->size() != 1) return Status::Invalid("option '", key, "' must be one ASCII character, not '", *text, "'");
  return std::optional((*text)[0]);
}

Result<CsvDialect> ReadDialect(FormatOptions& options) {
  CsvDialect dialect;
  const std::string key = options.Key("field-delimiter");
  const std::string text = options->GetString(key, ",");
  if (text.size() == 1 || !absl::CUnescape(text, &dialect.delimiter)) dialect.delimiter = text;
  if (std::ranges::count_if(dialect.delimiter, [](char byte) { return (byte & 0xC0) != 0x80; }) != 1)
    return Status::Invalid("option '", key, "' must be one character, such as ';', '\\t' or '\\u0001', not '", text,
                           "'");
  const std::string quote_key = options.Key("quote-character");
  const std::string disable_key = options.Key("disable-quote-character");
  ARROW_ASSIGN_OR_RAISE(const bool unquoted, options->GetBool(disable_key, false));
  if (unquoted && options->Find(quote_key))
    return Status::Invalid("'", quote_key, "' and '", disable_key, "' cannot both be set");
  ARROW_ASSIGN_OR_RAISE(dialect.quote, ReadByte(options, quote_key, unquoted ? std::nullopt : std::optional('"')));
  ARROW_ASSIGN_OR_RAISE(dialect.escape, ReadByte(options, options.Key("escape-character"), std::nullopt));
  if (dialect.escape == dialect.quote) dialect.escape.reset();  // doubling is always understood
  const char first = dialect.delimiter[0];
  if (first == dialect.quote || first == dialect.escape || first == '\n' || first == '\r')
    return Status::Invalid("option '", key, "' must differ from the quote and escape characters and from a line end");
  ARROW_ASSIGN_OR_RAISE(dialect.comments, options->GetBool(options.Key("allow-comments"), false));
  return dialect;
}

}  // namespace

std::string FoldName(std::string_view name) {
  std::string folded;
  for (const char byte : name) {
    if (IsNamePart(byte)) folded += absl::ascii_tolower(byte);
  }
  return folded;
}

Status CsvDecoder::Configure(FormatOptions& options) {
  ARROW_RETURN_NOT_OK(RowDecoder::Configure(options));
  ARROW_RETURN_NOT_OK(ConfigureEpochUnits(options));
  ARROW_ASSIGN_OR_RAISE(settings_.dialect, ReadDialect(options));
  settings_.delimiter_key = options.Key("field-delimiter");
  settings_.delimiter_given = options->Find(settings_.delimiter_key).has_value();
  settings_.element_delimiter = options->GetString(options.Key("array-element-delimiter"), ";");
  settings_.null_literal = options->Find(options.Key("null-literal"));
  // Some distributions of Flink have 'ignore-first-line'.
  ARROW_ASSIGN_OR_RAISE(const bool skips_header, options->GetBool(options.Key("ignore-first-line"), false));
  settings_.header_key = options.OwnKey("header");
  ARROW_ASSIGN_OR_RAISE(const int header, options->GetChoice(settings_.header_key, {"auto", "true", "false"}));
  settings_.header = skips_header ? CsvSettings::Header::kPresent : static_cast<CsvSettings::Header>(header);
  settings_.skip_key = options.OwnKey("skip-lines");
  ARROW_ASSIGN_OR_RAISE(settings_.skip_lines, options->GetInt(settings_.skip_key, 0, 0, 1000));
  values_.emplace(options.own_prefix(), /*from_debezium=*/false);
  framing_ = Framing::Csv(settings_.dialect);

  for (const Column& column : columns()) {
    const SqlType& type = column.type;
    const bool flat = std::ranges::all_of(type.children, [](const Column& part) { return part.type.children.empty(); });
    if (!flat || type.kind == TypeKind::kMap || type.kind == TypeKind::kMultiset)
      return Status::Invalid("column `", column.name, "` is a ", type.ToString(), ", which CSV cannot hold");
    folded_names_.push_back(FoldName(column.name));
  }
  return Status::OK();
}

Status CsvDecoder::Decode(std::string_view message) {
  if (!IsUtf8(message)) return NotUtf8();
  absl::ConsumePrefix(&message, kByteOrderMark);
  if (layout_) return AddRecord(message);
  TextPlace place;
  records_.clear();
  framing_->Cut(message, Framing::End::kFinal, SIZE_MAX, place, records_);
  for (const Record& record : records_) ARROW_RETURN_NOT_OK(AddRecord(record.text));
  return Status::OK();
}

Status CsvDecoder::AddRecord(std::string_view record) {
  ARROW_RETURN_NOT_OK(cells_.Split(record, layout_ ? layout_->dialect : settings_.dialect));
  const size_t count = rows_.children.size();
  const size_t expected = layout_ && !layout_->header.empty() ? layout_->header.size() : count;
  const auto is_blank = [](const CsvCells::Cell& cell) {
    return !cell.quoted && absl::StripLeadingAsciiWhitespace(cell.text).empty();
  };
  if (layout_ && std::ranges::all_of(cells_, is_blank)) return Status::OK();
  // Files that were joined end to end have a header each. A lone name may well be a value.
  if (settings_.header != CsvSettings::Header::kAbsent && expected > 1) {
    const auto repeats = [](const CsvCells::Cell& cell, const std::string& name) { return FoldsTo(cell.text, name); };
    if (layout_ && !layout_->header.empty() && cells_.filled() == expected &&
        std::equal(cells_.begin(), cells_.begin() + std::ssize(layout_->header), layout_->header.begin(), repeats))
      return Status::OK();
    if (count > 1 && NamesAllColumns()) return OnHeader();
  }
  if (cells_.size() != expected && (cells_.size() < expected || cells_.filled() > expected))
    return WrongCount(expected);
  for (size_t i = 0; i < count; ++i) {
    Field& field = rows_.children[i];
    const CsvCells::Cell& cell = cells_[layout_ ? layout_->cell_of[i] : i];
    if (!field.skipped) ARROW_RETURN_NOT_OK(AddCell(cell.text, field, *values_));
  }
  rows_.EndRow();
  return Status::OK();
}

bool CsvDecoder::NamesAllColumns() const {
  return std::ranges::all_of(folded_names_, [&](const std::string& name) {
    return std::ranges::any_of(cells_, [&](const CsvCells::Cell& cell) { return FoldsTo(cell.text, name); });
  });
}

Status CsvDecoder::OnHeader() const {
  const bool in_order = std::ranges::equal(cells_, folded_names_, FoldsTo, &CsvCells::Cell::text);
  if (in_order && settings_.header == CsvSettings::Header::kPresent && !layout_) return Status::OK();
  return Status::Invalid("this is a header, ", layout_ || !in_order ? "and not that of the other rows" : "not a row",
                         ". If it is data after all, set '", settings_.header_key, "' = 'false'",
                         !layout_ && in_order ? "; 'true' leaves it out" : "");
}

Status CsvDecoder::WrongCount(size_t expected) const {
  const std::string& delimiter = (layout_ ? layout_->dialect : settings_.dialect).delimiter;
  return Status::Invalid("the row has ", cells_.size(), cells_.size() == 1 ? " field" : " fields", " between ",
                         Excerpt(delimiter), ", but the ", layout_ && !layout_->header.empty() ? "header" : "table",
                         " has ", expected,
                         cells_.size() == 1         ? "; see '" + settings_.delimiter_key + "'"
                         : cells_.size() > expected ? "; a value that holds the delimiter needs quotes"
                                                    : "");
}

Status CsvDecoder::AddCell(std::string_view text, Field& field, TextValues& values) const {
  const SqlType& type = field.type();
  if (settings_.null_literal && text == *settings_.null_literal) return field.AddNull();
  if (field.is_text()) return field.AddBytes(text);
  if (type.children.empty()) {
    const bool is_bytes = type.kind == TypeKind::kBinary || type.kind == TypeKind::kVarbinary;
    if (absl::StripLeadingAsciiWhitespace(text).empty() && !is_bytes) return field.AddNull();
    return values.Add(text, field);
  }
  const bool is_row = type.kind == TypeKind::kRow;
  if (text.empty()) return is_row ? field.AddNull() : field.EndList();
  size_t count = 0;
  for (const std::string_view part : absl::StrSplit(text, settings_.element_delimiter)) {
    if (!is_row || count < field.children.size())
      ARROW_RETURN_NOT_OK(AddCell(part, field.children[is_row ? count : 0], values));
    ++count;
  }
  if (!is_row) return field.EndList();
  field.EndRow();
  return count == field.children.size() ? Status::OK() : BadValue(field, text, "is not a valid " + type.ToString());
}

bool CsvDecoder::Accepts(size_t column, std::string_view text) const {
  const Field& declared = rows_.children[column];
  Field field(declared.path(), declared.type());
  field.encoding = declared.encoding;
  TextValues values = *values_;
  return AddCell(text, field, values).ok();
}

std::unique_ptr<RowDecoder> MakeCsvDecoder(const FormatRequest& request) {
  return std::make_unique<CsvDecoder>(request);
}

}  // namespace aglet::formats
