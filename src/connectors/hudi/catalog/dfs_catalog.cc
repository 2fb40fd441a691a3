#include "connectors/hudi/catalog/dfs_catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "catalog/hive/names.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kEntryFile = ".hoodie/.aux/table_option.properties";
constexpr std::string_view kTableFile = ".hoodie/hoodie.properties";
// An object store has no empty folders. Hudi's catalog looks only at the folders beside it.
constexpr std::string_view kDatabaseFile = ".database.properties";

Result<std::optional<Properties>> ReadProperties(Storage& storage, const std::string& path) {
  const Result<std::string> text = storage.Read(path);
  if (text.status().IsKeyError()) return std::nullopt;
  ARROW_RETURN_NOT_OK(text);
  return Annotate(ParseProperties(*text), storage.Describe(path));
}

class DfsCatalog final : public HudiCatalog {
 public:
  DfsCatalog(std::shared_ptr<Storage> root, CatalogSettings settings)
      : HudiCatalog(std::move(settings)), root_(std::move(root)) {}

  Status CreateDatabase(const DatabaseDefinition& database) override {
    ARROW_RETURN_NOT_OK(CheckName(database.name));
    if (!database.options.entries().empty()) return Status::Invalid("a database in 'mode' = 'dfs' takes no options");
    ARROW_ASSIGN_OR_RAISE(const auto found, FindStoredDatabase(database.name));
    Properties properties;
    if (!database.comment.empty()) properties["comment"] = database.comment;
    const Status created = found ? Status::AlreadyExists("")
                                 : root_->CreateIfAbsent(JoinPath(database.name, kDatabaseFile),
                                                         FormatProperties(properties), Durability::kSynced);
    return created.IsAlreadyExists() ? Status::AlreadyExists("the database `", database.name, "` already exists")
                                     : created;
  }

 private:
  std::string Fold(const std::string& name) const override { return name; }

  Status CheckName(const std::string& name) const override {
    const auto is_odd = [](char c) { return c == '/' || c == ':' || static_cast<uint8_t>(c) < ' '; };
    if (!name.empty() && !name.starts_with('.') && std::ranges::none_of(name, is_odd)) return Status::OK();
    return Status::Invalid("`", name, "` cannot name a folder: it is empty, starts with a dot, or has a / or a :");
  }

  Status CheckRename() const override {
    return Status::NotImplemented("a table in 'mode' = 'dfs' cannot be renamed, as its name is its folder");
  }

  Result<std::vector<std::string>> Folders(const std::string& parent) const {
    ARROW_ASSIGN_OR_RAISE(const auto entries, root_->List(parent));
    std::vector<std::string> names;
    for (const FileEntry& entry : entries) {
      if (entry.is_folder && CheckName(entry.name).ok()) names.push_back(entry.name);
    }
    return names;
  }

  Result<std::vector<std::string>> ListStoredDatabases() override { return Folders(""); }

  Result<std::optional<DatabaseDefinition>> FindStoredDatabase(const std::string& database) override {
    ARROW_ASSIGN_OR_RAISE(const auto names, Folders(""));
    if (std::ranges::count(names, database) == 0) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const auto properties, ReadProperties(*root_, JoinPath(database, kDatabaseFile)));
    return DatabaseDefinition{database, GetProperty(properties.value_or(Properties()), "comment")};
  }

  Status DropStoredDatabase(const std::string& database, bool cascade) override {
    ARROW_ASSIGN_OR_RAISE(const auto folders, Folders(database));
    if (!cascade && !folders.empty()) {
      return Status::Invalid("the database `", database, "` is not empty: it has the folder ", folders[0]);
    }
    // Any other folder may be a link, which must go without being followed.
    ARROW_ASSIGN_OR_RAISE(const auto tables, ListEntries(database));
    for (const std::string& table : tables) {
      ARROW_ASSIGN_OR_RAISE(const auto storage, Open(database, table));
      ARROW_RETURN_NOT_OK(DeleteTableFiles(*storage));
    }
    return root_->DeleteFolder(database);
  }

  Result<std::vector<std::string>> ListEntries(const std::string& database) override {
    ARROW_ASSIGN_OR_RAISE(const auto folders, Folders(database));
    std::vector<std::string> tables;
    for (const std::string& folder : folders) {
      ARROW_ASSIGN_OR_RAISE(const bool is_table, root_->Exists(PathIn(database, folder, kTableFile)));
      if (is_table) tables.push_back(folder);
    }
    return tables;
  }

  Result<std::optional<CatalogEntry>> FindEntry(const std::string& database, const std::string& table) override {
    if (!CheckName(database).ok() || !CheckName(table).ok()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(auto properties, ReadProperties(*root_, PathIn(database, table, kEntryFile)));
    // Spark's tables have no entry.
    ARROW_ASSIGN_OR_RAISE(const bool exists, properties ? true : root_->Exists(PathIn(database, table, kTableFile)));
    if (!exists) return std::nullopt;
    return CatalogEntry{root_->Describe(JoinPath(database, table)), std::move(properties).value_or(Properties())};
  }

  Result<std::string> Locate(const std::string& database, const std::string& table, const std::string& path) override {
    std::string location = root_->Describe(JoinPath(database, table));
    if (!path.empty() && !hive::SameLocation(path, location)) {
      Log(LogLevel::kWarning,
          fmt::format("table `{}`: 'path' has no effect in 'mode' = 'dfs', where it lies at {}", table, location));
    }
    return location;
  }

  Status AddEntry(const std::string& database, const Registration& table) override {
    const std::string& name = table.definition.name;
    ARROW_ASSIGN_OR_RAISE(const auto storage, Open(database, name));
    const Status added = storage->CreateIfAbsent(kEntryFile, FormatProperties(table.properties), Durability::kSynced);
    return added.IsAlreadyExists() ? Status::AlreadyExists("the table `", name, "` already exists") : added;
  }

  Status UpdateEntry(const std::string& database, const std::string& name, const Registration& table) override {
    ARROW_ASSIGN_OR_RAISE(const auto storage, Open(database, name));
    return storage->Replace(kEntryFile, FormatProperties(table.properties), Durability::kSynced);
  }

  Status RemoveEntry(const std::string& database, const std::string& table) override {
    ARROW_ASSIGN_OR_RAISE(const auto storage, Open(database, table));
    ARROW_RETURN_NOT_OK(CheckHoldsOnlyOneTable(*storage));
    return DeleteTableFiles(*storage);
  }

  Options SyncDefaults(const std::string& /*database*/, const std::string& /*table*/, const CatalogEntry& /*entry*/,
                       const TableConfig* /*config*/) const override {
    return {};
  }

  // A database's or a table's folder may be a link, through which root_ would change nothing.
  Result<std::shared_ptr<Storage>> Open(const std::string& database, const std::string& table) const {
    return OpenStorage(root_->Describe(JoinPath(database, table)), access());
  }

  static std::string PathIn(const std::string& database, const std::string& table, std::string_view file) {
    return JoinPath(JoinPath(database, table), file);
  }

  std::shared_ptr<Storage> root_;
};

}  // namespace

Result<std::unique_ptr<Catalog>> OpenDfsCatalog(const std::string& path, CatalogSettings settings) {
  ARROW_ASSIGN_OR_RAISE(auto root, Annotate(OpenStorage(path, settings.access), "'catalog.path'"));
  return std::make_unique<DfsCatalog>(std::move(root), std::move(settings));
}

}  // namespace aglet::hudi
