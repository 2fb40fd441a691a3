// A statement in the binlog. MySQL has run it, so it is known to be valid.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace aglet::mysql {

struct LoggedStatement {
  std::string_view sql;
  std::string_view database;  // the one in use
  uint64_t sql_mode = 0;
  uint32_t charset = 0;  // the number of a collation of the character set that `sql` is in; 0 for UTF-8
};

// The result points into `body`.
Result<LoggedStatement> ParseQueryEvent(std::string_view body, bool is_load_query);

}  // namespace aglet::mysql
