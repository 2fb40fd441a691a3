// The 'filesystem' connector. docs/files.md says what it reads.
#pragma once

#include <memory>

#include "base/source.h"
#include "connectors/files/settings.h"

namespace aglet::files {

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);
Result<SourceTraits> CheckSource(const ScanRequest& request);

}  // namespace aglet::files
