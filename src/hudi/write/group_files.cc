#include "hudi/write/group_files.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

namespace aglet::hudi {
namespace {

constexpr int kKeptMetaColumns = 3;

Result<std::unique_ptr<BaseFileWriter>> CreateBaseFile(Transaction& transaction, WriteStat& stat, Codec codec) {
  ARROW_ASSIGN_OR_RAISE(DataFileSpec spec, transaction.AddFile(stat.partition, stat.file_id,
                                                               BaseFileName(stat.file_id, transaction.instant())));
  stat.path = spec.path;
  return BaseFileWriter::Create(transaction.table().storage(), std::move(spec), codec);
}

Status CloseBaseFile(BaseFileWriter& file, WriteStat& stat) {
  ARROW_ASSIGN_OR_RAISE(const WrittenFile written, file.Close());
  stat.file_size = written.bytes;
  stat.num_writes = written.rows;
  return Status::OK();
}

}  // namespace

Status NewGroupWriter::Write(const StoredRows& rows) {
  if (file_ && !bucket_) {
    const int64_t expected_growth = file_->bytes() * rows.data->num_rows() / std::max<int64_t>(file_->rows(), 1);
    if (file_->bytes() + expected_growth > options_.max_file_bytes) ARROW_RETURN_NOT_OK(Close());
  }
  if (!file_) {
    stat_ = {.partition = partition_, .file_id = bucket_ ? NewBucketFileId(*bucket_) : NewFileId()};
    ARROW_ASSIGN_OR_RAISE(file_, CreateBaseFile(transaction_, stat_, options_.codec));
  }
  return file_->Write(rows);
}

Status NewGroupWriter::Close() {
  if (!file_) return Status::OK();
  ARROW_RETURN_NOT_OK(CloseBaseFile(*std::exchange(file_, nullptr), stat_));
  stat_.num_inserts = stat_.num_writes;
  transaction_.AddStat(std::move(stat_));
  return Status::OK();
}

std::shared_ptr<arrow::Schema> RewriteColumns(const TableSchema& schema) {
  arrow::FieldVector fields = schema.stored_arrow()->fields();
  fields.erase(fields.begin() + kKeptMetaColumns, fields.begin() + schema.meta_column_count());
  return arrow::schema(std::move(fields));
}

StoredRows ToStoredRows(const arrow::RecordBatch& rewritten, const TableSchema& schema) {
  const auto& columns = rewritten.columns();
  return {.data = arrow::RecordBatch::Make(schema.arrow(), rewritten.num_rows(),
                                           arrow::ArrayVector(columns.begin() + kKeptMetaColumns, columns.end())),
          .keys = TextColumn(rewritten, kRecordKeyColumn),
          .commit_times = TextColumn(rewritten, kCommitTimeColumn),
          .sequence_numbers = TextColumn(rewritten, kSequenceNumberColumn)};
}

Result<WriteStat> RewriteSlice(Transaction& transaction, const FileSlice& slice, const std::string& file_id,
                               SliceRead read, const FileOptions& options) {
  const TableSchemaPtr& schema = transaction.schema();
  read.wanted = RewriteColumns(*schema);
  ARROW_ASSIGN_OR_RAISE(const auto rows, SliceReader::Open(transaction.table(), schema, slice, std::move(read)));
  WriteStat stat{.partition = slice.partition, .file_id = file_id, .previous_commit = slice.base_instant};
  ARROW_ASSIGN_OR_RAISE(const auto file, CreateBaseFile(transaction, stat, options.codec));
  ARROW_RETURN_NOT_OK(
      ForEachBatch(*rows, [&](const RecordBatchPtr& batch) { return file->Write(ToStoredRows(*batch, *schema)); }));
  ARROW_RETURN_NOT_OK(CloseBaseFile(*file, stat));
  const SliceReader::Counts counts = rows->counts();
  stat.num_inserts = counts.inserts;
  stat.num_updates = counts.updates;
  stat.num_deletes = counts.deletes;
  return stat;
}

}  // namespace aglet::hudi
