// 'connector' = 'hudi'.
#pragma once

#include <memory>

#include "base/result.h"
#include "base/sink.h"
#include "base/source.h"

namespace aglet::hudi {

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);

// Creates the table if there is none.
Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request);

}  // namespace aglet::hudi
