// Where table definitions are kept. A catalog holds databases, and a database holds tables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/table_definition.h"

namespace aglet {

struct DatabaseDefinition {
  std::string name;
  std::string comment;
  Options options;

  bool operator==(const DatabaseDefinition&) const = default;
};

// Used by one thread at a time. A call fails with KeyError if what it names does not exist, unless it finds, and with
// AlreadyExists if what it creates does.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual std::string default_database() const = 0;

  virtual Result<std::vector<std::string>> ListDatabases() = 0;
  virtual Result<std::optional<DatabaseDefinition>> FindDatabase(const std::string& database) = 0;
  virtual Status CreateDatabase(const DatabaseDefinition& database) = 0;
  // Without `cascade`, it must hold no tables.
  virtual Status DropDatabase(const std::string& database, bool cascade) = 0;

  virtual Result<std::vector<std::string>> ListTables(const std::string& database) = 0;
  virtual Result<std::optional<TableDefinition>> FindTable(const std::string& database, const std::string& table) = 0;
  virtual Status CreateTable(const std::string& database, const TableDefinition& table) = 0;
  // Whether the table of that name is what creating `table` would have made, however the catalog stores it.
  virtual Result<bool> Holds(const std::string& database, const TableDefinition& table) = 0;
  // `altered` is what FindTable gave for `table`, with another name, other options or more columns.
  virtual Status AlterTable(const std::string& database, const std::string& table, const TableDefinition& altered) = 0;
  virtual Status DropTable(const std::string& database, const std::string& table) = 0;

  // Each as "day=1/hour=2".
  virtual Result<std::vector<std::string>> ListPartitions(const std::string& database, const std::string& table) = 0;
};

}  // namespace aglet
