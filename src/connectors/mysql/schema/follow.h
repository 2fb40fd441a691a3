// Reading a declared table through the changes to its definition.
#pragma once

#include "base/result.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/schema/layout.h"
#include "connectors/mysql/schema/statement.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// For a job that starts now.
Result<Layout> DescribeLayout(const Table& table, Connection& connection);

// Fits a stored layout to today's declaration. `loading`: the position still has the ranges of a first load.
Status AdoptLayout(const Table& table, Layout& stored, bool loading);

// When the layout was described, relative to a statement. Before that point it is only assumed.
enum class Described { kBefore, kLater, kLaterAndUsed };

// True if the columns have changed. An error is the reason to stop just before the statement, has a StopReason, and
// leaves the layout as it was.
Result<bool> FollowStatement(const LoggedStatement& statement, const Table& table, Described described, Layout& layout);

// The table whose columns are named and typed as in the layout. One that MySQL lacks there has no name, and is NULL.
Result<Table> BindLayout(const Table& table, const Layout& layout);

// The same for a first load that goes on although Table::unbound. `caught_up` tells what became of those columns.
Result<Table> BindRenamed(const Table& table, const Layout& caught_up);

// The columns now, for a chunk of a first load. Fails if those that are read are not as they were bound: with a
// Conflict if the job can start again.
Result<Layout> CheckColumns(const Table& table, Connection& connection);

}  // namespace aglet::mysql
