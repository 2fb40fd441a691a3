// The source's rows under the keys that differ.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/spill_file.h"
#include "hudi/read/slice_reader.h"
#include "verify/differing_keys.h"

namespace aglet::verify {

// Those of one round's keys, which it can give as of any position from the snapshot's on.
class TrueRows {
 public:
  TrueRows(const Sides& sides, hudi::KeySet keys, std::string position);

  const hudi::KeySet& keys() const { return keys_; }

  // Takes a batch of those that were read after the position.
  Status AddLoaded(const RecordBatchPtr& rows);
  // Reads the source's changes up to now, which leaves less for At to do.
  Status CatchUp();
  // At most one for each key. The source must have reached the position before this call.
  Result<std::vector<RecordBatchPtr>> At(const std::string& position);

 private:
  const Sides& sides_;
  hudi::KeySet keys_;
  hudi::ChangeSet latest_;
  std::string reached_;  // by latest_
};

// Reads the source once more, sets aside the rows of the keys that differ, and visits those of each round.
Status ForEachRound(const Sides& sides, const DifferingKeys& found, const std::function<Status(TrueRows&)>& visit);

}  // namespace aglet::verify
