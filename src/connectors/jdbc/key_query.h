#pragma once

#include <span>

#include "base/lookup.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/table.h"

namespace aglet::jdbc {

// Lookup::Find, with hundreds of keys to a query. MySQL compares them, so text is equal by its column's collation.
// Only rows that meet `conditions` are given. The connection is of no more use after an error.
Status FindByKeys(const mysql::Table& table, mysql::Connection& connection, std::span<const std::string> conditions,
                  std::span<const int> columns, const arrow::RecordBatch& keys, std::span<const SqlType> key_types,
                  const Lookup::Take& take);

}  // namespace aglet::jdbc
