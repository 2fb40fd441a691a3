// The 'jdbc' connector: a MySQL or MariaDB table or view, read once or looked up by key.
#pragma once

#include <memory>

#include "base/source.h"

namespace aglet::jdbc {

// The source is also a Lookup.
Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);
Result<SourceTraits> CheckSource(const ScanRequest& request);

}  // namespace aglet::jdbc
