// Writing the data files of a transaction.
#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "hudi/format/base_file.h"
#include "hudi/format/log_file.h"
#include "hudi/read/slice_reader.h"
#include "hudi/write/file_target.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

// Writes the next log of a slice.
class LogWriter {
 public:
  static Result<LogWriter> Create(FileTarget& target, const FileSlice& slice);

  Status Write(const StoredRows& rows);
  Status Delete(const arrow::StringArray& keys, const arrow::Array* ordering) { return file_->Delete(keys, ordering); }
  // So many of the rows have keys that no other file of the commit counts as new.
  Status Close(int64_t inserts);

  const std::string& path() const { return stat_.path; }

 private:
  LogWriter(FileTarget& target, std::unique_ptr<LogFileWriter> file, WriteStat stat)
      : target_(&target), file_(std::move(file)), stat_(std::move(stat)) {}

  FileTarget* target_;
  std::unique_ptr<LogFileWriter> file_;
  WriteStat stat_;
};

// Writes new file groups in one partition, beginning another whenever a file is full.
class NewGroupWriter {
 public:
  // With `only_file_id`, there is that one group, however large. With `logged`, each group also gets its rows in a log.
  NewGroupWriter(FileTarget& target, std::string partition, const FileOptions& options, std::string only_file_id = {},
                 bool logged = false)
      : target_(target),
        partition_(std::move(partition)),
        options_(options),
        only_file_id_(std::move(only_file_id)),
        logged_(logged) {}

  Status Write(const StoredRows& rows);
  // Frees the memory of the open file.
  Status EndRowGroup();
  Status Close();

  // Of the group that took the last rows.
  const std::string& file_id() const { return stat_.file_id; }
  // The most that EndRowGroup would free.
  int64_t buffered_bytes() const;

 private:
  // Closes the open file, in the background if `meanwhile`. Either way, the one before it is closed first.
  Status EndFile(bool meanwhile);

  FileTarget& target_;
  std::string partition_;
  FileOptions options_;
  std::string only_file_id_;
  bool logged_;

  std::unique_ptr<BaseFileWriter> file_;
  int64_t ended_bytes_ = 0;  // its size at the last EndRowGroup
  std::optional<LogWriter> log_;
  WriteStat stat_;
  std::future<Status> closing_;  // of a full file, which would otherwise keep its thread waiting for the store
};

// How many files to write at once, if together they have so many bytes. Small files spend their time waiting for the
// disk, which syncs many about as fast as one.
int ThreadsForFiles(int threads, size_t files, int64_t bytes);

// The slice that a base file begins.
FileSlice SliceOfBaseFile(const WriteStat& stat);

// What a rewrite reads: the data columns and the meta columns that unchanged rows keep.
std::shared_ptr<arrow::Schema> RewriteColumns(const TableSchema& schema);
StoredRows ToStoredRows(const arrow::RecordBatch& rewritten, const TableSchema& schema);

// Merges a slice into the next base file of the group `file_id`, for copy-on-write and compaction alike. `read` gives
// the memory and any unwritten changes. `appended` rows follow as they are. The caller adds the stat to the
// target.
Result<WriteStat> RewriteSlice(FileTarget& target, const FileSlice& slice, const std::string& file_id, SliceRead read,
                               const FileOptions& options, std::span<const StoredRows> appended = {});

}  // namespace aglet::hudi
