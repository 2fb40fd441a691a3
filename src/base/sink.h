// Where rows go. Nothing written is visible before Commit, which makes rows and position durable together.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/change_batch.h"
#include "base/outage.h"
#include "base/result.h"
#include "base/runtime.h"
#include "base/source.h"
#include "base/table_definition.h"

namespace aglet {

struct WriteRequest {
  TableDefinition table;  // batches have exactly its columns and types
  bool bounded = false;
  bool retracts = false;
  // The columns that carry a keyed source's primary key unchanged, if the plan proves that (see SourceTraits::keyed).
  std::vector<std::string> source_key;
  bool system_of_record = false;  // the source's trait
  bool overwrite = false;         // INSERT OVERWRITE
  // PARTITION (k = v): one row holding the named columns, or null. The batches already carry these values.
  RecordBatchPtr static_partition;
  Runtime runtime;
};

struct NamedPosition {
  std::string name;
  std::string value;
};

struct CommitSummary {
  std::string instant;  // empty if there were no rows, so that only the position was stored
  int64_t files = 0;
  int64_t bytes = 0;
};

// The work that goes on beside a sink's commits.
struct SinkProgress {
  struct Compaction {
    int64_t commits = 0;  // that are not yet in base files
    int64_t plans = 0;    // made, and not yet carried out
  };
  struct Sync {
    std::optional<TimePoint> succeeded_at;
    bool failing = false;
  };

  std::optional<Compaction> compaction;  // of a merge-on-read table
  std::optional<Sync> hive_sync;
  std::optional<Incident> last_error;
};

// Destroying a sink removes whatever it has not committed. After any error, that is all it is good for; if the error
// IsConflict, a new sink can do the work again from the stored position.
class Sink {
 public:
  virtual ~Sink() = default;

  // As of opening.
  virtual const Positions& positions() const = 0;

  // Before the first Write of each stage. `position_name` is the one that Commit will get; empty if bounded.
  virtual Status BeginStage(StageKind kind, int lanes, const std::string& position_name) = 0;

  // Thread-safe, though calls for one lane may wait for each other. Blocks while buffers are flushed.
  virtual Status Write(int lane, const ChangeBatch& batch) = 0;

  // Called while no Write runs.
  virtual Result<CommitSummary> Commit(const std::optional<NamedPosition>& position) = 0;

  // After the last commit. Waits for background work on the table, or with `hurry` leaves it for the next run.
  virtual Status Finish(bool hurry) = 0;

  // Safe from any thread.
  virtual SinkProgress Progress() const { return {}; }
};

}  // namespace aglet
