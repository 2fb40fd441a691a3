#include "connectors/mysql/rows.h"

#include <arrow/array/data.h>

#include <algorithm>
#include <utility>

namespace aglet::mysql {

Status RowTooLarge(const Table& table, size_t bytes) {
  return Status::Invalid("a row of ", table.Name(), " takes ", bytes, " bytes, and the most that Aglet reads is ",
                         kMaxRowBytes >> 20, " MiB");
}

Result<RowBuilder> RowBuilder::Make(const Table& table) {
  RowBuilder builder(table);
  for (size_t i = 0; i < table.declared_types.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(auto column,
                          ColumnBuilder::Make(table.columns[i], table.declared_types[i], table.zone, table.json_style));
    builder.columns_.push_back(std::move(column));
  }
  return builder;
}

bool RowBuilder::Grow() {
  constexpr int64_t kLeastRows = 64;
  const int64_t capacity = std::max({kLeastRows, expected_rows_, capacity_ * 2});
  for (ColumnBuilder& column : columns_) status_ &= column.Reserve(capacity);
  if (status_.ok()) capacity_ = capacity;
  return status_.ok();
}

Status RowBuilder::Check() const {
  for (const ColumnBuilder& column : columns_) {
    if (!column.status().ok()) return Annotate(column.status(), "table " + table_->Name());
  }
  return status_;
}

Result<RecordBatchPtr> RowBuilder::Finish() {
  if (rows_ == 0) return nullptr;
  arrow::ArrayDataVector columns;
  for (ColumnBuilder& column : columns_) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), column.Finish());
  }
  arrow::ArrayDataVector outputs;
  for (const int column : table_->outputs) outputs.push_back(columns[column]);
  capacity_ = 0;
  expected_rows_ = std::min(rows_ + rows_ / 16, std::max(rows_, kBatchRows));
  return arrow::RecordBatch::Make(table_->schema, std::exchange(rows_, 0), std::move(outputs));
}

}  // namespace aglet::mysql
