#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "client/session.h"
#include "python/activity.h"

namespace aglet::python {

// The rows of a statement, between the job that gives them and whoever reads them. A result that fits the buffer stays
// whole and can be read again. Any other holds up its job until it is read, and is gone as it is read.
class Query final : public ResultHandler, public Activity {
 public:
  explicit Query(bool until_caught_up) : until_caught_up_(until_caught_up) {}
  ~Query() override;

  Status Begin(const ResultHeader& header) override;
  Status Rows(const ChangeBatch& batch) override;
  Status End() override;
  void Acknowledge(std::string_view message) override;

  // Called at most once. A listing has no job.
  void Adopt(JobHandle handle);
  JobHandle handle() const;

  // Null if the statement gives no rows. A changelog has the column `op` first.
  std::shared_ptr<arrow::Schema> schema() const;
  bool changelog() const;
  bool endless() const;

  // Each waits for up to `longest`, and says whether the time has come. A failure has then been given.
  Result<bool> AwaitReadable(Duration longest);
  Result<bool> AwaitAll(Duration longest);  // gathers the rows meanwhile, whatever their size

  // The next batch, null at the end, or none yet. `position` counts the batches that this reader has had.
  Result<std::optional<RecordBatchPtr>> Next(int64_t& position, Duration longest);

  void Stop() override;
  bool ended() const override;

 private:
  // Waits until `holds` does, or the statement has ended.
  template <typename Condition>
  bool Await(std::unique_lock<std::mutex>& lock, Duration longest, Condition holds);
  bool full() const;

  const bool until_caught_up_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<arrow::Schema> schema_;
  bool changelog_ = false;
  bool endless_ = false;
  std::deque<RecordBatchPtr> batches_;
  int64_t dropped_ = 0;  // the batches that came before those
  int64_t bytes_ = 0;
  bool streams_ = false;
  bool keeps_all_ = false;
  bool stopped_ = false;
  bool complete_ = false;
  std::optional<Status> outcome_;
  JobHandle handle_;  // last, as its job uses the others
};

}  // namespace aglet::python
