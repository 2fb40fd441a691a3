// Claims on a table that lapse when their owner dies: the table lock, and the heartbeat of a pending instant. Both are
// the files that Hudi's Java writers use. Java ignores their content, so ours name the owning process, and a successor
// on the same machine need not wait for a dead one's claim to expire.
//
// Neither is what keeps commits safe, since a paused owner outlives its lease. The commit log does that.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "hudi/format/timeline.h"
#include "storage/storage.h"

namespace aglet::hudi {

class TableLock {
 public:
  // Waits for the holder, for at most a few times the lock's lifetime. `storage` must outlive the lock.
  static Result<std::unique_ptr<TableLock>> Acquire(Storage& storage, Clock& clock);
  ~TableLock();
  TableLock(const TableLock&) = delete;
  TableLock& operator=(const TableLock&) = delete;

  // False once another writer has judged this one dead.
  Result<bool> IsHeld() const;

 private:
  TableLock(Storage& storage, const Clock& clock, TimePoint asked, std::string owner)
      : storage_(storage), clock_(clock), asked_(asked), owner_(std::move(owner)) {}

  Storage& storage_;
  const Clock& clock_;
  TimePoint asked_;
  std::string owner_;
};

// Renewed in the background until it is destroyed.
class Heartbeat {
 public:
  // Takes over from any earlier owner, so call it under the table lock. `storage` must outlive the heartbeat.
  static Result<std::unique_ptr<Heartbeat>> Start(Storage& storage, std::string_view instant);
  ~Heartbeat();

  // False once another writer has judged this one dead.
  Result<bool> IsHeld() const;

 private:
  Heartbeat(Storage& storage, std::string path, std::string owner);

  Storage& storage_;
  std::string path_;
  std::string owner_;
  std::shared_ptr<void> renewer_;
};

// Whether nobody is working on a pending instant any more.
Result<bool> IsAbandoned(const Timeline& timeline, const Instant& instant, const Clock& clock);

}  // namespace aglet::hudi
