#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hudi/read/slice_reader.h"

namespace aglet::hudi {

// The time from which the cleaner has left the table whole, or "". Tells only whether that is later than `wanted`.
Result<std::string> EarliestWhole(const Table& table, const std::string& wanted);

struct ScanOptions {
  std::shared_ptr<arrow::Schema> wanted;  // meta and data columns, in the table's types
  std::vector<ColumnFilter> filters;      // rows that fail one may be left out
  std::string as_of;
  std::string changed_since;  // if given, only the rows last changed at that instant or later
  bool read_optimized = false;
};

// A read of a whole table, which several threads share.
class TableScan : public std::enable_shared_from_this<TableScan> {
 public:
  static Result<std::shared_ptr<TableScan>> Plan(const Table& table, const TableSchemaPtr& schema, ScanOptions options,
                                                 const Runtime& runtime);
  // The same for slices that Plan has found.
  static std::shared_ptr<TableScan> Of(const Table& table, const TableSchemaPtr& schema, ScanOptions options,
                                       std::vector<FileSlice> slices, const Runtime& runtime);

  const std::vector<FileSlice>& slices() const { return slices_; }
  // How many streams to read at once.
  int threads() const { return threads_; }
  // Together the streams give each row once. One that finds no task left takes turns at another's, which spreads the
  // work that is done on the last rows.
  ChangeStream NewStream();
  double fraction_begun() const;
  // From the sizes of the files, so it may be several times off.
  int64_t estimated_rows() const { return estimated_rows_; }

 private:
  struct Task {
    size_t slice;
    int part;
    int parts;
  };

  class Reading;  // of a task, by any number of streams

  TableScan(Table table, TableSchemaPtr schema, ScanOptions options)
      : table_(std::move(table)), schema_(std::move(schema)), options_(std::move(options)) {}

  using Opening = std::future<Result<std::unique_ptr<SliceReader>>>;

  MergeBudget Budget(const Runtime& runtime) const;
  Result<std::unique_ptr<SliceReader>> OpenTask(const Task& task) const;
  // Null after the last. `opening` has the tasks that the stream has taken ahead.
  Result<std::unique_ptr<SliceReader>> OpenNextTask(std::deque<Opening>& opening);
  std::shared_ptr<Reading> Begin(std::unique_ptr<SliceReader> reader);
  void End(const std::shared_ptr<Reading>& reading);
  // Null if none is under way that may be shared.
  std::shared_ptr<Reading> LeastShared();
  Result<ChangeBatch> KeepChanged(RecordBatchPtr rows) const;

  Table table_;
  TableSchemaPtr schema_;
  ScanOptions options_;
  std::vector<FileSlice> slices_;
  std::vector<Task> tasks_;
  std::atomic<size_t> next_task_ = 0;
  int threads_ = 1;
  int64_t memory_bytes_ = 0;
  int64_t estimated_rows_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Reading>> shared_;
};

}  // namespace aglet::hudi
