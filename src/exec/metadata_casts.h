#pragma once

#include <memory>

#include "base/source.h"

namespace aglet::exec {

// The source that was opened for `request`, with its metadata columns cast to their declared types, as in Flink.
Result<std::unique_ptr<Source>> CastMetadata(std::unique_ptr<Source> source, const ScanRequest& request);

}  // namespace aglet::exec
