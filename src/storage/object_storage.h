// Storage in a bucket of S3 or OSS. A folder is a common prefix of keys, or an empty object whose key ends in "/".
#pragma once

#include <memory>

#include "base/options.h"
#include "base/result.h"
#include "storage/location.h"
#include "storage/storage.h"

namespace aglet {

// The first write fails, with nothing written, if the bucket has no create-if-absent.
Result<std::shared_ptr<Storage>> OpenObjectStorage(const Location& location, const Options& options);

}  // namespace aglet
