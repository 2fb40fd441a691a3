#pragma once

#include "hudi/read/table.h"

namespace aglet::hudi {

// A commit whose completed file is lost looks like a write that died: readers would leave out its rows, and writers
// roll it back. This fails if Aglet's recent commit records show that it did complete.
Status CheckNoCommitIsLost(const Table& table);

}  // namespace aglet::hudi
