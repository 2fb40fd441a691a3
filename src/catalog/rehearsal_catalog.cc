#include "catalog/rehearsal_catalog.h"

#include <map>

#include "catalog/memory_catalog.h"

namespace aglet {
namespace {

class RehearsalCatalog final : public Catalog {
 public:
  explicit RehearsalCatalog(std::shared_ptr<Catalog> base) : base_(std::move(base)) {}

  std::string default_database() const override { return base_->default_database(); }

  Result<std::vector<std::string>> ListDatabases() override { return std::vector{default_database()}; }

  Result<std::optional<DatabaseDefinition>> FindDatabase(const std::string& database) override {
    return DatabaseDefinition{database};
  }

  Status CreateDatabase(const DatabaseDefinition&) override { return Status::OK(); }

  Status DropDatabase(const std::string& database, bool) override {
    changes_[database] = {.hides_base = true};
    return Status::OK();
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    std::vector<std::string> names;
    for (const auto& [name, table] : changes_[database].tables) {
      if (table) names.push_back(name);
    }
    return names;
  }

  Result<std::optional<TableDefinition>> FindTable(const std::string& database, const std::string& table) override {
    const Changes& changes = changes_[database];
    if (const auto found = changes.tables.find(table); found != changes.tables.end()) return found->second;
    if (changes.hides_base) return std::nullopt;
    ARROW_RETURN_NOT_OK(outage_);
    auto found = base_->FindTable(database, table);
    if (found.status().IsKeyError()) return std::nullopt;
    if (found.status().IsIOError()) outage_ = found.status();
    return found;
  }

  Status CreateTable(const std::string& database, const TableDefinition& table) override {
    std::optional<TableDefinition>& entry = changes_[database].tables[table.name];
    if (entry) return Status::AlreadyExists("the table `", table.name, "` already exists");
    entry = AsStored(table);
    return Status::OK();
  }

  Result<bool> Holds(const std::string& database, const TableDefinition& table) override {
    return changes_[database].tables[table.name] == AsStored(table);
  }

  Status AlterTable(const std::string& database, const std::string& table, const TableDefinition& altered) override {
    changes_[database].tables[table].reset();
    changes_[database].tables[altered.name] = altered;
    return Status::OK();
  }

  Status DropTable(const std::string& database, const std::string& table) override {
    changes_[database].tables[table].reset();
    return Status::OK();
  }

  Result<std::vector<std::string>> ListPartitions(const std::string&, const std::string&) override {
    return std::vector<std::string>();
  }

 private:
  struct Changes {
    std::map<std::string, std::optional<TableDefinition>> tables;  // none: dropped
    bool hides_base = false;
  };

  // A catalog of Hudi tables supplies these two options.
  static TableDefinition AsStored(TableDefinition table) {
    table.inherited.Set("connector", "hudi");
    table.inherited.Set("path", table.name);
    return table;
  }

  std::shared_ptr<Catalog> base_;
  std::map<std::string, Changes> changes_;  // by database
  Status outage_;                           // so that a dead server is waited for only once
};

// A catalog in memory fails only for a name that it does not have, and these come from itself.
std::unique_ptr<Catalog> CopyOf(Catalog& base) {
  auto copy = MakeMemoryCatalog(base.default_database());
  std::ignore = copy->DropDatabase(base.default_database(), false);
  for (const std::string& database : base.ListDatabases().ValueOrDie()) {
    std::ignore = copy->CreateDatabase(*base.FindDatabase(database).ValueOrDie());
    for (const std::string& table : base.ListTables(database).ValueOrDie())
      std::ignore = copy->CreateTable(database, *base.FindTable(database, table).ValueOrDie());
  }
  return copy;
}

}  // namespace

std::unique_ptr<Catalog> MakeRehearsalCatalog(std::shared_ptr<Catalog> base, bool remote) {
  return remote ? std::make_unique<RehearsalCatalog>(std::move(base)) : CopyOf(*base);
}

}  // namespace aglet
