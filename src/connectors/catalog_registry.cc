#include "connectors/catalog_registry.h"

#include "catalog/memory_catalog.h"

namespace aglet {

Result<std::unique_ptr<Catalog>> OpenCatalog(const std::string& /*name*/, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string type, options.Require("type"));
  if (type == "generic_in_memory") return MakeMemoryCatalog(options.GetString("default-database", "default"));
  return Status::NotImplemented("the catalog type '", type, "' is not supported");
}

}  // namespace aglet
