// Where rows come from. A source is a series of stages, each read to its end before the next begins.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/change_batch.h"
#include "base/clock.h"
#include "base/column_filter.h"
#include "base/result.h"
#include "base/runtime.h"
#include "base/table_definition.h"

namespace aglet {

// How far sources have been read, by the name of each. A value is a versioned JSON object and holds no secret.
using Positions = std::map<std::string, std::string>;

struct ScanRequest {
  TableDefinition table;
  // In output order; none for count(*). Indices into table.columns, and past their end into table.metadata.
  std::vector<int> columns;
  std::vector<ColumnFilter> filters;
  bool batch_mode = false;   // execution.runtime-mode: read what exists once and end, or refuse
  Duration commit_interval;  // the backlog of a source that has no natural one lasts this long
  Runtime runtime;
};

// One share of a stage. Used by one thread at a time, and destroyed before its source.
class SplitReader {
 public:
  struct Step {
    ChangeBatch batch;  // may be empty
    // After this batch the reader is at a barrier: a commit may be cut here. Never inside a source transaction.
    bool at_barrier = true;
    bool finished = false;  // implies at_barrier
  };

  virtual ~SplitReader() = default;

  // Waits no more than about 50 ms for new rows, so that the caller can commit or stop on time.
  virtual Result<Step> Next() = 0;
};

enum class StageKind {
  kLoad,     // the rows that exist, all inserts, each primary key at most once over all runs of this load
  kBacklog,  // the changes that had happened when this stage began
  kLive,     // changes as they happen, without end
};

struct Stage {
  StageKind kind = StageKind::kLoad;
  // Read in parallel, at most Runtime::threads of them. Rows of different readers are in no order.
  std::vector<std::unique_ptr<SplitReader>> readers;
  // A guess that costs nothing, by which a join finds its smaller side. Ten times too many or too few still helps.
  std::optional<int64_t> estimated_rows;
  // If there are several readers, not even the rows of one are in an order that means anything.
  bool unordered = false;
};

struct SourceTraits {
  bool bounded = false;
  bool retracts = false;  // may give other kinds than inserts
  // The table's primary key is really unique in a kLoad stage, and the changes of each key come in the order they
  // happened. A declared key alone proves neither.
  bool keyed = false;
  bool system_of_record = false;  // its rows are the current truth, even when it is read only once
  // It gives a key's new row as +U with no -U before it, and a -D may hold only the key, or name one that is not there.
  bool upserts = false;
};

struct SourceProgress {
  std::optional<double> loaded_fraction;  // of a first load, counting earlier runs
  std::optional<Duration> lag;            // behind the source's own clock; zero when there is nothing to read
  int64_t rejected = 0;                   // the messages or lines that this run has set aside as unreadable
};

// Opening a source checks all that can be checked without reading rows, so that a sink is made only for a sound one.
class Source {
 public:
  virtual ~Source() = default;

  virtual SourceTraits traits() const = 0;

  // Called at most once, before the first stage, and only on an endless source. Goes on from its own entry in
  // `stored`, if there is one, and returns the name under which its position is to be kept.
  virtual Result<std::string> Resume(const Positions& stored) = 0;

  // The next stage, or none when the source has ended. A kLoad stage is left out once it is complete.
  virtual Result<std::optional<Stage>> NextStage() = 0;

  // Covers exactly the batches returned so far. Called only while every reader rests at a barrier.
  virtual std::string Position() const = 0;

  // The last Position has been stored. Called while every reader still rests; it must not wait for a server.
  virtual void Committed() {}

  // Safe from any thread.
  virtual SourceProgress Progress() const = 0;
};

}  // namespace aglet
