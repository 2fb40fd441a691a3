#pragma once

#include <memory>
#include <stop_token>

#include "catalog/metastore/hive_settings.h"
#include "catalog/metastore/service.h"

namespace aglet::metastore {

// Uses only the calls that Hive 2.3, 3 and 4 all have.
std::unique_ptr<Service> NewHiveService(HiveSettings settings, std::stop_token stop);

}  // namespace aglet::metastore
