#include "catalog/catalog.h"

namespace aglet {
namespace {

Status CheckDatabase(const std::string& database) {
  if (database == kDefaultDatabase) return Status::OK();
  return Status::KeyError("the database `", database, "` does not exist");
}

class MemoryCatalog final : public Catalog {
 public:
  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    ARROW_RETURN_NOT_OK(CheckDatabase(database));
    std::vector<std::string> names;
    names.reserve(tables_.size());
    for (const auto& [name, table] : tables_) names.push_back(name);
    return names;
  }

  Result<std::optional<TableDefinition>> FindTable(const std::string& database, const std::string& table) override {
    ARROW_RETURN_NOT_OK(CheckDatabase(database));
    const auto found = tables_.find(table);
    return found == tables_.end() ? std::nullopt : std::optional(found->second);
  }

  Status CreateTable(const std::string& database, const TableDefinition& table) override {
    ARROW_RETURN_NOT_OK(CheckDatabase(database));
    if (tables_.emplace(table.name, table).second) return Status::OK();
    return Status::AlreadyExists("the table `", table.name, "` already exists");
  }

  Status DropTable(const std::string& database, const std::string& table) override {
    ARROW_RETURN_NOT_OK(CheckDatabase(database));
    return tables_.erase(table) == 1 ? Status::OK() : Status::KeyError("the table `", table, "` does not exist");
  }

 private:
  std::map<std::string, TableDefinition> tables_;
};

}  // namespace

std::unique_ptr<Catalog> MakeMemoryCatalog() { return std::make_unique<MemoryCatalog>(); }

}  // namespace aglet
