#include "connectors/mysql/metadata.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "base/row_kind_text.h"

namespace aglet::mysql {

std::vector<Column> Metadata(const TableDefinition& /*table*/) {
  const SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
  return {{"database_name", text}, {"table_name", text}, {"op_ts", {TypeKind::kTimestampLtz, 3}}, {"row_kind", text}};
}

MetadataColumns::MetadataColumns(const ScanRequest& request, std::string database, std::string table)
    : database_(std::move(database)), table_(std::move(table)) {
  for (int position = 0; position < std::ssize(request.columns); ++position) {
    const auto index = request.columns[position] - std::ssize(request.table.columns);
    if (index >= 0) columns_.emplace_back(request.table.metadata[index]).position = position;
  }
}

Status MetadataColumns::AddTo(ChangeBatch& batch, std::span<const uint32_t> seconds) const {
  if (batch.size() == 0) return Status::OK();
  for (const MetadataColumn& column : columns_) {
    ARROW_ASSIGN_OR_RAISE(const auto values, Make(column, batch, seconds));
    ARROW_ASSIGN_OR_RAISE(batch.rows, batch.rows->AddColumn(column.position, column.column.name, values));
  }
  return Status::OK();
}

Result<std::shared_ptr<arrow::Array>> MetadataColumns::Make(const MetadataColumn& column, const ChangeBatch& batch,
                                                            std::span<const uint32_t> seconds) const {
  if (column.key == "row_kind") {
    arrow::StringBuilder kinds;
    for (int64_t row = 0; row < batch.size(); ++row) ARROW_RETURN_NOT_OK(kinds.Append(RowKindText(batch.kind(row))));
    return kinds.Finish();
  }
  if (column.key != "op_ts")
    return arrow::MakeArrayFromScalar(arrow::StringScalar(column.key == "table_name" ? table_ : database_),
                                      batch.size());

  arrow::TimestampBuilder times(column.column.type.ToArrow(), arrow::default_memory_pool());
  ARROW_RETURN_NOT_OK(times.Reserve(batch.size()));
  for (int64_t row = 0; row < batch.size(); ++row)
    times.UnsafeAppend(seconds.empty() ? 0 : seconds[row] * int64_t{1000});
  return times.Finish();
}

}  // namespace aglet::mysql
