#include "connectors/formats/csv_header.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <numeric>
#include <set>
#include "connectors/formats/utf8.h"

namespace aglet::formats {
namespace {

constexpr size_t kInspectedRecords = 50;
constexpr size_t kAbsent = SIZE_MAX;
constexpr std::string_view kUsualDelimiters[] = {",", ";", "\t", "|", "\x01"};

// Numbers, dates, addresses and generated keys.
bool LooksLikeValue(std::string_view text) {
  return std::ranges::count_if(text, absl::ascii_isdigit) * 2 > std::ssize(text) || absl::StrContains(text, '@');
}

std::string Spell(std::string_view delimiter) { return delimiter == "\x01" ? "'\\u0001'" : Excerpt(delimiter); }

class Inspector {
 public:
  explicit Inspector(const CsvDecoder& decoder)
      : decoder_(decoder), settings_(decoder.settings()), columns_(decoder.columns()) {
    layout_.dialect = settings_.dialect;
    layout_.cell_of.resize(columns_.size());
    std::iota(layout_.cell_of.begin(), layout_.cell_of.end(), 0);
  }

  Result<CsvLayout> Run(std::string_view head, Framing::End end) {
    ARROW_RETURN_NOT_OK(ReadRecords(head, end));
    if (records_.empty()) return layout_;
    ARROW_RETURN_NOT_OK(Annotate(Decide(), fmt::format("line {}", records_[0].line)));
    return layout_;
  }

 private:
  Status ReadRecords(std::string_view head, Framing::End end) {
    TextPlace place;
    Framing::Lines().Cut(head, end, settings_.skip_lines, place, records_);
    TextPlace after_hint = place;
    records_.clear();
    Framing::Lines().Cut(head.substr(place.offset), end, 1, after_hint, records_);
    // Excel's own way to name the delimiter.
    std::string_view hint = records_.empty() ? "" : absl::StripSuffix(absl::StripPrefix(records_[0].text, "\""), "\"");
    if (hint.size() == 5 && absl::StartsWithIgnoreCase(hint, "sep=")) {
      hint.remove_prefix(4);
      if (settings_.delimiter_given && hint != layout_.dialect.delimiter) {
        return Status::Invalid("line ", place.line, ": the file says that its delimiter is ", Spell(hint), ", but '",
                               settings_.delimiter_key, "' is ", Spell(layout_.dialect.delimiter));
      }
      layout_.dialect.delimiter = hint;
      place = after_hint;
    }
    layout_.start = place;
    layout_.first_line = std::max(place.line, settings_.skip_lines + 1);
    records_.clear();
    Framing::Csv(layout_.dialect).Cut(head.substr(place.offset), end, kInspectedRecords, place, records_);
    std::erase_if(records_, [&](const Record& record) {
      return Split(record) && std::ranges::all_of(cells_, [](const CsvCells::Cell& cell) {
               return absl::StripAsciiWhitespace(cell.text).empty();
             });
    });
    return Status::OK();
  }

  bool Split(const Record& record) { return cells_.Split(record.text, layout_.dialect).ok(); }

  // For each column, the cell that names it. Its exact name goes first, then one that differs in case, then any other.
  std::vector<size_t> MatchNames() const {
    std::vector<size_t> found(columns_.size(), kAbsent);
    std::vector<bool> taken(cells_.size());
    const auto match_by = [&](auto fold) {
      absl::flat_hash_map<std::string, size_t> free;
      for (size_t cell = 0; cell < cells_.size(); ++cell) {
        if (!taken[cell] && !cells_[cell].text.empty()) free.emplace(fold(cells_[cell].text), cell);
      }
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (found[i] != kAbsent) continue;
        if (const auto cell = free.extract(fold(columns_[i].name))) taken[found[i] = cell.mapped()] = true;
      }
    };
    match_by([](std::string_view name) { return std::string(name); });
    match_by([](std::string_view name) { return absl::AsciiStrToLower(name); });
    match_by([](std::string_view name) { return FoldName(name).empty() ? std::string(name) : FoldName(name); });
    return found;
  }

  size_t CountNames() const { return columns_.size() - std::ranges::count(MatchNames(), kAbsent); }

  bool IsHeader(const Record& record, const CsvDialect& dialect) {
    return cells_.Split(record.text, dialect).ok() && CountNames() == columns_.size();
  }

  // Whether there is a cell for each column.
  bool Fits() const { return cells_.size() >= columns_.size() && cells_.filled() <= columns_.size(); }

  CsvDialect With(std::string_view delimiter) const {
    CsvDialect dialect = layout_.dialect;
    dialect.delimiter = delimiter;
    return dialect;
  }

  Status Decide() {
    const Record& first = records_[0];
    if (!IsUtf8(first.text) && !decoder_.tolerant()) return NotUtf8();
    const bool may_have_header = settings_.header != CsvSettings::Header::kAbsent;
    if (may_have_header && IsHeader(first, layout_.dialect)) return TakeHeader(MatchNames());
    for (const std::string_view delimiter : kUsualDelimiters) {
      if (!may_have_header || !IsHeader(first, With(delimiter))) continue;
      if (settings_.delimiter_given) return WrongDelimiter(delimiter);
      layout_.dialect.delimiter = delimiter;
      return TakeHeader(MatchNames());
    }
    ARROW_RETURN_NOT_OK(CheckDelimiter());
    if (!may_have_header) return Status::OK();
    for (const Record& record : std::span(records_).subspan(1)) {
      if (!IsHeader(record, layout_.dialect)) continue;
      return Status::Invalid(Excerpt(first.text), " stands above the header in line ", record.line, "; set '",
                             settings_.skip_key, "' = '", record.line - 1, "', or '", settings_.header_key,
                             "' = 'false' if all is data");
    }
    if (settings_.header == CsvSettings::Header::kPresent) {
      ARROW_RETURN_NOT_OK(cells_.Split(first.text, layout_.dialect));
      return TakeHeaderByPlace();
    }
    return Split(first) ? CheckIsData() : Status::OK();
  }

  // The last record stands for the rows, in case that the first is a title.
  Status CheckDelimiter() {
    if (std::ranges::any_of(records_, [&](const Record& one) { return Split(one) && Fits(); })) return Status::OK();
    for (const std::string_view delimiter : kUsualDelimiters) {
      if (cells_.Split(records_.back().text, With(delimiter)).ok() && cells_.size() > 1 && Fits())
        return WrongDelimiter(delimiter);
    }
    return Status::OK();
  }

  Status WrongDelimiter(std::string_view found) const {
    return Status::Invalid("the fields are separated by ", Spell(found), ", not by ", Spell(layout_.dialect.delimiter),
                           "; set '", settings_.delimiter_key, "' = ", Spell(found));
  }

  Status TakeHeader(std::vector<size_t> cell_of) {
    layout_.cell_of = std::move(cell_of);
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view name = cells_[layout_.cell_of[i]].text;
      if (!name.empty() && std::ranges::count(cells_, name, &CsvCells::Cell::text) > 1)
        return Status::Invalid("the header has ", Excerpt(name), " twice");
    }
    const size_t count = std::max(cells_.filled(), columns_.size());
    for (size_t i = 0; i < count; ++i) layout_.header.push_back(FoldName(cells_[i].text));
    layout_.first_line = records_[0].line + 1;
    const auto is_spaced = [](const CsvCells::Cell& cell) { return !cell.quoted && cell.text.starts_with(' '); };
    layout_.dialect.spaced =
        count > 1 && std::all_of(cells_.begin() + 1, cells_.begin() + std::ssize(layout_.header), is_spaced);
    return Status::OK();
  }

  // The user has said that it is a header. Its other names are taken to stand in the order of the columns.
  Status TakeHeaderByPlace() {
    const std::vector<size_t> found = MatchNames();
    bool in_order = Fits();
    for (size_t i = 0; i < found.size(); ++i) in_order &= found[i] == i || found[i] == kAbsent;
    if (in_order) return TakeHeader(layout_.cell_of);
    return Status::Invalid("the header ", Excerpt(records_[0].text), " has no column `", FirstMissing(),
                           "`, and its fields are not those of the table in order; declare the columns by its names");
  }

  const std::string& FirstMissing() const {
    const std::vector<size_t> found = MatchNames();
    return columns_[std::ranges::find(found, kAbsent) - found.begin()].name;
  }

  Status CheckIsData() {
    const std::string advice = fmt::format(
        "set '{}' = 'true' if it is a header whose fields are the table's columns in "
        "order, or 'false' if it is data",
        settings_.header_key);
    const std::string shown = Excerpt(records_[0].text);
    if (CountNames() > 0)
      return Status::Invalid(shown, " looks like a header, but has no column `", FirstMissing(), "`; ", advice);
    if (!CouldBeNames()) return Status::OK();
    std::vector<bool> named;
    bool fails = false;
    for (size_t i = 0; i < std::min(cells_.size(), columns_.size()); ++i) {
      named.push_back(!cells_[i].text.empty());
      if (!named.back() || decoder_.Accepts(i, "text")) continue;
      if (decoder_.Accepts(i, cells_[i].text)) return Status::OK();
      fails = true;
    }
    const bool fits = Fits();
    // Flink's users skip a header in this way. It is then counted and kept like any unreadable row.
    if ((fails || !fits) && decoder_.tolerant()) return Status::OK();
    if (!fits) {
      return Status::Invalid(shown, " has ", cells_.size(), " of the table's ", columns_.size(),
                             " fields. If it is a title, set '", settings_.skip_key, "'; see also '",
                             settings_.delimiter_key, "' and '", settings_.header_key, "'");
    }
    if (fails || HeadsValues(named)) return Status::Invalid(shown, " looks like a header with other names; ", advice);
    layout_.notice = fmt::format("line {} is read as a row, though nothing shows that {} is no header; {}",
                                 records_[0].line, shown, advice);
    return Status::OK();
  }

  bool CouldBeNames() const {
    std::set<std::string_view> names;
    return std::ranges::all_of(cells_, [&](const CsvCells::Cell& cell) {
      return cell.text.empty() || (!LooksLikeValue(cell.text) && names.insert(cell.text).second);
    });
  }

  // Whether a word in the first record stands above nothing but values.
  bool HeadsValues(std::vector<bool> candidates) {
    std::vector<bool> has_value(candidates.size());
    for (const Record& record : std::span(records_).subspan(1)) {
      if (!Split(record)) continue;
      for (size_t i = 0; i < std::min(candidates.size(), cells_.size()); ++i) {
        if (cells_[i].text.empty()) continue;
        has_value[i] = candidates[i] = candidates[i] && LooksLikeValue(cells_[i].text);
      }
    }
    return std::ranges::count(has_value, true) > 0;
  }

  const CsvDecoder& decoder_;
  const CsvSettings& settings_;
  const std::vector<Column>& columns_;
  CsvLayout layout_;
  std::vector<Record> records_;  // the first that are not empty
  CsvCells cells_;               // of the one that was last split
};

}  // namespace

Result<CsvLayout> InspectCsv(std::string_view head, Framing::End end, const CsvDecoder& decoder) {
  return Inspector(decoder).Run(head, end);
}

}  // namespace aglet::formats
