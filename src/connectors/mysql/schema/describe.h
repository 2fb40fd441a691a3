// Tables as the server says they are now.
#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/column.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/schema/layout.h"

namespace aglet::mysql {

// The columns only.
Result<Shape> DescribeShape(const Endpoint& endpoint, std::string_view database, std::string_view table,
                            Connection& connection);

// The same with the default collation, and the shadows that tools are at work on.
Result<Layout> DescribeWithShadows(const Settings& settings, Connection& connection);

// Whether it is one of the server's own.
bool IsSystemDatabase(std::string_view name);
// Those that the user may see, without views and the server's own.
Result<std::vector<TableName>> ListTables(Connection& connection);

MysqlColumn ToMysqlColumn(const LayoutColumn& column);

}  // namespace aglet::mysql
