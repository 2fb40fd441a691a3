#include "connectors/hudi/catalog/hudi_catalog.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "base/overlay.h"
#include "base/runtime.h"
#include "catalog/hive/names.h"
#include "catalog/hive/partition_values.h"
#include "connectors/hudi/declared_options.h"
#include "connectors/hudi/option_names.h"
#include "connectors/hudi/settings.h"
#include "hudi/format/file_names.h"
#include "storage/access_options.h"

namespace aglet::hudi {
namespace {

// The first list of options describes the table itself. Its files record all of those but these when they are made.
constexpr std::string_view kLeftToWriters[] = {"hoodie.keygen.timebased.*", "partition.default_name",
                                               "index.global.enabled"};

bool IsHudi(const TableDefinition& table) {
  return absl::EqualsIgnoreCase(table.options.GetString("connector", "hudi"), "hudi");
}

std::string Context(const std::string& table) { return "table `" + table + "`"; }

// The options as the connector will see them.
Result<Options> EffectiveOptions(const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const Options own, table.options.ExpandReferences());
  return NormalizeOptions(table.name, Overlay(table.inherited, own));
}

// Expands no more than it must, so that a table can be described by someone who cannot write it.
Result<std::shared_ptr<Storage>> OpenStorageOf(const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const Options own, AccessOptions(table.options).ExpandReferences());
  return OpenStorage(table.options.GetString("path", ""), Overlay(table.inherited, own));
}

void NoticeSecrets(const TableDefinition& table) {
  const Options secrets = SecretOptions(table.options);
  for (const auto& [key, value] : secrets.entries()) {
    Log(LogLevel::kNotice,
        fmt::format("table `{}`: '{}' is secret, so it holds for this session but is not stored in the "
                    "catalog; a value such as '${{env:NAME}}' would be",
                    table.name, key));
  }
}

// Without what the catalog adds or keeps apart.
TableDefinition Comparable(TableDefinition table) {
  const Options options = PublicOptions(std::exchange(table.options, {}));
  for (const auto& [key, value] : options.entries()) {
    if (key != "connector" && key != "path" && key != "table.type") table.options.Set(key, value);
  }
  table.name.clear();
  table.inherited = {};
  return table;
}

Status CheckAlteration(const TableDefinition& before, const TableDefinition& after) {
  ARROW_ASSIGN_OR_RAISE(const Options old_options, NormalizeOptions(before.name, before.options));
  ARROW_ASSIGN_OR_RAISE(const Options new_options, NormalizeOptions(before.name, after.options));
  for (const DeclaredOption& option : DeclaredOptions().front().options) {
    const std::string_view key = SplitNames(option.names)[0];
    if (old_options.Find(key) == new_options.Find(key) || std::ranges::count(kLeftToWriters, key) > 0) continue;
    return Status::Invalid("'", key, "' is fixed when a Hudi table is created; make a new table and INSERT into it");
  }
  if (after.primary_key != before.primary_key) return Status::Invalid("a Hudi table's key cannot be changed");
  for (const Column& column : after.columns) {
    if (column.type.nullable || FindColumn(before.columns, column.name)) continue;
    return Status::Invalid("the new column `", column.name,
                           "` cannot be NOT NULL, as the rows so far have no value for it");
  }
  return Status::OK();
}

}  // namespace

Result<bool> HudiCatalog::IsStored(const std::string& database) {
  ARROW_ASSIGN_OR_RAISE(const auto found, FindStoredDatabase(database));
  if (found || IsDefault(database)) return found.has_value();
  return Status::KeyError("the database `", database, "` does not exist");
}

Result<std::vector<std::string>> HudiCatalog::ListDatabases() {
  ARROW_ASSIGN_OR_RAISE(auto names, ListStoredDatabases());
  if (std::ranges::count(names, Fold(default_database())) == 0) names.push_back(Fold(default_database()));
  std::ranges::sort(names);
  return names;
}

Result<std::optional<DatabaseDefinition>> HudiCatalog::FindDatabase(const std::string& database) {
  ARROW_ASSIGN_OR_RAISE(auto found, FindStoredDatabase(database));
  if (!found && IsDefault(database)) return DatabaseDefinition{database};
  return found;
}

Status HudiCatalog::DropDatabase(const std::string& database, bool cascade) {
  if (IsDefault(database)) return Status::Invalid("`", database, "` is the catalog's default database");
  ARROW_ASSIGN_OR_RAISE(const auto tables, ListTables(database));
  if (!cascade && !tables.empty()) return Status::Invalid("the database `", database, "` is not empty");
  ARROW_RETURN_NOT_OK(DropStoredDatabase(database, cascade));
  const auto is_within = [&](const auto& table) { return table.first.first == Fold(database); };
  std::erase_if(session_tables_, is_within);
  std::erase_if(session_options_, is_within);
  return Status::OK();
}

Result<std::vector<std::string>> HudiCatalog::ListTables(const std::string& database) {
  ARROW_ASSIGN_OR_RAISE(const bool stored, IsStored(database));
  ARROW_ASSIGN_OR_RAISE(auto names, stored ? ListEntries(database) : std::vector<std::string>());
  for (const auto& [key, table] : session_tables_) {
    if (key.first == Fold(database) && std::ranges::count(names, key.second) == 0) names.push_back(key.second);
  }
  std::ranges::sort(names);
  return names;
}

Result<CatalogEntry> HudiCatalog::GetEntry(const std::string& database, const std::string& table) {
  ARROW_ASSIGN_OR_RAISE(auto entry, FindEntry(database, table));
  if (entry) return *std::move(entry);
  ARROW_RETURN_NOT_OK(IsStored(database));
  return Status::KeyError("the table `", table, "` does not exist");
}

Status HudiCatalog::CheckFree(const std::string& database, const std::string& table) {
  ARROW_RETURN_NOT_OK(CheckName(table));
  ARROW_ASSIGN_OR_RAISE(const auto entry, FindEntry(database, table));
  if (!entry && !session_tables_.contains(KeyOf(database, table))) return Status::OK();
  return Status::AlreadyExists("the table `", table, "` already exists");
}

TableDefinition HudiCatalog::WithDefaults(TableDefinition table) const {
  const Options own = table.options;
  for (const auto& [key, value] : settings_.table_defaults.entries()) {
    const auto is_same = [&](const auto& option) { return UsualName(option.first) == UsualName(key); };
    if (std::ranges::none_of(own.entries(), is_same)) table.options.Set(key, value);
  }
  return table;
}

void HudiCatalog::Remember(const std::string& database, const TableDefinition& table) {
  Options& remembered = session_options_[KeyOf(database, table.name)];
  remembered = Overlay(remembered, SecretOptions(table.options).ExpandReferences().ValueOr(Options()));
}

TableDefinition HudiCatalog::Declared(const std::string& database, const std::string& table, const CatalogEntry& entry,
                                      const std::optional<StoredDefinition>& stored) {
  TableDefinition definition = ReadEntryOptions(entry, stored);
  definition.name = table;
  definition.inherited =
      Overlay(Overlay(definition.inherited, settings_.access), session_options_[KeyOf(database, table)]);
  return definition;
}

Result<std::shared_ptr<Storage>> HudiCatalog::OpenFolder(const std::string& database, const std::string& table,
                                                         const CatalogEntry& entry) {
  return OpenStorageOf(Declared(database, table, entry, ReadDefinition(entry.properties).ValueOr(std::nullopt)));
}

Result<TableDefinition> HudiCatalog::Load(const std::string& database, const std::string& table,
                                          const CatalogEntry& entry) {
  ARROW_ASSIGN_OR_RAISE(const auto stored, ReadDefinition(entry.properties));
  TableDefinition definition = Declared(database, table, entry, stored);
  const auto is_lacking = [&](const std::string& key) {
    return IsAccessOption(key) && !definition.inherited.Find(key);
  };
  const bool lacks_secret = stored && std::ranges::any_of(stored->withheld_keys, is_lacking);
  std::optional<Table> files;
  if (!lacks_secret) {
    ARROW_ASSIGN_OR_RAISE(auto storage, OpenStorageOf(definition));
    Result<Table> opened = Table::Open(std::move(storage));
    // If someone has deleted the folder, the next INSERT makes the table again.
    if (!stored || !opened.status().IsKeyError()) {
      ARROW_ASSIGN_OR_RAISE(files, std::move(opened));
      ARROW_RETURN_NOT_OK(ReadFromTable(entry, *files, definition));
    }
  }
  definition.inherited =
      Overlay(SyncDefaults(database, table, entry, files ? &files->config() : nullptr), definition.inherited);
  return definition;
}

Result<std::optional<TableDefinition>> HudiCatalog::FindTable(const std::string& database, const std::string& table) {
  if (const auto found = session_tables_.find(KeyOf(database, table)); found != session_tables_.end())
    return found->second;
  ARROW_ASSIGN_OR_RAISE(const auto entry, FindEntry(database, table));
  if (!entry) {
    ARROW_RETURN_NOT_OK(IsStored(database));
    return std::nullopt;
  }
  Result<TableDefinition> loaded = Annotate(Load(database, table, *entry), Context(table));
  // The table is there, although its files are not.
  if (loaded.status().IsKeyError()) return Status::IOError(loaded.status().message());
  return loaded;
}

Status HudiCatalog::CreateTable(const std::string& database, const TableDefinition& table) {
  settings_.access = Overlay(AccessOptions(table.inherited), settings_.access);
  ARROW_ASSIGN_OR_RAISE(const bool stored, IsStored(database));
  ARROW_RETURN_NOT_OK(CheckFree(database, table.name));
  if (!IsHudi(table)) {
    Log(LogLevel::kNotice,
        fmt::format("this catalog stores only Hudi tables, so `{}` lasts for this session", table.name));
    session_tables_.emplace(KeyOf(database, table.name), table);
    return Status::OK();
  }
  const Status made = stored ? Status::OK() : CreateDatabase({database});
  if (!made.IsAlreadyExists()) ARROW_RETURN_NOT_OK(made);
  return CreateHudiTable(database, WithDefaults(table));
}

Status HudiCatalog::CreateHudiTable(const std::string& database, TableDefinition table) {
  table.inherited = Overlay(SyncDefaults(database, table.name, {}, nullptr), settings_.access);
  ARROW_ASSIGN_OR_RAISE(const Options options, EffectiveOptions(table));
  ARROW_RETURN_NOT_OK(CheckValues(table, options));
  ARROW_ASSIGN_OR_RAISE(const TableDeclaration declared, ParseDeclaration(table, options));
  const std::string path = options.GetString("path", "");
  ARROW_ASSIGN_OR_RAISE(const std::string location, Locate(database, table.name, path));
  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenStorage(location, options));
  ARROW_ASSIGN_OR_RAISE(const TableFiles files, MakeOrAdoptTable(storage, declared));
  if (const std::string& name = files.table.config().name;
      path.empty() && !absl::EqualsIgnoreCase(name, declared.name)) {
    return Status::Invalid(storage->location(), " holds the table `", name, "`; give `", table.name, "` a 'path'");
  }
  Registration registration{table, options, files};
  WriteEntry(table, files.table, registration.properties);
  const Status added = AddEntry(database, registration);
  // After any other error the entry may exist.
  if (added.IsInvalid() && files.is_new)
    ARROW_RETURN_NOT_OK(storage->DeleteFolder(files.own_folder ? "" : kMetaFolder));
  ARROW_RETURN_NOT_OK(added);
  if (!files.own_folder) {
    Log(LogLevel::kNotice, fmt::format("{} has files already, which `{}` takes over and DROP TABLE will leave",
                                       storage->location(), table.name));
  }
  NoticeSecrets(table);
  session_options_.erase(KeyOf(database, table.name));
  Remember(database, table);
  return Status::OK();
}

Result<bool> HudiCatalog::Holds(const std::string& database, const TableDefinition& table) {
  if (const auto found = session_tables_.find(KeyOf(database, table.name)); found != session_tables_.end()) {
    return found->second.options == table.options && Comparable(found->second) == Comparable(table);
  }
  ARROW_ASSIGN_OR_RAISE(const auto entry, FindEntry(database, table.name));
  if (!entry || !IsHudi(table)) return false;
  const TableDefinition declared = WithDefaults(table);
  if (declared.options.Find("path")) {
    TableDefinition placed = declared;
    placed.inherited = settings_.access;
    ARROW_ASSIGN_OR_RAISE(const Options options, EffectiveOptions(placed));
    ARROW_ASSIGN_OR_RAISE(const std::string location, Locate(database, table.name, options.GetString("path", "")));
    ARROW_ASSIGN_OR_RAISE(const auto storage, OpenStorage(location, options));
    if (!hive::SameLocation(storage->location(), entry->location)) return false;
  }
  Remember(database, declared);
  ARROW_ASSIGN_OR_RAISE(const auto stored, Annotate(ReadDefinition(entry->properties), Context(table.name)));
  if (!stored) {
    ARROW_ASSIGN_OR_RAISE(const auto found, FindTable(database, table.name));
    return found ? AgreesWithForeign(declared, *found) : false;
  }
  const std::string type = GetProperty(entry->properties, "table.type");
  return absl::EqualsIgnoreCase(declared.options.GetString("table.type", type), type) &&
         Comparable(ReadEntryOptions(*entry, stored)) == Comparable(declared);
}

Status HudiCatalog::AlterTable(const std::string& database, const std::string& table, const TableDefinition& altered) {
  const bool renames = Fold(altered.name) != Fold(table);
  if (renames) ARROW_RETURN_NOT_OK(CheckFree(database, altered.name));
  if (session_tables_.erase(KeyOf(database, table)) > 0) {
    session_tables_.emplace(KeyOf(database, altered.name), altered);
    return Status::OK();
  }
  if (renames) ARROW_RETURN_NOT_OK(CheckRename());
  return AlterHudiTable(database, table, altered);
}

Status HudiCatalog::AlterHudiTable(const std::string& database, const std::string& table,
                                   const TableDefinition& altered) {
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry entry, GetEntry(database, table));
  ARROW_ASSIGN_OR_RAISE(const TableDefinition before, Load(database, table, entry));
  ARROW_RETURN_NOT_OK(CheckAlteration(before, altered));
  const bool renames = Fold(altered.name) != Fold(table);
  TableDefinition after = altered;
  if (renames) after.inherited = Overlay(after.inherited, SyncDefaults(database, after.name, entry, nullptr));
  ARROW_ASSIGN_OR_RAISE(const Options options, EffectiveOptions(after));
  ARROW_RETURN_NOT_OK(CheckValues(after, options));
  ARROW_ASSIGN_OR_RAISE(const TableDeclaration declared, ParseDeclaration(after, options));
  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenStorageOf(after));
  ARROW_ASSIGN_OR_RAISE(const TableFiles files, AlterTableFiles(storage, declared, renames));

  const Options secrets = session_options_[KeyOf(database, table)];
  NoticeSecrets(after);
  after.options = Overlay(secrets, after.options);
  Registration registration{after, options, files, entry.properties};
  for (const auto& [key, value] : before.options.entries()) registration.properties.erase(key);
  WriteEntry(after, files.table, registration.properties);
  ARROW_RETURN_NOT_OK(UpdateEntry(database, table, registration));
  session_options_.erase(KeyOf(database, table));
  Remember(database, after);
  return Status::OK();
}

Status HudiCatalog::DropTable(const std::string& database, const std::string& table) {
  if (session_tables_.erase(KeyOf(database, table)) > 0) return Status::OK();
  ARROW_RETURN_NOT_OK(GetEntry(database, table));
  ARROW_RETURN_NOT_OK(RemoveEntry(database, table));
  session_options_.erase(KeyOf(database, table));
  return Status::OK();
}

// From the files, which are never behind as a metastore can be.
Result<std::vector<std::string>> HudiCatalog::ListPartitions(const std::string& database, const std::string& table) {
  if (session_tables_.contains(KeyOf(database, table))) {
    return Status::NotImplemented("only the partitions of a Hudi table can be listed");
  }
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry entry, GetEntry(database, table));
  ARROW_ASSIGN_OR_RAISE(const TableDefinition definition, Load(database, table, entry));
  ARROW_ASSIGN_OR_RAISE(auto storage, OpenStorageOf(definition));
  ARROW_ASSIGN_OR_RAISE(const Table files, Table::Open(std::move(storage)));
  if (files.config().partition_fields.empty()) return Status::Invalid("the table `", table, "` is not partitioned");
  std::vector<metastore::Column> keys;
  for (const std::string& field : files.config().partition_fields) keys.push_back({field});
  const hive::PartitionNaming naming(files.key_options(), definition.columns, keys);
  ARROW_ASSIGN_OR_RAISE(auto partitions, hive::LivePartitions(files, Runtime().threads));
  for (std::string& partition : partitions) {
    ARROW_ASSIGN_OR_RAISE(const auto values, naming.Values(partition));
    partition = metastore::PartitionName(keys, values);
  }
  return partitions;
}

}  // namespace aglet::hudi
