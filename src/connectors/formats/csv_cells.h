#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/formats/framing.h"

namespace aglet::formats {

// The fields of one CSV record, without their quotes and escapes.
class CsvCells {
 public:
  struct Cell {
    std::string_view text;
    bool quoted = false;
  };

  // The cells are valid as long as `record` is, until the next call.
  Status Split(std::string_view record, const CsvDialect& dialect);

  size_t size() const { return cells_.size(); }
  const Cell& operator[](size_t index) const { return cells_[index]; }
  auto begin() const { return cells_.begin(); }
  auto end() const { return cells_.end(); }

  // Without the empty ones at the end, which a spreadsheet adds for columns that it once held.
  size_t filled() const;

 private:
  // Reads the cell that `rest` starts with, and leaves what follows it.
  Status TakeCell(std::string_view& rest, const CsvDialect& dialect);

  std::vector<Cell> cells_;
  std::string unescaped_;  // has room for the whole record, so it never moves
};

}  // namespace aglet::formats
