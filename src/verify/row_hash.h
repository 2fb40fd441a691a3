#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
#include <vector>

namespace aglet::verify {

// For each row, a hash of these columns that is never 0. The order of a map's entries does not count.
std::vector<uint64_t> HashRows(const arrow::RecordBatch& rows, std::span<const int> columns);

}  // namespace aglet::verify
