// Column definitions and table options, as CREATE TABLE and ALTER TABLE spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/mysql/schema/layout.h"
#include "connectors/mysql/schema/scanner.h"

namespace aglet::mysql {

struct Dialect {
  bool mariadb = false;
  uint64_t sql_mode = 0;
};

struct ColumnSyntax {
  LayoutColumn column;       // with no collation unless it names one
  bool has_default = false;  // other than NULL
  bool generated = false;
  bool unique = false;
  bool says_null = false;
  std::optional<std::string> after;  // empty for FIRST
};

// Takes a name and a definition, up to the end of the clause. `name` stands in for the first if it is given.
ColumnSyntax TakeColumn(Scanner& scanner, const Dialect& dialect, std::optional<std::string> name = std::nullopt);

bool HoldsText(const LayoutColumn& column);
// Gives a text column this collation. With "binary", it becomes a column of bytes.
void SetCollation(LayoutColumn& column, std::string_view collation);

// Takes CHARACTER SET x or COLLATE y, if one is next. `collation` keeps the more exact of the two.
bool TakeCollation(Scanner& scanner, std::string& collation);

}  // namespace aglet::mysql
