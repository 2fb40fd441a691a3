#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/gather.h"
#include "base/spill_file.h"
#include "hudi/write/group_files.h"

namespace aglet::hudi {

// Gives the transaction to write in, beginning one if need be. Thread-safe.
using TransactionSource = std::function<Result<Transaction*>()>;

// Writes rows to new file groups without looking at their keys, each row once. It sorts them by partition, so that a
// partition gets whole files whatever order its rows come in. One serves each thread.
class AppendWriter {
 public:
  AppendWriter(const WritePlan& plan, const FileOptions& options, TransactionSource transaction, int64_t memory_bytes)
      : plan_(plan), options_(options), transaction_(std::move(transaction)), memory_bytes_(memory_bytes) {}

  Status Write(const RecordBatchPtr& rows);
  // Closes all files. More rows may follow, in new ones.
  Status Finish();

 private:
  struct Partition {
    std::vector<RowRef> buffered;
    std::vector<SpillFile::Ticket> spilled;
    std::unique_ptr<NewGroupWriter> writer;
  };

  Status Drain(bool finish);
  Status DrainPartition(const std::string& path, Partition& partition, bool may_open);
  Status WriteRows(const std::string& path, Partition& partition, const RecordBatchPtr& rows);

  const WritePlan& plan_;
  FileOptions options_;
  TransactionSource transaction_;
  int64_t memory_bytes_;

  std::map<std::string, Partition> partitions_;
  std::vector<RecordBatchPtr> batches_;
  int64_t buffered_rows_ = 0;
  int64_t buffered_bytes_ = 0;
  SpillFile spill_;
  int open_writers_ = 0;
  NewGroupWriter* current_ = nullptr;  // the only one with an unfinished row group
};

}  // namespace aglet::hudi
