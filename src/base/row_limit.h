#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>

#include "base/result.h"

namespace aglet {

// A row is copied several times on its way into a file, by Aglet and by Java's readers alike.
constexpr size_t kMaxRowBytes = size_t{256} << 20;

// Refuses a row above the limit, naming its largest column.
Status CheckRowSizes(const arrow::RecordBatch& rows);

}  // namespace aglet
