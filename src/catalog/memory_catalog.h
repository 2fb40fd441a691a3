#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"

namespace aglet {

// Flink's default kind of catalog, forgotten when the process ends. Dropping a table leaves its data.
std::unique_ptr<Catalog> MakeMemoryCatalog(const std::string& default_database);

}  // namespace aglet
