// Mending a table beside its job.
//
// Each commit is made under the table lock, from reading the table's position to publishing, and writes the rows that
// the source had at that position. So it overwrites nothing newer, and a busy job cannot starve it. The job waits for
// the lock, and if its own pending commit relied on what was mended, it reads those changes again.
#pragma once

#include "hudi/write/committer.h"
#include "verify/true_rows.h"

namespace aglet::verify {

class Repair {
 public:
  // Refuses a table that other jobs fill too. The arguments must outlive it.
  static Result<Repair> Begin(const Sides& sides, const Snapshot& snapshot);

  Status Mend(TrueRows& truth);

  // Once the table equals its source at the snapshot's position, stores that if none is stored, so that the job need
  // not load the table again. Returns whether it did.
  Result<bool> StorePosition();

 private:
  Repair(const Sides& sides, const Snapshot& snapshot, hudi::Committer committer)
      : sides_(&sides), snapshot_(&snapshot), committer_(std::move(committer)), unchanged_since_(snapshot.table) {}

  // These two are called under the lock.
  Result<std::string> CurrentPosition() const;
  Status MendSome(TrueRows& truth, hudi::KeySet& keys);
  Status RunPendingPlans();

  const Sides* sides_;
  const Snapshot* snapshot_;
  hudi::Committer committer_;
  hudi::Table unchanged_since_;  // but by this repair, if the table has no position
};

}  // namespace aglet::verify
