// Finding the keys under which a table differs from its source as that was at the table's position.
//
// The source is read as it is now, and then its changes since that position. For a key that has changed, the first
// change tells what was there: its old row, or none if it inserts one. So a key is judged exactly however hot it is,
// and however far the table lags. Both sides are reduced to hashes, which meet in a KeyTally.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <vector>

#include "hudi/read/table.h"
#include "verify/source_rows.h"

namespace aglet::verify {

// What is compared with what. It refers to what its maker holds.
struct Sides {
  const Mirror& mirror;
  const hudi::WritePlan& plan;
  const SourceRows& source;
  std::vector<int> columns;  // of the plan's schema: those that are compared
  std::stop_token stop;
};

// A table at one moment, with the place in its source that its rows are to match.
struct Snapshot {
  hudi::Table table;
  std::vector<hudi::FileSlice> slices;
  NamedPosition position;
  bool position_is_stored = false;  // else it is where the source was then
  std::vector<std::string> other_positions;
};

struct DifferingKeys {
  struct Verdict {
    Difference::Kind kind;
    bool listed;
    uint32_t round;  // the rows of a round's keys fit in memory
  };

  Snapshot snapshot;
  Comparison comparison;  // with nothing listed
  // Those to list, or with `keep_all` as many as fit in memory.
  absl::flat_hash_map<KeyHash, Verdict, KeyHash::Hasher> keys;
  uint32_t rounds = 0;
};

Result<DifferingKeys> FindDifferingKeys(const Sides& sides, size_t most_listed, bool keep_all);

}  // namespace aglet::verify
