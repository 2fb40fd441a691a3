#include "hudi/write/group_files.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "base/chance.h"
#include "base/make_ahead.h"

namespace aglet::hudi {
namespace {

constexpr int kKeptMetaColumns = 3;

Result<std::unique_ptr<BaseFileWriter>> CreateBaseFile(FileTarget& target, WriteStat& stat, Codec codec) {
  ARROW_ASSIGN_OR_RAISE(DataFileSpec spec,
                        target.AddFile(stat.partition, stat.file_id, target.BaseFileName(stat.file_id)));
  stat.path = spec.path;
  return BaseFileWriter::Create(target.table().storage(), std::move(spec), codec);
}

Status CloseBaseFile(BaseFileWriter& file, WriteStat& stat) {
  ARROW_ASSIGN_OR_RAISE(const WrittenFile written, file.Close());
  stat.file_size = written.bytes;
  stat.num_writes = written.rows;
  return Status::OK();
}

}  // namespace

Result<LogWriter> LogWriter::Create(FileTarget& target, const FileSlice& slice) {
  const Table& table = target.table();
  const std::string& compaction = table.StateOf({slice.partition, slice.file_id}).pending_compaction;
  const LogFile log = NextLogFile(table.config(), slice, target.instant(), compaction);
  ARROW_ASSIGN_OR_RAISE(const DataFileSpec spec, target.AddFile(slice.partition, slice.file_id, log.name));
  ARROW_ASSIGN_OR_RAISE(auto file, LogFileWriter::Create(table.storage(), spec));
  return LogWriter(target, std::move(file),
                   {.partition = slice.partition,
                    .file_id = slice.file_id,
                    .path = spec.path,
                    .previous_commit = compaction.empty() ? slice.base_instant : compaction,
                    .base_file = slice.base_file && compaction.empty() ? slice.base_file->name : ""});
}

Status LogWriter::Write(const StoredRows& rows) {
  stat_.num_updates += rows.data->num_rows() - std::ranges::count_if(rows.kinds, IsRetraction);
  stat_.num_deletes += std::ranges::count(rows.kinds, RowKind::kDelete);
  return file_->Write(rows);
}

Status LogWriter::Close(int64_t inserts) {
  ARROW_ASSIGN_OR_RAISE(const WrittenFile written, file_->Close());
  stat_.file_size = written.bytes;
  stat_.num_writes = written.rows;
  stat_.num_inserts = inserts;
  stat_.num_updates -= inserts;
  stat_.num_deletes += written.deletes;
  target_->AddStat(stat_);
  return Status::OK();
}

Status NewGroupWriter::Write(const StoredRows& rows) {
  if (file_ && only_file_id_.empty()) {
    const int64_t expected_growth = file_->bytes() * rows.data->num_rows() / std::max<int64_t>(file_->rows(), 1);
    if (file_->bytes() + expected_growth > options_.max_file_bytes)
      ARROW_RETURN_NOT_OK(EndFile(/*meanwhile=*/!IsChanceSimulated()));
  }
  if (!file_) {
    stat_ = {.partition = partition_, .file_id = only_file_id_.empty() ? NewFileId() : only_file_id_};
    ARROW_ASSIGN_OR_RAISE(file_, CreateBaseFile(target_, stat_, options_.codec));
    if (logged_) {
      ARROW_ASSIGN_OR_RAISE(log_, LogWriter::Create(target_, SliceOfBaseFile(stat_)));
    }
  }
  if (log_) ARROW_RETURN_NOT_OK(log_->Write(rows));
  return file_->Write(rows);
}

Status NewGroupWriter::EndRowGroup() {
  if (!file_) return Status::OK();
  ARROW_RETURN_NOT_OK(file_->EndRowGroup());
  ended_bytes_ = file_->bytes();
  return Status::OK();
}

int64_t NewGroupWriter::buffered_bytes() const {
  constexpr int64_t kRowGroupBytes = int64_t{32} << 20;
  return file_ ? std::clamp<int64_t>(file_->bytes() - ended_bytes_, 0, kRowGroupBytes) : 0;
}

Status NewGroupWriter::EndFile(bool meanwhile) {
  if (closing_.valid()) ARROW_RETURN_NOT_OK(closing_.get());
  if (!file_) return Status::OK();
  ARROW_RETURN_NOT_OK(file_->EndRowGroup());
  ended_bytes_ = 0;
  auto close = [&target = target_, file = std::move(file_), log = std::exchange(log_, std::nullopt),
                stat = stat_]() mutable {
    ARROW_RETURN_NOT_OK(CloseBaseFile(*std::exchange(file, nullptr), stat));
    stat.num_inserts = stat.num_writes;
    target.AddStat(std::move(stat));
    return log ? std::exchange(log, std::nullopt)->Close(0) : Status::OK();
  };
  if (!meanwhile) return close();
  closing_ = std::async(std::launch::async, std::move(close));
  return Status::OK();
}

Status NewGroupWriter::Close() { return EndFile(/*meanwhile=*/false); }

int ThreadsForFiles(int threads, size_t files, int64_t bytes) {
  constexpr int64_t kSmallFileBytes = int64_t{1} << 20;
  constexpr int64_t kMiddlingFileBytes = int64_t{4} << 20;
  constexpr int kSyncingThreads = 16;
  const int64_t bytes_each = bytes / static_cast<int64_t>(files);
  if (threads == 1 || bytes_each >= kMiddlingFileBytes) return threads;
  return bytes_each < kSmallFileBytes ? std::max(threads, kSyncingThreads) : 2 * threads;
}

FileSlice SliceOfBaseFile(const WriteStat& stat) {
  BaseFile file = *ParseBaseFileName(FileNameOf(stat));
  file.size = stat.file_size;
  return {stat.partition, stat.file_id, file.instant, file};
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

Result<WriteStat> RewriteSlice(FileTarget& target, const FileSlice& slice, const std::string& file_id, SliceRead read,
                               const FileOptions& options, std::span<const StoredRows> appended) {
  const TableSchemaPtr& schema = target.schema();
  read.wanted = RewriteColumns(*schema);
  ARROW_ASSIGN_OR_RAISE(const auto rows, SliceReader::Open(target.table(), schema, slice, std::move(read)));
  WriteStat stat{.partition = slice.partition, .file_id = file_id, .previous_commit = slice.base_instant};
  ARROW_ASSIGN_OR_RAISE(const auto file, CreateBaseFile(target, stat, options.codec));
  ARROW_RETURN_NOT_OK(MakeAhead(
      SliceBytes(slice), [&] { return rows->Next(); },
      [&](const RecordBatchPtr& batch) { return file->Write(ToStoredRows(*batch, *schema)); }));
  const int64_t merged_rows = file->rows();
  for (const StoredRows& more : appended) ARROW_RETURN_NOT_OK(file->Write(more));
  ARROW_RETURN_NOT_OK(CloseBaseFile(*file, stat));
  const SliceReader::Counts counts = rows->counts();
  stat.num_inserts = counts.inserts + stat.num_writes - merged_rows;
  stat.num_updates = counts.updates;
  stat.num_deletes = counts.deletes;
  return stat;
}

}  // namespace aglet::hudi
