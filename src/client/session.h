// Aglet's public API: run Flink SQL, and watch and stop the jobs that it starts. Notices arrive through base/log.h.
#pragma once

#include <absl/time/time.h>

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "base/types.h"
#include "client/status.h"
#include "exec/job.h"

namespace aglet {

struct ResultHeader {
  enum class Layout {
    kRows,
    kListing,  // of SHOW or DESCRIBE: NULL is a blank
    kText,     // one value, to be shown as it is
  };

  std::vector<Column> columns;
  bool changelog = false;  // the rows come as they happen, and their kinds matter
  absl::TimeZone time_zone;
  int max_column_width = 0;
  Layout layout = Layout::kRows;
};

// Gets what statements give. Calls come from various threads, one at a time. An error ends the statement with it.
class ResultHandler {
 public:
  virtual ~ResultHandler() = default;

  // A query gives Begin, any number of Rows, and End unless it fails.
  virtual Status Begin(const ResultHeader& header) = 0;
  virtual Status Rows(const ChangeBatch& batch) = 0;
  virtual Status End() = 0;

  // Any other statement says what it did.
  virtual void Acknowledge(std::string_view message) = 0;
};

struct SessionOptions {
  // Endless statements end once they have read what existed at their start.
  bool until_caught_up = false;
  // Told, on the job's thread, when a job in the background fails; the session then carries on.
  std::function<void(const Status&)> on_job_failure;
  // If given, it reads and writes the rows of the loads that can be divided. An endless INSERT ends with such a load.
  std::shared_ptr<const Fleet> fleet;
};

struct JobInfo {
  int id = 0;
  std::string name;
  bool query = false;
  exec::JobProgress progress;
  TimePoint started;
  bool failed = false;
};

// A job that a script has started.
struct JobHandle {
  std::shared_ptr<exec::Job> job;
  std::string place;  // what goes before its errors
};

// How Submit runs a script.
struct Submission {
  ResultHandler& earlier;  // for all statements but the last
  ResultHandler& last;     // must outlive the job of a query
  // Told of each INSERT's job as it starts.
  std::function<void(JobHandle)> on_write;
  // Takes over the job of a last statement that is a query, which the session neither awaits, lists nor stops.
  std::function<void(JobHandle)> on_query;
  std::stop_token stop;  // acts as Interrupt
};

struct Completion {
  size_t typed_bytes = 0;               // before the cursor, which a candidate is to replace
  std::vector<std::string> candidates;  // sorted
};

// The methods up to Wait are for one thread. The others are safe from any.
class Session {
 public:
  explicit Session(const SessionOptions& options = {});
  ~Session();  // stops the jobs, and waits for them
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // The SET keys to start with, and for RESET to return to.
  Status SetDefaults(const Options& keys);

  // Refuses `script` if any of it does not parse or is not supported. Else runs its statements in order, up to QUIT or
  // the first that fails. An endless INSERT goes on in the background. When one of those fails, the session stops, and
  // its error is what Execute and Wait return.
  Status Execute(std::string_view script, ResultHandler& handler);
  // The same, for a caller that holds on to jobs, and reads a query's rows at its own pace.
  Status Submit(std::string_view script, const Submission& submission);
  bool quit() const;
  // The SET keys as they are now.
  const Options& keys() const;

  // Makes the rows a temporary table of the current database, in place of any that were registered under the name.
  Status Register(const std::string& name, const arrow::Schema& schema, arrow::RecordBatchVector batches);

  // The keywords and names that could be meant by the word that ends at `cursor`, in a statement being typed.
  Completion Complete(std::string_view text, size_t cursor) const;

  // Until every job has ended.
  Status Wait();

  // Those that have not ended.
  std::vector<JobInfo> Jobs() const;
  // Of those, all that have been in the background, and the last few other INSERTs. In the order of their start.
  StatusSnapshot Snapshot() const;

  // An endless job commits and ends well. A bounded one commits nothing, and its statement is Cancelled.
  void StopJob(int id);
  // Stops the jobs of the statement that is running, and makes Execute return after it.
  void Interrupt();
  // Stops every job, and runs no further statement.
  void Stop();
  bool stopped() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace aglet
