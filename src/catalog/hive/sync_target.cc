#include "catalog/hive/sync_target.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <string>
#include <vector>

#include "base/log.h"
#include "storage/http.h"

namespace aglet::hive {
namespace {

constexpr std::string_view kUris = "hive_sync.metastore.uris";
constexpr std::string_view kJdbcUrl = "hive_sync.jdbc_url";

// Reads jdbc:hive2://host:port,host:port/database;principal=name;... No error repeats it, as it may hold a password.
Status AssumeMetastoreBesideServer(std::string_view url, Options& hive) {
  Status malformed = Status::Invalid("'", kJdbcUrl, "' (--jdbc-url) must look like jdbc:hive2://host:10000");
  if (!absl::ConsumePrefix(&url, "jdbc:hive2://")) return malformed;
  std::vector<std::string> uris;
  for (const std::string_view address : absl::StrSplit(url.substr(0, url.find_first_of("/;?#")), ',')) {
    const Result<HttpEndpoint> server = HttpEndpoint::Parse(address, "http");
    if (!server.ok()) return malformed;
    uris.push_back("thrift://" + server->host);
  }
  hive.Set(std::string(metastore::kUrisProperty), absl::StrJoin(uris, ","));
  for (std::string_view setting : absl::StrSplit(url, absl::ByAnyChar(";?#"))) {
    if (!absl::ConsumePrefix(&setting, "principal=")) continue;
    hive.Set("hive.metastore.sasl.enabled", "true");
    hive.Set("hive.metastore.kerberos.principal", std::string(setting));
  }
  return Status::OK();
}

}  // namespace

Result<Options> HiveConfiguration(const Options& options) {
  ARROW_ASSIGN_OR_RAISE(Options hive,
                        metastore::ReadHiveConfiguration(options.GetString("hive_sync.conf.dir", ""), options));
  if (const std::string uris = options.GetString(kUris, ""); !uris.empty()) {
    hive.Set(std::string(metastore::kUrisProperty), uris);
  }
  return hive;
}

Result<std::unique_ptr<metastore::Metastore>> OpenSyncTarget(const Options& options, const std::stop_token& stop) {
  const bool has_uris = !options.GetString(kUris, "").empty();
  Options dlf;
  for (const auto& [key, value] : options.entries()) {
    if (key.starts_with(kDlfPrefix)) dlf.Set(key.substr(kDlfPrefix.size()), value);
  }
  if (!has_uris && !dlf.entries().empty()) return metastore::OpenDlf(dlf, stop);

  ARROW_ASSIGN_OR_RAISE(Options hive, HiveConfiguration(options));
  constexpr std::string_view kSetting = "'hive_sync.metastore.uris' (--metastore-uris)";
  if (has_uris) return metastore::OpenMetastore(hive, kSetting, stop);
  const bool configured = metastore::NamesMetastore(hive);
  const std::string url = options.GetString(kJdbcUrl, "");
  if (!configured && url.empty()) {
    return Status::Invalid("no metastore is named: set ", kSetting, ", or else 'hive.conf.dir' of a catalog, ",
                           "'hive_sync.conf.dir' or HIVE_CONF_DIR to the folder of hive-site.xml");
  }
  if (!configured) ARROW_RETURN_NOT_OK(AssumeMetastoreBesideServer(url, hive));
  ARROW_ASSIGN_OR_RAISE(auto target, metastore::OpenMetastore(
                                         hive, configured ? "hive.metastore.uris in hive-site.xml" : kSetting, stop));
  if (!url.empty()) {
    Log(LogLevel::kNotice,
        fmt::format("the sync does not go through HiveServer2, but straight to {}, {}", target->Describe(),
                    configured ? "which hive-site.xml names" : "on the JDBC URL's host"));
  }
  return target;
}

}  // namespace aglet::hive
