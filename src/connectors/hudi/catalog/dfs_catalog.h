#pragma once

#include <memory>
#include <string>

#include "connectors/hudi/catalog/hudi_catalog.h"

namespace aglet::hudi {

// 'mode' = 'dfs': a database is a folder under `path`, and a table is a folder in that, which keeps its own entry.
Result<std::unique_ptr<Catalog>> OpenDfsCatalog(const std::string& path, CatalogSettings settings);

}  // namespace aglet::hudi
