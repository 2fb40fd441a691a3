#pragma once

#include <nlohmann/json_fwd.hpp>

#include "hudi/read/table.h"

namespace aglet::hudi {

// What there is to know about a table: its settings, schema, timeline, file groups, pending work and stored positions.
// It changes nothing.
Result<nlohmann::ordered_json> Inspect(const Table& table, int threads);

}  // namespace aglet::hudi
