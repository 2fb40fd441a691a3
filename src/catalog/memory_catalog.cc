#include "catalog/memory_catalog.h"

#include <map>
#include <ranges>

namespace aglet {
namespace {

template <typename Map>
std::vector<std::string> NamesOf(const Map& map) {
  const auto names = std::views::keys(map);
  return {names.begin(), names.end()};
}

class MemoryCatalog final : public Catalog {
 public:
  explicit MemoryCatalog(const std::string& default_database) : default_database_(default_database) {
    databases_[default_database].definition.name = default_database;
  }

  std::string default_database() const override { return default_database_; }

  Result<std::vector<std::string>> ListDatabases() override { return NamesOf(databases_); }

  Result<std::optional<DatabaseDefinition>> FindDatabase(const std::string& database) override {
    const auto found = databases_.find(database);
    return found == databases_.end() ? std::nullopt : std::optional(found->second.definition);
  }

  Status CreateDatabase(const DatabaseDefinition& database) override {
    if (databases_.emplace(database.name, Database{database}).second) return Status::OK();
    return Status::AlreadyExists("the database `", database.name, "` already exists");
  }

  Status DropDatabase(const std::string& database, bool cascade) override {
    ARROW_ASSIGN_OR_RAISE(const Tables* tables, TablesOf(database));
    if (!cascade && !tables->empty()) return Status::Invalid("the database `", database, "` is not empty");
    databases_.erase(database);
    return Status::OK();
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    ARROW_ASSIGN_OR_RAISE(const Tables* tables, TablesOf(database));
    return NamesOf(*tables);
  }

  Result<std::optional<TableDefinition>> FindTable(const std::string& database, const std::string& table) override {
    ARROW_ASSIGN_OR_RAISE(const Tables* tables, TablesOf(database));
    const auto found = tables->find(table);
    return found == tables->end() ? std::nullopt : std::optional(found->second);
  }

  Status CreateTable(const std::string& database, const TableDefinition& table) override {
    ARROW_ASSIGN_OR_RAISE(Tables* const tables, TablesOf(database));
    if (tables->emplace(table.name, table).second) return Status::OK();
    return Status::AlreadyExists("the table `", table.name, "` already exists");
  }

  Result<bool> Holds(const std::string& database, const TableDefinition& table) override {
    ARROW_ASSIGN_OR_RAISE(auto found, FindTable(database, table.name));
    if (!found) return false;
    found->comment = table.comment;  // comments change no row
    found->column_comments = table.column_comments;
    return found == table;
  }

  Status AlterTable(const std::string& database, const std::string& table, const TableDefinition& altered) override {
    if (altered.name != table) ARROW_RETURN_NOT_OK(CreateTable(database, altered));
    ARROW_RETURN_NOT_OK(DropTable(database, table));
    return altered.name == table ? CreateTable(database, altered) : Status::OK();
  }

  Status DropTable(const std::string& database, const std::string& table) override {
    ARROW_ASSIGN_OR_RAISE(Tables* const tables, TablesOf(database));
    return tables->erase(table) == 1 ? Status::OK() : Status::KeyError("the table `", table, "` does not exist");
  }

  Result<std::vector<std::string>> ListPartitions(const std::string&, const std::string&) override {
    return Status::NotImplemented("an in-memory catalog keeps no partitions");
  }

 private:
  using Tables = std::map<std::string, TableDefinition>;

  struct Database {
    DatabaseDefinition definition;
    Tables tables;
  };

  Result<Tables*> TablesOf(const std::string& database) {
    const auto found = databases_.find(database);
    if (found == databases_.end()) return Status::KeyError("the database `", database, "` does not exist");
    return &found->second.tables;
  }

  std::string default_database_;
  std::map<std::string, Database> databases_;
};

}  // namespace

std::unique_ptr<Catalog> MakeMemoryCatalog(const std::string& default_database) {
  return std::make_unique<MemoryCatalog>(default_database);
}

}  // namespace aglet
