// Which folders are a table's own. Paths come from rows and from stored files, and neither is trusted.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "storage/storage.h"

namespace aglet::hudi {

// Whether the path names a folder inside the table that listings show, and that is not Hudi's own.
bool IsSafeFolder(std::string_view path);

// Whether the folder with this listing is a table's root.
bool IsTableRoot(std::span<const FileEntry> entries);

// The folder of another table within this one's, if there is any.
Result<std::optional<std::string>> FindTableWithin(Storage& storage);

// Those of the paths that are the root, or safe and below no other table's root.
Result<std::set<std::string>> OwnFolders(Storage& storage, std::set<std::string> paths);

}  // namespace aglet::hudi
