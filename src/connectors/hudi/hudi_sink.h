#pragma once

#include <memory>
#include <optional>

#include "base/sink.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

// Like OpenSink, for rows computed from `read_from`: a change to the table since then is a conflict.
Result<std::unique_ptr<Sink>> OpenSinkAfter(const WriteRequest& request, std::optional<Table> read_from);

}  // namespace aglet::hudi
