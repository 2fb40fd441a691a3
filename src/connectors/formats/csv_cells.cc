#include "connectors/formats/csv_cells.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "connectors/formats/text_values.h"

namespace aglet::formats {
namespace {

// As Jackson, which Flink uses, reads what follows the escape character.
char Unescape(char letter) {
  const size_t known = std::string_view("0nrt").find(letter);
  return known == std::string_view::npos ? letter : "\0\n\r\t"[known];
}

}  // namespace

Status CsvCells::Split(std::string_view record, const CsvDialect& dialect) {
  cells_.clear();
  unescaped_.clear();
  unescaped_.reserve(record.size());
  const bool simple = dialect.delimiter.size() == 1 && !(dialect.escape && record.find(*dialect.escape) != record.npos);
  const char delimiter = dialect.delimiter[0];
  while (true) {
    if (simple && (record.empty() || record[0] != dialect.quote)) {
      size_t size = 0;
      while (size < record.size() && record[size] != delimiter) ++size;
      cells_.emplace_back().text = record.substr(0, size);
      record.remove_prefix(size);
    } else {
      ARROW_RETURN_NOT_OK(TakeCell(record, dialect));
    }
    if (record.empty()) return Status::OK();
    record.remove_prefix(dialect.delimiter.size());
    while (dialect.spaced && record.starts_with(' ')) record.remove_prefix(1);
  }
}

Status CsvCells::TakeCell(std::string_view& rest, const CsvDialect& dialect) {
  const std::string_view whole = rest;
  const bool quoted = !rest.empty() && rest[0] == dialect.quote;
  rest.remove_prefix(quoted ? 1 : 0);
  const char stop = quoted ? *dialect.quote : dialect.delimiter[0];
  const char escape = dialect.escape.value_or(stop);
  const size_t start = unescaped_.size();
  size_t size = 0;
  while (true) {
    while (size < rest.size() && rest[size] != stop && rest[size] != escape) ++size;
    if (size == rest.size()) break;
    const bool last = size + 1 == rest.size();
    if (rest[size] == stop ? quoted && !last && rest[size + 1] == stop : !last) {
      (unescaped_ += rest.substr(0, size)) += rest[size] == stop ? stop : Unescape(rest[size + 1]);
      rest.remove_prefix(size + 2);
      size = 0;
    } else if (rest[size] == stop && (quoted || rest.substr(size).starts_with(dialect.delimiter))) {
      break;
    } else {
      ++size;
    }
  }
  std::string_view text = rest.substr(0, size);
  if (unescaped_.size() > start) text = std::string_view(unescaped_ += text).substr(start);
  cells_.push_back({text, quoted});
  rest.remove_prefix(size);
  if (!quoted) return Status::OK();
  if (rest.empty()) return Status::Invalid("the field ", Excerpt(whole), " has no closing quote");
  rest.remove_prefix(1);
  while (!rest.empty() && absl::ascii_isblank(rest[0]) && rest[0] != dialect.delimiter[0]) rest.remove_prefix(1);
  if (rest.empty() || rest.starts_with(dialect.delimiter)) return Status::OK();
  return Status::Invalid("the field ", Excerpt(whole), " goes on after its closing quote; a quote within quotes is ",
                         "written twice");
}

size_t CsvCells::filled() const {
  size_t count = cells_.size();
  while (count > 0 && cells_[count - 1].text.empty()) --count;
  return count;
}

}  // namespace aglet::formats
