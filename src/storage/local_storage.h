// Storage on a local or mounted file system.
//
// Hadoop's local file system keeps a checksum file ".<name>.crc" beside each file that it writes, and fails reads that
// disagree with it. So, as in Hadoop, those are left out of listings and go when their file is deleted or replaced.
#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"
#include "storage/storage.h"

namespace aglet {

// A relative root is resolved against the working folder now. Create fails with AlreadyExists rather than overwrite.
// Symbolic links below the root are read through, but nothing is written or deleted through them.
Result<std::shared_ptr<Storage>> OpenLocalStorage(std::string_view root);

}  // namespace aglet
