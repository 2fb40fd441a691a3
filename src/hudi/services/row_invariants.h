#pragma once

#include <span>

#include "hudi/services/invariants.h"

namespace aglet::hudi {

// Reads the slices whole, and reports those that cannot be read, and the rows that are doubled or out of place.
Status CheckRows(const Table& table, const TableSchemaPtr& schema, std::span<const FileSlice> slices,
                 const InvariantOptions& options, const Runtime& runtime, InvariantReport& report);

}  // namespace aglet::hudi
