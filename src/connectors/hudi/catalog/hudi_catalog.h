// What the catalogs of Hudi tables share, wherever they keep their entries.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "connectors/hudi/catalog/catalog_entry.h"
#include "connectors/hudi/catalog/table_files.h"

namespace aglet::hudi {

struct CatalogSettings {
  std::string default_database;
  Options access;          // how to reach the tables and the metastore: given to each table, and never stored
  Options table_defaults;  // stored with each new table that does not say otherwise
};

// An entry holds a table's options and place. The columns are the table's own, so that all engines agree on them.
//
// Two things last only as long as this object, as they have no place in a catalog that others read: tables of other
// connectors, and options that are secret. The default database is taken to exist, and is made on its first use.
class HudiCatalog : public Catalog {
 public:
  std::string default_database() const final { return settings_.default_database; }

  Result<std::vector<std::string>> ListDatabases() final;
  Result<std::optional<DatabaseDefinition>> FindDatabase(const std::string& database) final;
  Status DropDatabase(const std::string& database, bool cascade) final;

  Result<std::vector<std::string>> ListTables(const std::string& database) final;
  Result<std::optional<TableDefinition>> FindTable(const std::string& database, const std::string& table) final;
  Status CreateTable(const std::string& database, const TableDefinition& table) final;
  Result<bool> Holds(const std::string& database, const TableDefinition& table) final;
  Status AlterTable(const std::string& database, const std::string& table, const TableDefinition& altered) final;
  Status DropTable(const std::string& database, const std::string& table) final;
  Result<std::vector<std::string>> ListPartitions(const std::string& database, const std::string& table) final;

 protected:
  // A table whose files are ready, to be entered under its name.
  struct Registration {
    const TableDefinition& definition;
    const Options& options;  // as the connector will see them
    const TableFiles& files;
    Properties properties;
  };

  explicit HudiCatalog(CatalogSettings settings) : settings_(std::move(settings)) {}

  const Options& access() const { return settings_.access; }
  // With the table's own options for its store, even if the table is damaged.
  Result<std::shared_ptr<Storage>> OpenFolder(const std::string& database, const std::string& table,
                                              const CatalogEntry& entry);

  // The one spelling of a name that the catalog finds under several.
  virtual std::string Fold(const std::string& name) const = 0;
  virtual Status CheckName(const std::string& name) const = 0;
  virtual Status CheckRename() const = 0;

  virtual Result<std::vector<std::string>> ListStoredDatabases() = 0;
  virtual Result<std::optional<DatabaseDefinition>> FindStoredDatabase(const std::string& database) = 0;
  virtual Status DropStoredDatabase(const std::string& database, bool cascade) = 0;

  // In these, the database exists, except that FindEntry finds nothing in one that does not.
  virtual Result<std::vector<std::string>> ListEntries(const std::string& database) = 0;
  virtual Result<std::optional<CatalogEntry>> FindEntry(const std::string& database, const std::string& table) = 0;
  // Where a new table goes. `path` is its option, or empty.
  virtual Result<std::string> Locate(const std::string& database, const std::string& table,
                                     const std::string& path) = 0;
  virtual Status AddEntry(const std::string& database, const Registration& table) = 0;
  virtual Status UpdateEntry(const std::string& database, const std::string& name, const Registration& table) = 0;
  virtual Status RemoveEntry(const std::string& database, const std::string& table) = 0;
  // The options by which a write keeps the entry up to date. `config` is null if the table's files were not opened.
  virtual Options SyncDefaults(const std::string& database, const std::string& table, const CatalogEntry& entry,
                               const TableConfig* config) const = 0;

 private:
  using Key = std::pair<std::string, std::string>;

  Key KeyOf(const std::string& database, const std::string& table) const { return {Fold(database), Fold(table)}; }
  bool IsDefault(const std::string& database) const { return Fold(database) == Fold(settings_.default_database); }
  // False for a default database that is yet to be made. KeyError for any other that is missing.
  Result<bool> IsStored(const std::string& database);
  Result<CatalogEntry> GetEntry(const std::string& database, const std::string& table);
  Status CheckFree(const std::string& database, const std::string& table);
  TableDefinition WithDefaults(TableDefinition table) const;
  void Remember(const std::string& database, const TableDefinition& table);
  TableDefinition Declared(const std::string& database, const std::string& table, const CatalogEntry& entry,
                           const std::optional<StoredDefinition>& stored);
  Result<TableDefinition> Load(const std::string& database, const std::string& table, const CatalogEntry& entry);
  Status CreateHudiTable(const std::string& database, TableDefinition table);
  Status AlterHudiTable(const std::string& database, const std::string& table, const TableDefinition& altered);

  CatalogSettings settings_;
  std::map<Key, TableDefinition> session_tables_;
  std::map<Key, Options> session_options_;
};

}  // namespace aglet::hudi
