#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/source.h"

namespace aglet::exec {

// The rows that are left by the changes of a source that ends. Its batches begin with `columns`. Rows that agree in
// `identity` are one row if that is a key, and otherwise copies, which are counted.
std::unique_ptr<Source> MakeFinalRows(std::unique_ptr<Source> changes, std::span<const Column> columns,
                                      std::vector<int> identity, bool is_key, int64_t memory_bytes);

}  // namespace aglet::exec
