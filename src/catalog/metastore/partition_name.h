#pragma once

#include <string_view>

#include "catalog/metastore/metastore.h"

namespace aglet::metastore {

// The reverse of PartitionName.
PartitionValues ParsePartitionName(std::string_view name);

}  // namespace aglet::metastore
