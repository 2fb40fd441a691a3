#pragma once

#include <string>
#include <vector>

#include "hudi/read/table.h"

namespace aglet::hudi {

// A commit whose completed file is lost looks like a write that died: readers would leave out its rows, and writers
// roll it back. This fails if Aglet's recent commit records show that it did complete.
Status CheckNoCommitIsLost(const Table& table);

// The active commits that say that their writer failed to write some of its rows.
Result<std::vector<std::string>> CommitsWithLostRows(const Table& table);

}  // namespace aglet::hudi
