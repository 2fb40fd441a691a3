// A table's columns, as Flink SQL, Avro and Arrow see them.
#pragma once

#include <arrow/type_fwd.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "base/types.h"

namespace aglet::hudi {

constexpr std::string_view kCommitTimeColumn = "_hoodie_commit_time";
constexpr std::string_view kSequenceNumberColumn = "_hoodie_commit_seqno";
constexpr std::string_view kRecordKeyColumn = "_hoodie_record_key";
constexpr std::string_view kPartitionPathColumn = "_hoodie_partition_path";
constexpr std::string_view kFileNameColumn = "_hoodie_file_name";
constexpr std::string_view kOperationColumn = "_hoodie_operation";  // only under changelog.enabled
// Nullable text, stored in this order before the data columns.
constexpr std::array kMetaColumns = {kCommitTimeColumn,    kSequenceNumberColumn, kRecordKeyColumn,
                                     kPartitionPathColumn, kFileNameColumn,       kOperationColumn};
// A data column: a row in which it is true is a delete.
constexpr std::string_view kIsDeletedColumn = "_hoodie_is_deleted";

bool IsMetaColumn(std::string_view name);

// The values of kOperationColumn: "I", "-U", "U" and "D".
std::string_view OperationName(RowKind kind);
std::optional<RowKind> ParseOperation(std::string_view name);

struct AvroType;
class TableSchema;
using TableSchemaPtr = std::shared_ptr<const TableSchema>;

// Immutable. Files are written with exactly its Avro schema, so a table that Spark made keeps Spark's spelling.
class TableSchema {
 public:
  // For a new table, as Flink would spell it. Refuses, by column, what Hudi cannot store.
  static Result<TableSchemaPtr> FromColumns(std::span<const Column> columns, bool has_operation);
  // Meta columns in the text are dropped, and kOperationColumn among them counts as `has_operation`.
  static Result<TableSchemaPtr> FromAvro(std::string_view text, bool has_operation = false);

  // The schema to write with when a script declares a table that exists. Stored columns keep their order, new ones are
  // appended as nullable, and a type widens if the declared one is wider. A declared type that is narrower, or another
  // view of the same values, leaves the stored one; any other is an error. With no change, avro() is the same text.
  Result<TableSchemaPtr> Evolve(std::span<const Column> declared) const;

  // The data columns, in the types that Flink reads from the Avro schema: TINYINT comes back as INT, VARCHAR(n) as
  // STRING, and our own TIMESTAMP_LTZ as TIMESTAMP. Writers take batches of arrow(); Conform makes them.
  const std::vector<Column>& columns() const { return columns_; }
  const std::shared_ptr<arrow::Schema>& arrow() const { return arrow_; }
  const std::string& avro() const { return avro_; }

  // The same with the meta columns in front.
  const std::shared_ptr<arrow::Schema>& stored_arrow() const { return stored_arrow_; }
  const std::string& stored_avro() const { return stored_avro_; }

  bool has_operation() const { return has_operation_; }
  int meta_column_count() const { return has_operation_ ? 6 : 5; }

  // The record of the data columns.
  const AvroType& avro_type() const { return *avro_type_; }

 private:
  TableSchema() = default;

  std::vector<Column> columns_;
  std::shared_ptr<arrow::Schema> arrow_;
  std::shared_ptr<arrow::Schema> stored_arrow_;
  std::string avro_;
  std::string stored_avro_;
  std::shared_ptr<const AvroType> avro_type_;
  bool has_operation_ = false;
};

}  // namespace aglet::hudi
