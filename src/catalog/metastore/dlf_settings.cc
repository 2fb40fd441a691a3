#include "catalog/metastore/dlf_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/log.h"

namespace aglet::metastore {
namespace {

constexpr std::string_view kProxyMode = "dlf.catalog.proxyMode";

bool HasDlfFactory(const Options& hive) {
  return hive.GetString("hive.imetastoreclient.factory.class", "").ends_with(".DlfMetaStoreClientFactory");
}

// One of METASTORE_ONLY and DLF_ONLY, or <first>_<second>_SUCCESS or _FAILURE, by whether the second may fail.
std::string ProxyMode(const Options& hive) { return absl::AsciiStrToUpper(hive.GetString(kProxyMode, "DLF_ONLY")); }

Result<HttpEndpoint> ReadEndpoint(const Options& options, const DlfSettings::Names& names) {
  if (const std::string given = options.GetString(names.endpoint, ""); !given.empty()) {
    return Annotate(HttpEndpoint::Parse(given, "https"), "'" + names.endpoint + "'");
  }
  const std::string region = options.GetString(names.region, "");
  if (region.empty() || !std::ranges::all_of(region, [](char c) { return absl::ascii_isalnum(c) || c == '-'; })) {
    return Status::Invalid("set '", names.endpoint, "', as in dlf-vpc.cn-hangzhou.aliyuncs.com, or '", names.region,
                           "', as in cn-hangzhou");
  }
  return HttpEndpoint::Parse(absl::StrCat("dlf.", region, ".aliyuncs.com"), "https");
}

Result<DlfSettings> Read(const Options& options, const DlfSettings::Names& names, bool uses_given_key) {
  DlfSettings settings{.names = names,
                       .catalog_id = options.GetString(names.catalog_id, ""),
                       .warehouse = options.GetString(names.warehouse, "")};
  ARROW_ASSIGN_OR_RAISE(settings.endpoint, ReadEndpoint(options, names));

  const auto given = [&](const std::string& name) {
    return uses_given_key ? std::string(absl::StripAsciiWhitespace(options.GetString(name, ""))) : "";
  };
  AccessKey key{.id = given(names.key_id), .secret = given(names.key_secret), .token = given(names.token)};
  const std::string both = absl::StrCat("'", names.key_id, "' and '", names.key_secret, "'");
  if (key.id.empty() != key.secret.empty()) return Status::Invalid("set both of ", both, ", or neither");
  settings.keys = AlibabaKeys(std::move(key), options, both);

  // The defaults are those of Alibaba's client for Hive.
  ARROW_ASSIGN_OR_RAISE(settings.page_size, options.GetInt("dlf.catalog.pageSize", 500, 1, 1000));
  ARROW_ASSIGN_OR_RAISE(settings.batch_size, options.GetInt("dlf.catalog.accurate.batchSize", 60, 1, 1000));
  ARROW_ASSIGN_OR_RAISE(settings.read_timeout,
                        options.GetDuration("dlf.catalog.server.read.timeout.mills", std::chrono::seconds(30)));
  return settings;
}

}  // namespace

Result<DlfSettings> DlfSettings::FromCatalog(const Options& catalog) {
  const Names names{.endpoint = "dlf.endpoint",
                    .region = "dlf.region-id",
                    .catalog_id = "dlf.catalog.id",
                    .key_id = "access.key.id",
                    .key_secret = "access.key.secret",
                    .token = "security.token",
                    .warehouse = "warehouse"};
  return Read(catalog, names, /*uses_given_key=*/true);
}

Result<DlfSettings> DlfSettings::FromHive(const Options& hive) {
  const std::string own_warehouse = "dlf.catalog.default-warehouse-dir";
  const Names names{.endpoint = "dlf.catalog.endpoint",
                    .region = "dlf.catalog.region",
                    .catalog_id = "dlf.catalog.id",
                    .key_id = "dlf.catalog.accessKeyId",
                    .key_secret = "dlf.catalog.accessKeySecret",
                    .token = "dlf.catalog.securityToken",
                    .warehouse = hive.Find(own_warehouse) ? own_warehouse : "hive.metastore.warehouse.dir"};
  ARROW_ASSIGN_OR_RAISE(const int key_mode, hive.GetChoice("dlf.catalog.akMode", {"MANUAL", "EMR_AUTO"}));
  return Read(hive, names, /*uses_given_key=*/key_mode == 0);
}

bool SelectsDlf(const Options& hive) { return HasDlfFactory(hive) && !ProxyMode(hive).starts_with("METASTORE_"); }

Status CheckDualWrites(const Options& hive) {
  const std::string mode = ProxyMode(hive);
  if (!HasDlfFactory(hive) || mode.ends_with("_ONLY")) return Status::OK();
  const std::string start = absl::StrCat(kProxyMode, "=", mode, " in hive-site.xml: ");
  if (!mode.ends_with("_FAILURE")) {
    return Status::NotImplemented(start, "Aglet writes to one service; choose DLF_ONLY or METASTORE_ONLY");
  }
  static std::once_flag once;
  std::call_once(once, [&] {
    Log(LogLevel::kWarning, start + (SelectsDlf(hive) ? "only DLF" : "only the Hive Metastore") + " gets our changes");
  });
  return Status::OK();
}

}  // namespace aglet::metastore
