#pragma once

#include <string_view>

#include "storage/storage.h"

namespace aglet {

// Makes what a folder shows now outlast a power cut. A process that died may have named a file and not yet synced it.
inline Status SyncFolder(Storage& storage, std::string_view folder) {
  return storage.traits().remote ? Status::OK()
                                 : storage.Delete(JoinPath(folder, ".aglet-no-file"), Durability::kSynced);
}

}  // namespace aglet
