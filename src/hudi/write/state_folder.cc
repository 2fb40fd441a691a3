#include "hudi/write/state_folder.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "hudi/format/file_names.h"

namespace aglet::hudi {

std::string StateFolderOf(std::string_view position_name) {
  return fmt::format("{}/state/{:016x}", kAgletFolder, XXH64(position_name.data(), position_name.size(), 0));
}

}  // namespace aglet::hudi
