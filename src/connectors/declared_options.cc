#include "connectors/declared_options.h"

#include <array>

namespace aglet {
namespace {

constexpr DeclaredOption kEveryCatalog[] = {
    {"type", "required", "`hudi`, `dlf` or `generic_in_memory`: see [the kinds](catalogs.md#kinds-of-catalog)"},
    {"default-database", "`default`", "It is made when its first table is"},
    {"table.external", "`false`",
     "In a metastore or DLF, `DROP TABLE` leaves the files of the tables created from now on"},
    {"hive_sync.metastore.uris", "those of `hive-site.xml`", "Where the catalog's Hive Metastore is"},
    {"hive_sync.conf.dir", "", "As `hive.conf.dir`, which wins"},
};

constexpr DeclaredOption kHudiCatalog[] = {
    {"mode", "`dfs`", "Or `hms`"},
    {"catalog.path", "",
     "`dfs` needs it: a folder on any store, which need not exist. For `hms`, where new databases go, in place of "
     "`hive.metastore.warehouse.dir`"},
    {"hive.conf.dir", "`HIVE_CONF_DIR`, `$HIVE_HOME/conf` or `/etc/hive/conf`",
     "For `hms`: the folder of `hive-site.xml`"},
};

constexpr DeclaredOption kDlfCatalog[] = {
    {"dlf.endpoint", "the region's public one",
     "As in `dlf-vpc.cn-hangzhou.aliyuncs.com`. HTTPS, unless it starts with `http://`"},
    {"dlf.region-id", "", "Needed without an endpoint"},
    {"dlf.catalog.id", "the account's own", ""},
    {"warehouse", "", "Where new databases go"},
    {"access.key.id", "as for [OSS](#stores-oss)", "This and the next two serve both DLF and OSS"},
    {"access.key.secret", "the same", ""},
    {"security.token", "the same", ""},
};

enum { kOfEvery, kOfHudi, kOfDlf };
constexpr OptionList kCatalogLists[] = {
    {"Catalogs", kEveryCatalog, "property-version"}, {"Catalogs: hudi", kHudiCatalog}, {"Catalogs: dlf", kDlfCatalog}};

constexpr DeclaredOption kPrint[] = {
    {"print-identifier", "", "A prefix for each line, which a static `PARTITION` extends"},
    {"standard-error", "`false`", "Send the rows there"},
};

constexpr OptionList kPrintLists[] = {{"print", kPrint, "sink.parallelism"}};

}  // namespace

OptionLists DeclaredCatalogOptions() { return kCatalogLists; }

std::vector<std::string_view> CatalogOptionNames(std::string_view type) {
  return OptionNames(std::array{kCatalogLists[type == "dlf" ? kOfDlf : kOfHudi], kCatalogLists[kOfEvery]});
}

bool IsDlfCatalogOption(std::string_view key) { return FindOption({&kCatalogLists[kOfDlf], 1}, key) != nullptr; }

OptionLists DeclaredPrintOptions() { return kPrintLists; }

}  // namespace aglet
