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
// partition gets whole files whatever order its rows come in.
class AppendWriter {
 public:
  AppendWriter(const WritePlan& plan, const FileOptions& options, TransactionSource transaction, const Runtime& runtime,
               int lanes);

  // Different lanes may be written at once.
  Status Write(int lane, const RecordBatchPtr& rows);
  // Closes all files. More rows may follow, in new ones.
  Status Finish();

 private:
  struct Partition {
    std::vector<RowRef> buffered;
    std::vector<SpillFile::Ticket> spilled;
    std::unique_ptr<NewGroupWriter> writer;
  };
  struct Lane {
    std::map<std::string, Partition> partitions;
    std::vector<RecordBatchPtr> batches;
    int64_t buffered_rows = 0;
    int64_t buffered_bytes = 0;
    int open_writers = 0;
    NewGroupWriter* current = nullptr;  // the only one with an unfinished row group
  };
  using Consumer = std::function<Status(const RecordBatchPtr&)>;

  Result<std::unique_ptr<NewGroupWriter>> NewWriter(const std::string& path) const;
  // Makes the partition's writer the lane's current one. False if the lane may open no more.
  Result<bool> Select(Lane& lane, const std::string& path, Partition& partition) const;
  Status WriteTo(NewGroupWriter& writer, const RecordBatchPtr& rows) const;
  Status TakeBuffered(const Lane& lane, Partition& partition, const Consumer& consume) const;
  Status Drain(Lane& lane);
  // Writes out the rows that wait in the lanes' shares of one partition, and closes the file.
  Status FinishFile(const std::string& path, const std::vector<std::pair<Lane*, Partition*>>& shares);

  const WritePlan& plan_;
  FileOptions options_;
  TransactionSource transaction_;
  int threads_;
  int64_t lane_bytes_;
  SpillFile spill_;
  std::vector<Lane> lanes_;
};

}  // namespace aglet::hudi
