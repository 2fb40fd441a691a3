#include "hudi/write/state_folder.h"

#include <absl/strings/strip.h>

#include "connectors/hudi/hudi_connector.h"

namespace aglet::hudi {

Result<std::shared_ptr<Storage>> OpenStateFolder(const TableDefinition& table, std::string_view position_name) {
  ARROW_ASSIGN_OR_RAISE(const std::string path, table.options.Require("path"));
  return OpenStorage(JoinPath(absl::StripSuffix(path, "/"), StateFolderOf(position_name)), table.options);
}

}  // namespace aglet::hudi
