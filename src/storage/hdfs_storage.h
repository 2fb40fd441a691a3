// Storage on HDFS, through WebHDFS. A file there is visible while it is written, so each gets its name by a rename.
#pragma once

#include <memory>

#include "base/options.h"
#include "base/result.h"
#include "storage/location.h"
#include "storage/storage.h"

namespace aglet {

Result<std::shared_ptr<Storage>> OpenHdfsStorage(Location location, const Options& options);

}  // namespace aglet
