#include "connectors/hudi/catalog/metastore_catalog.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/overlay.h"
#include "base/runtime.h"
#include "catalog/hive/hive_sync.h"
#include "catalog/hive/names.h"
#include "catalog/hive/table_entry.h"

namespace aglet::hudi {
namespace {

constexpr auto kDatabaseLocation = "hive.database.location-uri";
constexpr std::string_view kViewSuffixes[] = {hive::kReadOptimizedSuffix, hive::kRealTimeSuffix};

CatalogEntry ToCatalogEntry(const metastore::Table& entry) {
  return {entry.storage.location, {entry.parameters.begin(), entry.parameters.end()}, hive::IsReadOptimized(entry)};
}

class MetastoreCatalog final : public HudiCatalog {
 public:
  MetastoreCatalog(std::unique_ptr<metastore::Metastore> metastore, CatalogSettings settings,
                   MetastoreCatalogSettings own_settings)
      : HudiCatalog(std::move(settings)), metastore_(std::move(metastore)), settings_(std::move(own_settings)) {}

  Status CreateDatabase(const DatabaseDefinition& database) override {
    ARROW_RETURN_NOT_OK(CheckName(database.name));
    if (const Options secrets = SecretOptions(database.options); !secrets.entries().empty()) {
      return Status::Invalid("'", secrets.entries().begin()->first, "' is secret, and a database's options are public");
    }
    metastore::Database entry{database.name, database.comment};
    if (!settings_.warehouse.empty())
      entry.location = JoinPath(absl::StripSuffix(settings_.warehouse, "/"), Fold(database.name));
    entry.location = database.options.GetString(kDatabaseLocation, entry.location);
    entry.parameters.insert(database.options.entries().begin(), database.options.entries().end());
    return metastore_->CreateDatabase(entry);
  }

 private:
  std::string Fold(const std::string& name) const override { return absl::AsciiStrToLower(name); }
  Status CheckName(const std::string& name) const override { return hive::CheckName(name); }
  Status CheckRename() const override { return Status::OK(); }

  Result<std::vector<std::string>> ListStoredDatabases() override { return metastore_->ListDatabases(); }

  Result<std::optional<DatabaseDefinition>> FindStoredDatabase(const std::string& database) override {
    if (!CheckName(database).ok()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const auto found, metastore_->FindDatabase(database));
    if (!found) return std::nullopt;
    DatabaseDefinition definition{database, found->description};
    for (const auto& [key, value] : found->parameters) definition.options.Set(key, value);
    return definition;
  }

  // The service would delete the database's whole folder, with the files of external tables in it.
  Status DropStoredDatabase(const std::string& database, bool /*cascade*/) override {
    ARROW_ASSIGN_OR_RAISE(const auto names, metastore_->ListTables(database));
    for (const std::string& name : names) {
      ARROW_ASSIGN_OR_RAISE(const auto entry, metastore_->FindTable(database, name));
      if (entry) ARROW_RETURN_NOT_OK(Drop(*entry));
    }
    ARROW_ASSIGN_OR_RAISE(const auto found, metastore_->FindDatabase(database));
    const auto storage = OpenStorage(found ? found->location : "", access()).ValueOr(nullptr);
    const auto contents = storage ? storage->List("") : Status::Invalid("unknown");
    return metastore_->DropDatabase(database, false, contents.ok() && contents->empty());
  }

  Result<std::vector<std::string>> ListEntries(const std::string& database) override {
    return metastore_->ListTables(database);
  }

  Result<std::optional<CatalogEntry>> FindEntry(const std::string& database, const std::string& table) override {
    if (!CheckName(database).ok() || !CheckName(table).ok()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const auto found, metastore_->FindTable(database, table));
    if (!found) return std::nullopt;
    if (!hive::IsHudiEntry(*found)) {
      return Status::NotImplemented("`", database, "`.`", table, "` in ", metastore_->Describe(),
                                    " is not a Hudi table");
    }
    return ToCatalogEntry(*found);
  }

  Result<metastore::Table> Get(const std::string& database, const std::string& table) {
    ARROW_ASSIGN_OR_RAISE(auto found, metastore_->FindTable(database, table));
    if (!found) return Status::KeyError("the table `", table, "` does not exist");
    return *std::move(found);
  }

  Result<std::string> Locate(const std::string& database, const std::string& table, const std::string& path) override {
    if (!path.empty()) return path;
    ARROW_ASSIGN_OR_RAISE(const auto found, metastore_->FindDatabase(database));
    if (!found || found->location.empty()) {
      return Status::Invalid("the database `", database, "` has no location, so `", table, "` needs a 'path'");
    }
    return JoinPath(absl::StripSuffix(found->location, "/"), Fold(table));
  }

  static Status Describe(const Registration& table, metastore::Table& entry) {
    ARROW_ASSIGN_OR_RAISE(const auto settings,
                          hive::ParseSyncSettings(Overlay(table.options, {{"hive_sync.enable", "true"}}), entry.name));
    const bool read_optimized = table.files.table.merge_on_read() && hive::IsReadOptimized(entry);
    return hive::Describe({table.files.table, *table.files.schema, read_optimized, table.definition.column_comments},
                          settings, entry);
  }

  Status AddEntry(const std::string& database, const Registration& table) override {
    metastore::Table entry =
        hive::NewEntry(database, table.definition.name, table.files.own_folder && !settings_.external);
    entry.parameters.insert(table.properties.begin(), table.properties.end());
    ARROW_RETURN_NOT_OK(Describe(table, entry));
    return metastore_->CreateTable(entry).status();
  }

  // The entries that a sync has made beside it.
  Result<std::vector<metastore::Table>> ViewsOf(const metastore::Table& entry) {
    std::vector<metastore::Table> views;
    for (const std::string_view suffix : kViewSuffixes) {
      ARROW_ASSIGN_OR_RAISE(auto view, metastore_->FindTable(entry.database, absl::StrCat(entry.name, suffix)));
      if (view && !view->parameters.contains("connector") &&
          hive::SameLocation(view->storage.location, entry.storage.location)) {
        views.push_back(*std::move(view));
      }
    }
    return views;
  }

  Status UpdateEntry(const std::string& database, const std::string& name, const Registration& table) override {
    ARROW_ASSIGN_OR_RAISE(const metastore::Table before, Get(database, name));
    ARROW_ASSIGN_OR_RAISE(const auto views, ViewsOf(before));
    metastore::Table entry = before;
    entry.parameters = {table.properties.begin(), table.properties.end()};
    ARROW_RETURN_NOT_OK(Describe(table, entry));
    const bool new_columns = entry.storage.columns != before.storage.columns;
    ARROW_RETURN_NOT_OK(metastore_->AlterTable(name, entry, new_columns && !entry.partition_keys.empty()));
    const bool renames = Fold(table.definition.name) != Fold(name);
    if (renames) {
      ARROW_ASSIGN_OR_RAISE(entry, Rename(database, name, table.definition.name));
      for (const metastore::Table& view : views) ARROW_RETURN_NOT_OK(metastore_->DropTable(database, view.name, false));
    }
    if (views.empty() || !(renames || new_columns)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(auto settings, hive::ParseSyncSettings(table.options, entry.name));
    if (!settings.enabled) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(auto storage, OpenStorage(entry.storage.location, table.options));
    return hive::HiveSync(*metastore_, std::move(settings), std::move(storage), Runtime().threads).Sync();
  }

  // Hive Metastore moves the folder of a managed table, and leaves the properties that name it.
  Result<metastore::Table> Rename(const std::string& database, const std::string& name, const std::string& new_name) {
    ARROW_ASSIGN_OR_RAISE(metastore::Table entry, Get(database, name));
    const std::string location = entry.storage.location;
    entry.name = new_name;
    ARROW_RETURN_NOT_OK(metastore_->AlterTable(name, entry, false));
    ARROW_ASSIGN_OR_RAISE(entry, Get(database, new_name));
    if (hive::SameLocation(entry.storage.location, location)) return entry;
    Log(LogLevel::kNotice, fmt::format("the metastore has moved {} to {}", location, entry.storage.location));
    entry.parameters["path"] = entry.storage.serde_parameters["path"] = entry.storage.location;
    ARROW_RETURN_NOT_OK(metastore_->AlterTable(new_name, entry, false));
    return entry;
  }

  Status Drop(const metastore::Table& entry) {
    if (hive::OwnsFolder(entry) && (hive::IsHudiEntry(entry) || !metastore_->manages_folders())) {
      ARROW_ASSIGN_OR_RAISE(const auto storage, OpenFolder(entry.database, entry.name, ToCatalogEntry(entry)));
      const Status alone = hive::IsHudiEntry(entry) ? CheckHoldsOnlyOneTable(*storage) : Status::OK();
      if (alone.IsInvalid()) {
        Log(LogLevel::kWarning, fmt::format("the files of `{}` are left in place: {}", entry.name, alone.message()));
        return metastore_->DropTable(entry.database, entry.name, false);
      }
      ARROW_RETURN_NOT_OK(alone);
      // Before the entry, so that after a failure the statement can be repeated.
      if (!metastore_->manages_folders()) ARROW_RETURN_NOT_OK(DeleteTableFiles(*storage));
    }
    return metastore_->DropTable(entry.database, entry.name, true);
  }

  Status RemoveEntry(const std::string& database, const std::string& table) override {
    ARROW_ASSIGN_OR_RAISE(const metastore::Table entry, Get(database, table));
    ARROW_ASSIGN_OR_RAISE(const auto views, ViewsOf(entry));
    for (const metastore::Table& view : views) ARROW_RETURN_NOT_OK(metastore_->DropTable(database, view.name, false));
    return Drop(entry);
  }

  Options SyncDefaults(const std::string& database, const std::string& table, const CatalogEntry& entry,
                       const TableConfig* config) const override {
    // Of the two names for the switch, this is the one that gives way to the other.
    Options defaults{{"hive_sync.enabled", "true"}, {"hive_sync.db", database}, {"hive_sync.table", table}};
    // A write to t_ro or t_rt is a write to t.
    const auto* suffix =
        std::ranges::find_if(kViewSuffixes, [&](auto end) { return absl::EndsWithIgnoreCase(table, end); });
    if (suffix != std::end(kViewSuffixes) && !entry.properties.contains("connector") && config != nullptr &&
        config->type == TableType::kMergeOnRead && !absl::EqualsIgnoreCase(config->name, table)) {
      defaults.Set("hive_sync.table", table.substr(0, table.size() - suffix->size()));
    } else if (entry.read_optimized) {
      defaults.Set("hive_sync.skip_ro_suffix", "true");
    }
    return defaults;
  }

  std::unique_ptr<metastore::Metastore> metastore_;
  MetastoreCatalogSettings settings_;
};

}  // namespace

std::unique_ptr<Catalog> MakeMetastoreCatalog(std::unique_ptr<metastore::Metastore> metastore, CatalogSettings settings,
                                              MetastoreCatalogSettings own_settings) {
  return std::make_unique<MetastoreCatalog>(std::move(metastore), std::move(settings), std::move(own_settings));
}

}  // namespace aglet::hudi
