// The labels of ENUM and SET columns. Rows hold only their numbers, and a server describes a table in three-byte
// UTF-8, in which an emoji becomes '?'.
#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "connectors/mysql/column.h"
#include "connectors/mysql/settings.h"

namespace aglet::mysql {

// Corrects the types of the columns that have '?' in a label, on a connection of its own. If the server will not tell
// the real labels, the type gains kUnknownLabels. It changes nothing on the server.
Status CorrectLabels(const Endpoint& endpoint, std::string_view database, std::string_view table,
                     std::span<MysqlColumn> columns);

}  // namespace aglet::mysql
