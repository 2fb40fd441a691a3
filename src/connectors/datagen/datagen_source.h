#pragma once

#include <memory>

#include "base/source.h"

namespace aglet::datagen {

// Flink's datagen connector. It is bounded if it has 'number-of-rows' or a sequence, and ends with the shortest.
Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);

}  // namespace aglet::datagen
