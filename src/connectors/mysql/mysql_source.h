// The 'mysql-cdc' connector: a table's rows, then its changes from the binlog.
#pragma once

#include <memory>

#include "base/result.h"
#include "base/source.h"

namespace aglet::mysql {

// Connects, and checks the options, the server's settings, the user's privileges and the declared columns.
Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);

// What the options alone tell, if the declared key is a true one.
Result<SourceTraits> CheckSource(const ScanRequest& request);

}  // namespace aglet::mysql
