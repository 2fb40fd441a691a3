// The numbered records .hoodie/.aux/aglet/<sequence>, which decide every commit that Aglet makes.
//
// A writer creates the next record, if it is absent, before it publishes a commit or a plan, or undoes a write. So of
// two writers that both believe they hold the table lock only one goes on, a successor can finish what a dead writer
// had decided, and positions outlive the archival of the commits that reached them. docs/on-disk.md gives the layout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/source.h"
#include "hudi/format/commit_metadata.h"
#include "storage/storage.h"

namespace aglet::hudi {

// What Aglet remembers about a table.
struct Ledger {
  Positions positions;
  // The latest commit that the positions rest on. If it is undone, they are void.
  std::string instant;
  // The position whose unfinished first load wrote all the table's rows up to `instant`, if one did.
  std::string sole_loader;
};

struct CommitRecord {
  struct Commit {
    std::string instant;
    std::string completion_time;
    CommitMetadata metadata;
  };

  struct Plan {
    std::string instant;
    Action action;
    std::string content;
  };

  int64_t sequence = 0;  // from 1
  Ledger ledger;
  // What it decides, if anything. Whoever finds this to be the latest record sees it done before making the next.
  std::optional<Commit> commit;
  std::optional<Plan> plan;
  std::optional<Undone> undone;
};

// The sequence numbers of the records that are kept, in rising order.
Result<std::vector<int64_t>> ListCommitRecords(Storage& storage);
Result<CommitRecord> ReadCommitRecord(Storage& storage, int64_t sequence);

// Conflict if another writer had that number first; then the record certainly does not count. After any other error it
// may. Removes records that are no longer needed.
Status AppendCommitRecord(Storage& storage, const CommitRecord& record);

}  // namespace aglet::hudi
