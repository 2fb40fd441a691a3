#include "storage/hdfs_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <optional>
#include <utility>

#include "storage/hadoop_config.h"

namespace aglet {
namespace {

constexpr std::string_view kRpcAddress = "dfs.namenode.rpc-address";

// Whether two addresses may be one NameNode's: a missing port is the usual one, whichever that is.
bool IsSameServer(const HttpEndpoint& server, std::string_view address) {
  const Result<HttpEndpoint> other = HttpEndpoint::Parse(address, "http");
  return other.ok() && other->host == server.host &&
         (other->port == server.port || other->port.empty() || server.port.empty());
}

std::string DefaultAuthority(const Options& config) {
  const auto root = Location::Parse(config.GetString("fs.defaultFS", config.GetString("fs.default.name", "")));
  return root.ok() && root->scheme == "hdfs" ? root->authority : "";
}

// What follows "dfs.namenode.http-address" for each NameNode of a name service.
std::vector<std::string> SuffixesOf(const Options& config, std::string_view service) {
  std::vector<std::string> suffixes;
  const std::string names = config.GetString(absl::StrCat("dfs.ha.namenodes.", service), "");
  for (const std::string_view name : absl::StrSplit(names, ',', absl::SkipWhitespace())) {
    suffixes.push_back(absl::StrCat(".", service, ".", absl::StripAsciiWhitespace(name)));
  }
  return suffixes;
}

// The same for the NameNode or the name service that the URI names; none if the configuration knows neither.
std::vector<std::string> FindSuffixes(const Options& config, const std::string& authority, const HttpEndpoint& named,
                                      const std::string& web_address) {
  if (auto suffixes = SuffixesOf(config, authority); !suffixes.empty()) return suffixes;
  const std::string own = "." + authority;
  if (config.Find(web_address + own) || config.Find(absl::StrCat(kRpcAddress, own))) return {own};
  for (const auto& [name, address] : config.entries()) {
    if (!name.starts_with(absl::StrCat(kRpcAddress, ".")) || !IsSameServer(named, address)) continue;
    const std::string suffix = name.substr(kRpcAddress.size());
    auto suffixes = SuffixesOf(config, suffix.substr(1, suffix.rfind('.') - 1));
    std::erase(suffixes, suffix);
    suffixes.insert(suffixes.begin(), suffix);
    return suffixes;
  }
  return {};
}

Status FindNameNodes(const Options& config, const Options& given, HdfsSettings& settings) {
  const bool secure = absl::EqualsIgnoreCase(config.GetString("dfs.http.policy", ""), "HTTPS_ONLY");
  const std::string scheme = secure ? "https" : "http";
  const std::string property = absl::StrCat("dfs.namenode.", scheme, "-address");
  ARROW_ASSIGN_OR_RAISE(const HttpEndpoint named,
                        Annotate(HttpEndpoint::Parse(settings.authority, scheme), "the hdfs:// path"));
  const auto parse = [&](const std::string& name, const std::string& fallback) {
    return Annotate(HttpEndpoint::Parse(config.GetString(name, fallback), scheme), absl::StrCat("'", name, "'"));
  };
  const auto add = [&](const std::string& suffix, const std::string& host, bool trusts_host) {
    if (!config.Find(property + suffix)) {
      // Hadoop 3's port, then Hadoop 2's.
      settings.name_nodes.push_back({scheme, host, secure ? "9871" : "9870"});
      settings.name_nodes.push_back({scheme, host, secure ? "50470" : "50070"});
      return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(HttpEndpoint server, parse(property + suffix, ""));
    if (!trusts_host || server.host == "0.0.0.0") server.host = host;
    settings.name_nodes.push_back(std::move(server));
    return Status::OK();
  };

  const auto suffixes = FindSuffixes(config, settings.authority, named, property);
  settings.address_setting = property + (suffixes.empty() ? "" : suffixes[0]);
  for (const std::string& suffix : suffixes) {
    ARROW_ASSIGN_OR_RAISE(const HttpEndpoint rpc, parse(absl::StrCat(kRpcAddress, suffix), named.host));
    ARROW_RETURN_NOT_OK(add(suffix, rpc.host, true));
  }
  if (!suffixes.empty()) return Status::OK();
  // Files that describe another cluster must not send the table there.
  const std::string described = config.GetString(kRpcAddress, DefaultAuthority(config));
  return add("", named.host, given.Find(property) || IsSameServer(named, described));
}

}  // namespace

Result<HdfsSettings> HdfsSettings::From(const Location& location, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(const Options config, LoadHadoopConfig(options));
  HdfsSettings settings{
      .authority = location.authority.empty() ? DefaultAuthority(config) : location.authority,
      .uses_kerberos = absl::EqualsIgnoreCase(config.GetString("hadoop.security.authentication", ""), "kerberos"),
      .login = KerberosLogin::From(options),
      .user = HadoopUserName(),
      .replication = config.GetString("dfs.replication", "")};
  if (settings.authority.empty()) {
    return Status::Invalid(location.Uri(),
                           " names no NameNode, and neither does 'fs.defaultFS'; write hdfs://host:port/, ",
                           "or set HADOOP_CONF_DIR to the folder with core-site.xml");
  }
  ARROW_RETURN_NOT_OK(FindNameNodes(config, HadoopOptions(options), settings));
  return settings;
}

}  // namespace aglet
