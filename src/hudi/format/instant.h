// Instants, their times, and the names of their files.
//
// A time is yyyyMMddHHmmssSSS (in old tables without SSS), and times compare as strings. An instant leaves one file for
// each state: T.action.requested, T.action.inflight, then T.action, or from version 8 on T_C.action with the
// completion time C.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "hudi/format/table_config.h"

namespace aglet::hudi {

// What an instant was requested as. It keeps that action in every state, although on disk a compaction completes as
// "commit", a log compaction as "deltacommit" and a clustering as "replacecommit". Before version 8 a clustering is
// also requested as "replacecommit", and so loads as kReplaceCommit: ReadClusteringPlan tells the two apart.
enum class Action {
  kCommit,
  kDeltaCommit,
  kReplaceCommit,
  kCompaction,
  kLogCompaction,
  kClustering,
  kClean,
  kRollback,
  kSavepoint,  // has the time of the commit that it saves
  kRestore,
  kIndexing,
};

enum class State { kRequested, kInflight, kCompleted };

struct Instant {
  std::string time;
  Action action = Action::kCommit;
  State state = State::kRequested;
  std::string completion_time;  // once completed; before version 8 it is the file's modification time

  bool completed() const { return state == State::kCompleted; }
  // Whether it writes data files and completes with commit metadata.
  bool is_write() const { return action <= Action::kClustering; }
  bool is_completed_write() const { return is_write() && completed(); }
  // Whether its commit metadata may name replaced file groups.
  bool is_replace() const { return action == Action::kReplaceCommit || action == Action::kClustering; }
  bool operator==(const Instant&) const = default;
};

// Hudi's spellings: "deltacommit", "INFLIGHT".
std::string_view ActionName(Action action);
std::optional<Action> ParseAction(std::string_view name);
std::string_view StateName(State state);

// The action that names the file of `state`.
Action StoredAction(const TableConfig& config, Action action, State state);

std::string InstantFileName(const TableConfig& config, const Instant& instant);
// Nothing if the name is not an instant's. The action is the stored one.
std::optional<Instant> ParseInstantFileName(std::string_view name);

// In the zone of the table's timeline.
std::string FormatInstantTime(const TableConfig& config, TimePoint time);
Result<TimePoint> ParseInstantTime(const TableConfig& config, std::string_view time);
// The time one millisecond later.
Result<std::string> InstantTimeAfter(std::string_view time);

}  // namespace aglet::hudi
