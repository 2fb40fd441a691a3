#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/rows.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// Decodes one table's row events into changes. After an error it is of no use but to Finish.
class RowEventDecoder {
 public:
  static Result<RowEventDecoder> Make(const Table& table);

  // `columns` is as in MappedTable. A column of the table that is not in `layout` is NULL.
  Status OnTableMap(std::string_view columns, std::span<const LayoutColumn> layout);
  // Adds each change's key to `keys`, if given.
  Status OnRows(const Event& event, std::vector<Key>* keys);

  int64_t rows() const { return builder_.rows(); }

  // The first `rows` changes. The rest are dropped.
  Result<ChangeBatch> Finish(int64_t rows);

 private:
  RowEventDecoder(const Table& table, RowBuilder builder);
  Status BindColumns(std::string_view description, std::span<const LayoutColumn> layout);
  Status SplitRow(ByteReader& reader, Row& row) const;
  Status SplitPartialUpdate(ByteReader& reader);
  void Add(RowKind kind, const Row& row, std::vector<Key>* keys);
  bool IsSameRow() const;

  const Table* table_;
  RowBuilder builder_;
  std::vector<RowKind> kinds_;

  std::string mapped_columns_;  // the part of the table map from which format_ was made
  RowFormat format_;
  std::vector<uint32_t> json_cells_;       // for each JSON column of the row
  std::vector<std::string> changed_json_;  // by cell
  Row before_;
  Row after_;
};

}  // namespace aglet::mysql
