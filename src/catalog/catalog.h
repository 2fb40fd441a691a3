// Where table definitions are kept. A catalog holds databases, and a database holds tables.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/table_definition.h"

namespace aglet {

// Used by one thread at a time. Every call fails with KeyError if the database does not exist.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual Result<std::vector<std::string>> ListTables(const std::string& database) = 0;
  virtual Result<std::optional<TableDefinition>> FindTable(const std::string& database, const std::string& table) = 0;
  // AlreadyExists if the name is taken.
  virtual Status CreateTable(const std::string& database, const TableDefinition& table) = 0;
  // KeyError if there is no such table.
  virtual Status DropTable(const std::string& database, const std::string& table) = 0;
};

inline constexpr char kDefaultCatalog[] = "default_catalog";
inline constexpr char kDefaultDatabase[] = "default_database";

// Flink's default catalog: one database, forgotten when the process ends. Dropping a table leaves its data.
std::unique_ptr<Catalog> MakeMemoryCatalog();

// The catalogs of a session, and what a short name means in it.
struct Catalogs {
  Catalogs() { by_name.emplace(kDefaultCatalog, MakeMemoryCatalog()); }

  std::map<std::string, std::unique_ptr<Catalog>> by_name;
  // Holds TEMPORARY tables, which hide others of their name in the default database.
  std::unique_ptr<Catalog> temporary = MakeMemoryCatalog();
  std::string current_catalog = kDefaultCatalog;
  std::string current_database = kDefaultDatabase;
};

}  // namespace aglet
