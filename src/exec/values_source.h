#pragma once

#include <memory>

#include "base/source.h"

namespace aglet::exec {

// Gives the rows of VALUES, in order.
std::unique_ptr<Source> MakeValuesSource(RecordBatchPtr rows);

}  // namespace aglet::exec
