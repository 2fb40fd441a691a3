#pragma once

#include <memory>

#include "catalog/catalog.h"

namespace aglet {

// The catalog that CREATE CATALOG describes. References in the options are not yet expanded.
Result<std::unique_ptr<Catalog>> OpenCatalog(const Options& options);

}  // namespace aglet
