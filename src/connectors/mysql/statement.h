// What a statement in the binlog does to one table. MySQL has run it, so it is known to be valid.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/position.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

enum class Effect {
  kNone,
  kBegin,
  kCommit,
  kRollback,
  kRollbackToSavepoint,
  kXaStart,
  kXaCommit,
  kXaRollback,
  // These concern the table.
  kWrite,  // changes rows, which the binlog does not show
  kTruncate,
  kDrop,
  kRename,
  kAlter,
};

// `database` is the one that was in use.
Effect ClassifyStatement(std::string_view sql, std::string_view database, const Table& table);

// The columns after a statement whose effect is kAlter. None if it may change the table's rows or key, or a column
// that is read, or if it is not understood.
std::optional<std::vector<LayoutColumn>> FollowAlter(std::string_view sql, std::span<const LayoutColumn> layout,
                                                     const Table& table);

}  // namespace aglet::mysql
