#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "base/options.h"
#include "base/sink.h"
#include "catalog/hive/hive_sync.h"

namespace aglet::hive {

// Syncs a table beside the job that writes it. The job never waits for the metastore between its start and its end: a
// sync that fails draws a warning, and is tried again until it has caught up.
class BackgroundSync {
 public:
  // Checks the settings, and that the metastore answers, before the table is made. `options` are the table's.
  //
  // This and Start pass over a failure to reach the metastore if the settings say so, or if this process has synced the
  // table before, as when a job opens it again after a conflict.
  static Result<std::unique_ptr<BackgroundSync>> Open(const Options& options, SyncSettings settings,
                                                      std::shared_ptr<Storage> storage, int threads);
  ~BackgroundSync() { stop_.request_stop(); }

  // Makes the entries of the table, which exists by now.
  Status Start();
  void AfterCommit();
  // Syncs once more, or with `hurry` tries to for a few seconds. The rows are committed whatever comes of it, and a job
  // that reported failure would be run again, so a failure is a warning that says how to catch up.
  void Finish(bool hurry);

  // Safe from any thread.
  SinkProgress Progress() const;

 private:
  BackgroundSync() = default;

  void Run();
  void Note(const Status& outcome);

  std::string location_;
  std::string command_;  // that does the same
  bool ignore_errors_ = false;
  std::stop_source stop_;
  std::unique_ptr<metastore::Metastore> metastore_;
  std::optional<HiveSync> sync_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  bool committed_ = true;  // the last run may have left work
  bool finishing_ = false;
  std::optional<Status> outcome_;  // of the final sync
  SinkProgress progress_{.hive_sync = SinkProgress::Sync{}};
  std::jthread thread_;
};

}  // namespace aglet::hive
