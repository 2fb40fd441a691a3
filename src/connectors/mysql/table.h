// A declared table, bound to the one in MySQL.
#pragma once

#include <absl/strings/match.h>
#include <absl/time/time.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/source.h"
#include "connectors/mysql/binary_json.h"
#include "connectors/mysql/column.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/metadata.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/schema/layout.h"
#include "connectors/mysql/schema/policy.h"
#include "connectors/mysql/settings.h"

namespace aglet::mysql {

class Server;

// Does not change once bound, and is shared by all readers.
struct Table {
  Settings settings;
  std::shared_ptr<Server> server;
  bool names_ignore_case = false;  // those of databases and tables
  Duration clock_lead{};           // of the server's clock over ours
  absl::TimeZone zone;
  JsonStyle json_style;
  int64_t estimated_rows = 0;
  int64_t estimated_row_bytes = 0;

  SchemaPolicy policy;
  bool mariadb = false;
  std::string database_collation;
  Shape described;  // all its columns, when it was bound
  Status unbound;   // a declared column is not among them, which only a stored position can excuse

  // The columns that are read, each once: those asked for, then the rest of the keys. All ints below index this.
  std::vector<MysqlColumn> columns;
  std::vector<SqlType> declared_types;  // of those asked for
  std::vector<int> outputs;
  std::shared_ptr<arrow::Schema> schema;  // without the metadata columns
  MetadataColumns metadata;

  std::string key_index;  // the unique index along which the table is loaded; empty if it has none
  std::vector<int> key;
  std::vector<int> identity;  // an update of one of these makes another row: the key, and the declared key
  bool declared_key_is_unique = false;
  size_t hash_columns = 0;  // MariaDB logs one, after all others, for each unique key that is too long for an index
  std::string condition;    // SQL that the rows of a table which is read once must meet; may be empty

  // Read once, without the binlog.
  bool bounded() const { return settings.startup == Startup::kSnapshot; }
  std::string Name() const { return settings.Name(); }
  std::string QuotedName() const { return QuoteName(settings.database) + "." + QuoteName(settings.table); }

  bool SameName(std::string_view a, std::string_view b) const {
    return a == b || (names_ignore_case && absl::EqualsIgnoreCase(a, b));
  }

  // Another connection, to the same server or its successor, and not merely the same address.
  Result<std::unique_ptr<Connection>> Connect() const;
};

Result<Table> BindTable(const ScanRequest& request, Settings settings, Connection& connection);

}  // namespace aglet::mysql
