// Where the records of a text end. Nothing here looks at values, so it is several times as quick as decoding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aglet::formats {

struct CsvDialect {
  std::string delimiter = ",";  // one character, of one or more bytes
  std::optional<char> quote = '"';
  std::optional<char> escape;
  bool comments = false;
  bool spaced = false;  // spaces after a delimiter belong to no value
};

struct Record {
  std::string_view text;  // without its line end
  int64_t line = 1;       // on which it starts
};

// A place between records.
struct TextPlace {
  int64_t offset = 0;
  int64_t line = 1;
  bool in_array = false;  // inside a JSON array of documents

  bool operator==(const TextPlace&) const = default;
};

// A line ends with LF, CRLF or CR.
class Framing {
 public:
  static Framing Lines() { return Framing(Kind::kLines); }
  // Lines, but for those that end in quotes. Empty ones and comments are left out.
  static Framing Csv(CsvDialect dialect) { return Framing(Kind::kCsv, std::move(dialect)); }
  // For a file that starts with `head`: a document a line, which keeps a bad line from spoiling the next; or else
  // documents that are laid out freely, perhaps in arrays.
  static Framing Json(std::string_view head);

  enum class End {
    kMoreFollows,
    kMayGrow,  // a last record is taken only if it shows that it is whole
    kFinal,
  };

  // Appends the whole records that `text`, which lies at `place`, starts with, up to `most` in all. Moves `place`.
  void Cut(std::string_view text, End end, size_t most, TextPlace& place, std::vector<Record>& records) const;

  // Whether a record that no line end follows may be the start of a longer one.
  bool needs_line_end() const { return kind_ == Kind::kLines || kind_ == Kind::kCsv; }

 private:
  enum class Kind { kLines, kCsv, kJsonLines, kJsonDocuments };

  explicit Framing(Kind kind, CsvDialect dialect = {.quote = std::nullopt})
      : kind_(kind), dialect_(std::move(dialect)) {}

  Kind kind_;
  CsvDialect dialect_;
};

}  // namespace aglet::formats
