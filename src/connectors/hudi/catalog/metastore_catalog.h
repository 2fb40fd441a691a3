#pragma once

#include <memory>
#include <string>

#include "catalog/metastore/metastore.h"
#include "connectors/hudi/catalog/hudi_catalog.h"

namespace aglet::hudi {

struct MetastoreCatalogSettings {
  std::string warehouse;  // under which new databases go; if empty, the service decides
  bool external = false;  // DROP TABLE leaves the files of the tables made here
};

// 'mode' = 'hms' and 'type' = 'dlf': tables that Hive and Spark find by name too. Writes sync to the same service,
// which `settings.access` must lead to.
std::unique_ptr<Catalog> MakeMetastoreCatalog(std::unique_ptr<metastore::Metastore> metastore, CatalogSettings settings,
                                              MetastoreCatalogSettings own_settings);

}  // namespace aglet::hudi
