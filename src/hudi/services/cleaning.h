// Keeping a table's history bounded: deleting superseded files, and archiving old instants.
#pragma once

#include <cstdint>

#include "hudi/services/service_options.h"
#include "hudi/write/committer.h"

namespace aglet::hudi {

// Finishes any pending clean, then deletes the file slices that neither the policy nor a savepoint keeps. Returns how
// many files went.
Result<int64_t> Clean(Committer& committer, const CleanOptions& options);

// Whether the active timeline is long enough to archive.
bool IsArchivalDue(const Table& table, const ServiceOptions& options);
// Returns how many instants went.
Result<int64_t> Archive(Committer& committer, const ServiceOptions& options);

}  // namespace aglet::hudi
