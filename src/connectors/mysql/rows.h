// Rows, from bytes to Arrow. In a result set and in the binlog alike, a row is a bitmap of nulls and then the values.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "connectors/mysql/bytes.h"
#include "connectors/mysql/column_builder.h"
#include "connectors/mysql/table.h"
#include "connectors/mysql/value.h"

namespace aglet::mysql {

// One value, undecoded, in the packet that brought it.
struct Cell {
  const ValueFormat* format = nullptr;  // none for NULL
  std::string_view bytes;
};

// A cell for each of Table::columns, and a last one that receives the columns which are not read.
using Row = std::vector<Cell>;
inline Row MakeRow(const Table& table) { return Row(table.columns.size() + 1); }

struct RowFormat {
  struct Field {
    ValueFormat format;
    uint32_t cell = 0;
  };

  std::vector<Field> fields;
  size_t first_null_bit = 0;

  // Takes one row from `bytes`. False if they end too soon.
  [[gnu::always_inline]] bool Split(ByteReader& bytes, Row& row) const {
    const std::string_view nulls = bytes.Take((first_null_bit + fields.size() + 7) / 8);
    if (!bytes.ok()) return false;
    size_t bit = first_null_bit;
    for (const Field& field : fields) {
      const bool is_null = (nulls[bit / 8] >> bit % 8 & 1) != 0;
      row[field.cell] = is_null ? Cell{} : Cell{&field.format, field.format.Take(bytes)};
      ++bit;
    }
    return bytes.ok();
  }
};

// The error for a row of more than kMaxRowBytes.
Status RowTooLarge(const Table& table, size_t bytes);

// Collects rows as a batch with the table's schema.
class RowBuilder {
 public:
  static Result<RowBuilder> Make(const Table& table);

  // Errors, such as a value that does not fit its column, show in Check.
  [[gnu::always_inline]] void Append(const Row& row) {
    if (rows_ == capacity_ && !Grow()) return;
    const Cell* cell = row.data();
    for (ColumnBuilder& column : columns_) {
      cell->format == nullptr ? column.Null() : ReadValue(*cell->format, cell->bytes, column);
      ++cell;
    }
    ++rows_;
  }

  int64_t rows() const { return rows_; }
  Status Check() const;
  // The rows so far, after which it is as new.
  Result<RecordBatchPtr> Finish();

 private:
  explicit RowBuilder(const Table& table) : table_(&table) {}
  bool Grow();

  const Table* table_;
  std::vector<ColumnBuilder> columns_;
  int64_t rows_ = 0;
  int64_t capacity_ = 0;
  int64_t expected_rows_ = 0;
  Status status_;
};

}  // namespace aglet::mysql
