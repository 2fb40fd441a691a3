#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/source.h"
#include "exec/bounded/failure.h"
#include "exec/bounded/library.h"
#include "exec/bounded/statement.h"

namespace aglet::exec::bounded {

// A source as a table function. Any of DuckDB's threads borrows an idle reader for one batch, so all of them have work
// even if there is only one reader.
class Input {
 public:
  Input(const Statement::Input& input, std::unique_ptr<Source> source, int threads, Failure& failure);

  // Takes the first stage, and with it the estimate.
  Status Start();
  int64_t estimated_rows() const { return estimated_rows_; }
  SourceProgress Progress() const { return source_->Progress(); }

  // After Start. It must outlive the database.
  Status Register(duckdb_connection connection);

 private:
  struct Cursor;

  static void Bind(duckdb_bind_info info);
  static void BeginScan(duckdb_init_info info);
  static void BeginThread(duckdb_init_info info);
  static void Scan(duckdb_function_info info, duckdb_data_chunk chunk);

  Status Fill(Cursor& cursor, duckdb_data_chunk chunk);
  // Leaves the cursor without a batch at the end.
  Status Advance(Cursor& cursor);
  // Null at the end.
  Result<std::unique_ptr<SplitReader>> BorrowReader();
  Result<std::optional<int64_t>> TakeStage();
  size_t ReadersAtOnce();

  const std::string name_;
  const std::shared_ptr<arrow::Schema> schema_;
  const bool in_order_;  // each reader is read to its end before the next
  const int64_t most_rows_;
  const std::unique_ptr<Source> source_;
  const int threads_;
  Failure& failure_;
  int64_t estimated_rows_ = 0;
  std::atomic<bool> scanned_ = false;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::deque<std::unique_ptr<SplitReader>> idle_;
  int borrowed_ = 0;
  int64_t rows_ = 0;
  bool ended_ = false;
};

}  // namespace aglet::exec::bounded
