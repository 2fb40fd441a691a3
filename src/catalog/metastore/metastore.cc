#include "catalog/metastore/metastore.h"

#include <absl/strings/strip.h>

#include <filesystem>
#include <utility>

#include "base/overlay.h"
#include "catalog/metastore/dlf_service.h"
#include "catalog/metastore/hive_service.h"
#include "storage/access_options.h"
#include "storage/hadoop_config.h"

namespace aglet::metastore {
namespace {

// Empty if it has none.
std::string HiveSiteIn(const std::filesystem::path& folder) {
  std::error_code ignored;
  const std::filesystem::path file = folder / "hive-site.xml";
  return !folder.empty() && std::filesystem::exists(file, ignored) ? file.string() : "";
}

std::string FindHiveSite() {
  const std::string home = EnvironmentVariable("HIVE_HOME");
  for (const std::string& folder :
       {EnvironmentVariable("HIVE_CONF_DIR"), home.empty() ? "" : home + "/conf", std::string("/etc/hive/conf")}) {
    if (std::string file = HiveSiteIn(folder); !file.empty()) return file;
  }
  return "";
}

}  // namespace

Result<Options> ReadHiveConfiguration(const std::string& folder, const Options& options) {
  const std::string file = folder.empty() ? FindHiveSite() : HiveSiteIn(absl::StripPrefix(folder, "file:"));
  if (file.empty() && !folder.empty()) return Status::Invalid("there is no hive-site.xml in the local folder ", folder);
  ARROW_ASSIGN_OR_RAISE(const Options properties,
                        LoadHadoopConfig(options, file.empty() ? std::vector<std::string>() : std::vector{file}));
  return Overlay(AccessOptions(options), properties);
}

bool NamesMetastore(const Options& hive) { return SelectsDlf(hive) || !HiveUris(hive).empty(); }

Result<std::unique_ptr<Metastore>> OpenMetastore(const Options& hive, std::string_view uris_setting,
                                                 std::stop_token stop) {
  ARROW_RETURN_NOT_OK(CheckDualWrites(hive));
  if (SelectsDlf(hive)) {
    ARROW_ASSIGN_OR_RAISE(DlfSettings settings, Annotate(DlfSettings::FromHive(hive), "hive-site.xml selects DLF"));
    return MetastoreOver(NewDlfService(std::move(settings), std::move(stop)));
  }
  ARROW_ASSIGN_OR_RAISE(HiveSettings settings, HiveSettings::From(hive, uris_setting));
  return MetastoreOver(NewHiveService(std::move(settings), std::move(stop)));
}

Result<std::unique_ptr<Metastore>> OpenDlf(const Options& catalog, std::stop_token stop) {
  ARROW_ASSIGN_OR_RAISE(DlfSettings settings, DlfSettings::FromCatalog(catalog));
  return MetastoreOver(NewDlfService(std::move(settings), std::move(stop)));
}

}  // namespace aglet::metastore
