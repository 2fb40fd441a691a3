#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/formats/csv_cells.h"
#include "connectors/formats/row_decoder.h"

namespace aglet::formats {

struct CsvSettings {
  enum class Header { kAuto, kPresent, kAbsent };

  CsvDialect dialect;
  bool delimiter_given = false;
  std::string element_delimiter;
  std::optional<std::string> null_literal;
  Header header = Header::kAuto;
  int64_t skip_lines = 0;
  // The options' names, for messages.
  std::string delimiter_key;
  std::string header_key;
  std::string skip_key;
};

// What the start of a file tells about its rows.
struct CsvLayout {
  CsvDialect dialect;
  TextPlace start;                  // after the lines that are skipped, in which quotes mean nothing
  int64_t first_line = 1;           // of the rows
  std::vector<size_t> cell_of;      // for each column
  std::vector<std::string> header;  // as FoldName gives it; empty if there is none
  std::string notice;               // about what was decided for the user
};

// Without what people vary when they write a name: letter case, spaces and punctuation.
std::string FoldName(std::string_view name);

// A message is any number of rows, whose fields are in the order of the columns.
class CsvDecoder final : public RowDecoder {
 public:
  using RowDecoder::RowDecoder;

  Status Configure(FormatOptions& options) override;
  const CsvSettings& settings() const { return settings_; }
  const std::vector<Column>& columns() const { return rows_.type().children; }

  // From now on each message is one record of such a file, and one whose fields are all empty is no row.
  void UseLayout(std::shared_ptr<const CsvLayout> layout) { layout_ = std::move(layout); }

  // Whether `text` could be a value of the column.
  bool Accepts(size_t column, std::string_view text) const;

 private:
  Status Decode(std::string_view message) override;
  Status AddRecord(std::string_view record);
  Status AddCell(std::string_view text, Field& field, TextValues& values) const;
  Status WrongCount(size_t expected) const;
  bool NamesAllColumns() const;
  Status OnHeader() const;

  CsvSettings settings_;
  std::optional<TextValues> values_;
  std::optional<Framing> framing_;
  std::shared_ptr<const CsvLayout> layout_;
  std::vector<std::string> folded_names_;
  std::vector<Record> records_;
  CsvCells cells_;
};

std::unique_ptr<RowDecoder> MakeCsvDecoder(const FormatRequest& request);

}  // namespace aglet::formats
