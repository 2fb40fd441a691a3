#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/budget.h"
#include "base/gather.h"
#include "base/spill_file.h"
#include "hudi/write/group_files.h"
#include "hudi/write/transaction.h"

namespace aglet::hudi {

// Writes rows to new file groups without looking at their keys, each row once. It sorts them by partition, so that a
// partition gets whole files whatever order its rows come in.
class AppendWriter {
 public:
  // Is asked for each file. Thread-safe.
  using TargetSource = std::function<Result<FileTarget*>()>;

  AppendWriter(const WritePlan& plan, const FileOptions& options, TargetSource target, const Runtime& runtime,
               int lanes);

  // Different lanes may be written at once.
  Status Write(int lane, const RecordBatchPtr& rows);
  // Closes all files. More rows may follow, in new ones.
  Status Finish();

 private:
  // Counts a file among those that the process's appends keep open.
  struct OpenFile {
    OpenFile();
    ~OpenFile();
  };
  struct Partition {
    std::vector<RowRef> buffered;
    std::vector<SpillFile::Ticket> spilled;
    std::unique_ptr<NewGroupWriter> writer;
    std::unique_ptr<OpenFile> open_file;
  };
  struct Lane {
    std::map<std::string, Partition> partitions;
    std::vector<RecordBatchPtr> batches;
    int64_t buffered_rows = 0;
    int64_t buffered_bytes = 0;
    int open_writers = 0;
    NewGroupWriter* current = nullptr;  // the only one with an unfinished row group
  };
  struct HeldLane {
    explicit HeldLane(AppendWriter& writer);

    Lane lane;
    Status release_status;
    Holding holding;
  };
  using Consumer = std::function<Status(const RecordBatchPtr&)>;

  Result<std::unique_ptr<NewGroupWriter>> NewWriter(const std::string& path) const;
  // Makes the partition's writer the lane's current one. False if the lane may open no more.
  Result<bool> Select(Lane& lane, const std::string& path, Partition& partition) const;
  Status WriteTo(NewGroupWriter& writer, const RecordBatchPtr& rows) const;
  Status TakeBuffered(const Lane& lane, Partition& partition, const Consumer& consume) const;
  Status Add(Lane& lane, const RecordBatchPtr& rows);
  // Frees the lane's memory. Its rows go to their files if `to_files` and those can be opened, else to the disk.
  Status Drain(Lane& lane, bool to_files);
  // Writes out the rows that wait in the lanes' shares of one partition, and closes the file.
  Status FinishFile(const std::string& path, const std::vector<std::pair<Lane*, Partition*>>& shares);

  const WritePlan& plan_;
  FileOptions options_;
  TargetSource target_;
  Runtime runtime_;
  int64_t lane_bytes_;
  int64_t most_open_files_;  // in the process
  SpillFile spill_;
  std::deque<HeldLane> lanes_;
};

}  // namespace aglet::hudi
