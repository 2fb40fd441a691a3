#pragma once

#include "hudi/services/invariants.h"

namespace aglet::hudi {

// Reports the files that no commit accounts for, and the work that writers have not finished.
Status FindStrayFiles(const Table& table, bool at_rest, const Runtime& runtime, InvariantReport& report);

}  // namespace aglet::hudi
