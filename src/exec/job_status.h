// What a job shows to those who watch it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/sink.h"

namespace aglet::exec {

enum class Phase {
  kWaiting,     // for its turn
  kOpening,     // its sources and its table, and restoring state
  kLoading,     // a first load, or all of a bounded statement
  kCatchingUp,  // with the changes that it found at its start
  kFollowing,
  kStopping,
  kStopped,
  kFinished,
  kFailed,
  kHalted,  // a pipeline's table that cannot go on until something is changed
};

struct CommitInfo {
  TimePoint time;
  std::string instant;
  int64_t rows = 0;
  int64_t files = 0;
  int64_t bytes = 0;
  Duration took{};
};

// What a job has done. Its counts only rise, so rows that are read again after a conflict count twice as read.
struct JobHistory {
  static constexpr size_t kRecentCommits = 10;

  int64_t rows_read = 0;
  int64_t rows_rejected = 0;
  std::array<int64_t, 4> rows_committed{};  // by RowKind
  int64_t commits = 0;
  int64_t bytes_committed = 0;
  std::vector<CommitInfo> recent_commits;  // oldest first
  // When all that had been read was last in the table. It moves on while there is nothing to commit.
  std::optional<TimePoint> checkpoint;
  std::optional<SinkProgress::Compaction> compaction;
  std::optional<SinkProgress::Sync> hive_sync;
  std::optional<Incident> last_error;
};

// It holds nothing of the script but the table's name, and what errors say.
struct JobStatus {
  std::string id;    // given by the job's owner
  std::string name;  // of its table, or "SELECT"
  Phase phase = Phase::kWaiting;
  std::optional<double> loaded_fraction;
  std::optional<Duration> lag;
  std::optional<TimePoint> checkpoint_due;  // while it follows
  int64_t memory_budget_bytes = 0;
  JobHistory history;
};

}  // namespace aglet::exec
