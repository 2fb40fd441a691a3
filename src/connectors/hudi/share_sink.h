#pragma once

#include <memory>

#include "base/sink.h"
#include "hudi/write/file_target.h"

namespace aglet::hudi {

// An executor's sink for its share of a load. Committing it only closes the target's files.
Result<std::unique_ptr<Sink>> OpenShareSink(const WriteRequest& request, FileTarget& target);

}  // namespace aglet::hudi
