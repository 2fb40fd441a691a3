#include "connectors/catalog_registry.h"

#include <algorithm>
#include <vector>

#include "base/known_options.h"
#include "base/overlay.h"
#include "catalog/hive/names.h"
#include "catalog/hive/sync_target.h"
#include "catalog/memory_catalog.h"
#include "connectors/declared_options.h"
#include "connectors/hudi/catalog/dfs_catalog.h"
#include "connectors/hudi/catalog/metastore_catalog.h"
#include "connectors/hudi/option_names.h"
#include "storage/access_options.h"

namespace aglet {
namespace {

// Options of the Hudi connector are defaults for new tables, and keep their references.
Result<hudi::CatalogSettings> SortOptions(const Options& given, const Options& expanded) {
  const std::vector<std::string_view> own = CatalogOptionNames(expanded.GetString("type", ""));
  hudi::CatalogSettings settings{expanded.GetString("default-database", "default"), AccessOptions(expanded)};
  for (const auto& [key, value] : given.entries()) {
    if (IsAccessOption(key)) continue;
    if (std::ranges::count(own, key) > 0) {
      // These say where the catalog's own metastore is.
      if (key.starts_with("hive_sync.")) settings.access.Set(key, *expanded.Find(key));
    } else if (hudi::IsKnownOption(key) && key != "path") {
      settings.table_defaults.Set(key, value);
    } else {
      return Status::Invalid("unknown option '", key, "'", SuggestOption(key, own));
    }
  }
  return settings;
}

Result<std::unique_ptr<Catalog>> OpenMetastoreCatalog(const Options& options, hudi::CatalogSettings settings,
                                                      std::string warehouse) {
  ARROW_ASSIGN_OR_RAISE(const bool external, options.GetBool("table.external", false));
  ARROW_ASSIGN_OR_RAISE(auto service, hive::OpenSyncTarget(settings.access));
  return hudi::MakeMetastoreCatalog(std::move(service), std::move(settings), {std::move(warehouse), external});
}

Result<std::unique_ptr<Catalog>> OpenHudiCatalog(const Options& given, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(hudi::CatalogSettings settings, SortOptions(given, options));
  if (const auto folder = options.Find("hive.conf.dir")) settings.access.Set("hive_sync.conf.dir", *folder);
  ARROW_ASSIGN_OR_RAISE(const int mode, options.GetChoice("mode", {"dfs", "hms"}));
  if (mode == 0) {
    ARROW_ASSIGN_OR_RAISE(const std::string path, options.Require("catalog.path"));
    return hudi::OpenDfsCatalog(path, std::move(settings));
  }
  ARROW_ASSIGN_OR_RAISE(const Options hive, Annotate(hive::HiveConfiguration(settings.access), "'hive.conf.dir'"));
  if (!metastore::NamesMetastore(hive)) {
    return Status::Invalid("no metastore is named: set 'hive.conf.dir' to a folder whose hive-site.xml has ",
                           metastore::kUrisProperty);
  }
  // hive-site.xml may hold the keys of the warehouse's store.
  settings.access = Overlay(AccessOptions(hive), settings.access);
  std::string warehouse = hive.GetString("hive.metastore.warehouse.dir", "");
  if (const auto path = options.Find("catalog.path")) {
    ARROW_ASSIGN_OR_RAISE(const auto storage, Annotate(OpenStorage(*path, settings.access), "'catalog.path'"));
    warehouse = hive::LocationUri(storage->location());
  }
  return OpenMetastoreCatalog(options, std::move(settings), std::move(warehouse));
}

Result<std::unique_ptr<Catalog>> OpenDlfCatalog(const Options& given, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(hudi::CatalogSettings settings, SortOptions(given, options));
  for (const auto& [key, value] : options.entries()) settings.access.Set(std::string(hive::kDlfPrefix) + key, value);
  return OpenMetastoreCatalog(options, std::move(settings), "");
}

}  // namespace

Result<std::unique_ptr<Catalog>> OpenCatalog(const Options& options) {
  ARROW_ASSIGN_OR_RAISE(const Options expanded, options.ExpandReferences());
  ARROW_ASSIGN_OR_RAISE(const std::string type, expanded.Require("type"));
  if (type == "generic_in_memory") return MakeMemoryCatalog(expanded.GetString("default-database", "default"));
  if (type == "hudi") return OpenHudiCatalog(options, expanded);
  if (type == "dlf") return OpenDlfCatalog(options, expanded);
  return Status::NotImplemented(
      "the catalog type '", type, "' is not supported; Aglet has hudi, dlf and generic_in_memory",
      type == "hive" ? ". For Hudi tables in a Hive Metastore, use 'type' = 'hudi' and 'mode' = 'hms'" : "");
}

}  // namespace aglet
