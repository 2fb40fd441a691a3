#pragma once

#include <memory>
#include <stop_token>

#include "catalog/metastore/dlf_settings.h"
#include "catalog/metastore/service.h"

namespace aglet::metastore {

std::unique_ptr<Service> NewDlfService(DlfSettings settings, std::stop_token stop);

}  // namespace aglet::metastore
