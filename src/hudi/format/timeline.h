// A table's active timeline.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "hudi/format/instant.h"
#include "hudi/format/table_config.h"
#include "hudi/format/undone.h"
#include "storage/storage.h"

namespace aglet::hudi {

// The instants that one listing found. It never changes: the calls that write change only the storage, and Reload
// shows their effect. Cheap to copy and thread-safe; pointers to instants live as long as any copy.
class Timeline {
 public:
  static Result<Timeline> Load(std::shared_ptr<Storage> storage, TableConfig config);
  // A newer snapshot, which keeps the config and what this one has learnt from the archive. Conflict if another writer
  // has upgraded or converted the table, which must then be opened anew.
  Result<Timeline> Reload() const;

  Storage& storage() const;
  const TableConfig& config() const;

  // Each instant in its highest state. All lists are in order of time.
  const std::vector<Instant>& instants() const;
  std::vector<Instant> CompletedWrites() const;
  std::vector<Instant> Completed(Action action) const;
  std::vector<Instant> Pending() const;
  std::vector<Instant> Pending(Action action) const;
  // The instant of that time, savepoints aside, or null.
  const Instant* Find(std::string_view time) const;

  // Instants that are in the archive and have files here all the same, which count for nothing and are in no other
  // list. An archival was cut short, or a paused writer has taken a step that another had taken for it long before.
  const std::vector<Instant>& leftovers() const;

  // In order of time.
  const std::vector<Undone>& undone() const;
  // How many attempts at the instant do not count.
  int UndoneAttempts(std::string_view time) const;
  // Whether the name shows that one of those wrote the data file.
  bool IsUndoneFile(std::string_view name) const;

  // Whether the instant is older than the active timeline's writes, savepointed ones aside.
  bool IsArchived(std::string_view time) const;
  // Whether what the instant wrote is part of the table: it is a completed write, or archived and not undone.
  bool IsCommitted(std::string_view time) const;
  // When a committed write completed; KeyError for any other. For an archived one this may read the archive, and where
  // that has no answer (as before version 8) it is `time` itself.
  Result<std::string> CompletionTime(std::string_view time) const;

  // A time for a new instant or a completion: `now`, or if that is not above `after` and every time and completion time
  // here, the first that is. It is unique if this snapshot was taken under the table lock.
  Result<std::string> NextTime(TimePoint now, std::string_view after = {}) const;

  // The table-relative path of the instant's file for `state`.
  std::string PathOf(const Instant& instant, State state) const;
  // That file's content. KeyError if it is gone.
  Result<std::string> Read(const Instant& instant, State state) const;
  // Spares the Reads of that file of these completed instants their round trips, as far as memory allows.
  void Prefetch(std::span<const Instant> instants, State state = State::kCompleted) const;

  // The three steps of an instant. Each makes its file whole and durable. Request fails with AlreadyExists if the
  // instant does. Start may be repeated.
  Result<Instant> Request(std::string time, Action action, std::string_view plan = {}) const;
  Result<Instant> Start(Instant instant, std::string_view content = {}) const;
  // AlreadyExists if it was published before with this completion time, which comes from NextTime.
  Result<Instant> Publish(Instant instant, std::string completion_time, std::string_view content) const;

  // Takes a started instant back to requested, as when a compaction's attempt is undone and its plan stays.
  Status RevertToRequested(const Instant& instant) const;
  // Removes a pending instant. Its data files must be gone first, or they become visible once archival passes it.
  Status DeletePending(const Instant& instant) const;

 private:
  struct Source;
  struct Snapshot;

  Timeline(std::shared_ptr<Source> source, std::shared_ptr<const Snapshot> snapshot);
  static Result<Timeline> List(std::shared_ptr<Source> source);
  Status SetLeftoversApart(std::span<const FileEntry> files, Snapshot& snapshot) const;

  std::shared_ptr<Source> source_;
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace aglet::hudi
