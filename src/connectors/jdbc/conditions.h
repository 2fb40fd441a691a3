// Aglet's values and filters as MySQL's SQL. Text and bytes are always spelt in hexadecimal, so none can be taken for
// SQL.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/column_filter.h"
#include "base/types.h"
#include "connectors/mysql/column.h"
#include "connectors/mysql/table.h"

namespace aglet::jdbc {

// Whether MySQL finds every value of the column that Aglet would call equal to a value of the type.
bool IsComparable(const mysql::MysqlColumn& column, const SqlType& type);

// For a value that is not NULL, of a comparable type. None if the column cannot hold it.
std::optional<std::string> Literal(const mysql::MysqlColumn& column, const SqlType& type, const arrow::Array& values,
                                   int64_t row);

// Those of the filters that MySQL can test without losing a row that Aglet would keep.
std::vector<std::string> SafeConditions(const mysql::Table& table, std::span<const ColumnFilter> filters);

}  // namespace aglet::jdbc
