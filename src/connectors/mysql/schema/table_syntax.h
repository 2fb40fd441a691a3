// The bodies of CREATE TABLE and ALTER TABLE, applied to a table's shape.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/mysql/schema/column_syntax.h"
#include "connectors/mysql/schema/layout.h"
#include "connectors/mysql/schema/scanner.h"

namespace aglet::mysql {

TableName TakeTableName(Scanner& scanner, std::string_view database_in_use);

// An error completes the sentence "the table was ...".

// From the parenthesis after the name.
Result<Shape> TakeTableBody(Scanner& scanner, const Dialect& dialect, std::string_view database_collation);

struct AlterContext {
  Dialect dialect;
  std::string_view database_in_use;
  bool ignores_duplicates = false;  // rows that break a new unique key are dropped, not refused
  bool copied_by_tool = false;      // which follows a column through CHANGE, but not through RENAME COLUMN
};

struct AlterEffects {
  std::optional<TableName> new_name;
  bool drops_partition = false;  // or empties one
};

// From the first clause. Keeps up each column's `origin` and `filled`.
Result<AlterEffects> TakeAlterations(Scanner& scanner, const AlterContext& context, Shape& shape);

}  // namespace aglet::mysql
