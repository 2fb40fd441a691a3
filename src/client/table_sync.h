#pragma once

#include "client/table_services.h"

namespace aglet {

// Makes or updates the table's entries in the metastore that the request's 'hive_sync.*' options lead to.
Result<bool> SyncTable(const TableRequest& request);

}  // namespace aglet
