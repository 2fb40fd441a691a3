#include "storage/bucket_settings.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "storage/access_options.h"
#include "storage/hadoop_config.h"

namespace aglet {
namespace {

std::string FirstOf(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? "" : *found;
}

// Hadoop's properties, with the bucket's own, "<prefix>bucket.<name>.X", in place of "<prefix>X".
Result<Options> ConfigFor(const Options& options, std::string_view prefix, std::string_view bucket) {
  ARROW_ASSIGN_OR_RAISE(const Options all, LoadHadoopConfig(options));
  Options config = all;
  const std::string own = absl::StrCat(prefix, "bucket.", bucket, ".");
  for (const auto& [name, value] : all.entries()) {
    if (name.starts_with(own)) config.Set(absl::StrCat(prefix, name.substr(own.size())), value);
  }
  return config;
}

Status CheckPair(const AccessKey& key, const BucketSettings& settings) {
  return key.id.empty() == key.secret.empty() ? Status::OK() : Status::Invalid("set both ", settings.key_settings);
}

// "s3.eu-west-1.amazonaws.com", or the older "s3-eu-west-1.amazonaws.com".
std::string AwsRegionOf(std::string_view host) {
  const size_t end = host.find(".amazonaws.com");
  if (end == std::string_view::npos) return "";
  std::string_view label = host.substr(0, end);
  label = absl::StripPrefix(label.substr(label.rfind('.') + 1), "s3-");
  return std::ranges::count(label, '-') >= 2 ? std::string(label) : "";
}

// "oss-cn-hangzhou.aliyuncs.com", "s3.oss-cn-hangzhou-internal.aliyuncs.com".
std::string OssRegionOf(std::string_view host) {
  for (std::string_view label : absl::StrSplit(host, '.')) {
    if (absl::ConsumePrefix(&label, "oss-")) return std::string(absl::StripSuffix(label, "-internal"));
  }
  return "";
}

Status ReadS3Encryption(const Options& config, BucketSettings& settings) {
  const auto get = [&](const char* key) { return config.GetString(key, ""); };
  const std::string kind =
      FirstOf({get("fs.s3a.encryption.algorithm"), get("fs.s3a.server-side-encryption-algorithm")});
  if (kind.empty()) return Status::OK();
  if (kind != "AES256" && kind != "SSE-KMS") {
    return Status::NotImplemented("'fs.s3a.encryption.algorithm' is '", kind, "'; expected AES256 or SSE-KMS");
  }
  settings.encryption = {{"x-amz-server-side-encryption", kind == "AES256" ? "AES256" : "aws:kms"}};
  const std::string key = FirstOf({get("fs.s3a.encryption.key"), get("fs.s3a.server-side-encryption.key")});
  if (kind == "SSE-KMS" && !key.empty())
    settings.encryption.emplace_back("x-amz-server-side-encryption-aws-kms-key-id", key);
  return Status::OK();
}

Result<BucketSettings> ForS3(const Location& location, const Options& options) {
  BucketSettings settings{
      .bucket = location.authority,
      .endpoint_setting = "'s3.endpoint' (Hadoop's fs.s3a.endpoint) and 's3.path.style.access'",
      .key_settings = "'s3.access-key' and 's3.secret-key' (Hadoop's fs.s3a.access.key and fs.s3a.secret.key)"};
  ARROW_ASSIGN_OR_RAISE(const Options config, ConfigFor(options, "fs.s3a.", settings.bucket));
  const auto get = [&](const char* key) { return config.GetString(key, ""); };
  const std::string endpoint = FirstOf(
      {get("fs.s3a.endpoint"), EnvironmentVariable("AWS_ENDPOINT_URL_S3"), EnvironmentVariable("AWS_ENDPOINT_URL")});
  ARROW_ASSIGN_OR_RAISE(const bool secure, config.GetBool("fs.s3a.connection.ssl.enabled", true));
  if (!endpoint.empty() && endpoint != "s3.amazonaws.com") {
    ARROW_ASSIGN_OR_RAISE(settings.endpoint,
                          Annotate(HttpEndpoint::Parse(endpoint, secure ? "https" : "http"), "'s3.endpoint'"));
  }
  settings.region =
      FirstOf({get("fs.s3a.endpoint.region"), get("fs.s3a.region"),
               AwsRegionOf(settings.endpoint ? settings.endpoint->host : ""), EnvironmentVariable("AWS_REGION"),
               EnvironmentVariable("AWS_DEFAULT_REGION"), "us-east-1"});
  // A certificate's wildcard does not cover a name with a dot.
  ARROW_ASSIGN_OR_RAISE(settings.path_style,
                        config.GetBool("fs.s3a.path.style.access", absl::StrContains(settings.bucket, '.')));
  AccessKey key{get("fs.s3a.access.key"), get("fs.s3a.secret.key"), get("fs.s3a.session.token")};
  ARROW_RETURN_NOT_OK(CheckPair(key, settings));
  settings.keys = key.id.empty() ? AwsKeys(settings.key_settings) : FixedKey(std::move(key));
  ARROW_RETURN_NOT_OK(ReadS3Encryption(config, settings));
  return settings;
}

Result<BucketSettings> ForOss(const Location& location, const Options& options) {
  // JindoSDK also takes oss://<bucket>.<endpoint>/.
  const std::pair<std::string, std::string> named = absl::StrSplit(location.authority, absl::MaxSplits('.', 1));
  BucketSettings settings{
      .bucket = named.first,
      .is_oss = true,
      .endpoint_setting = "'oss.endpoint' (Hadoop's fs.oss.endpoint)",
      .key_settings =
          "'access.key.id' and 'access.key.secret' (Hadoop's fs.oss.accessKeyId and fs.oss.accessKeySecret)"};
  ARROW_ASSIGN_OR_RAISE(const Options config, ConfigFor(options, "fs.oss.", settings.bucket));
  const auto get = [&](const char* key) { return config.GetString(key, ""); };
  const std::string endpoint = FirstOf({named.second, options.GetString("oss.endpoint", ""), get("fs.oss.endpoint")});
  if (endpoint.empty()) return Status::Invalid(location.Uri(), " needs ", settings.endpoint_setting);
  ARROW_ASSIGN_OR_RAISE(const bool secure, config.GetBool("fs.oss.connection.secure.enabled", true));
  ARROW_ASSIGN_OR_RAISE(settings.endpoint,
                        Annotate(HttpEndpoint::Parse(endpoint, secure ? "https" : "http"), "'oss.endpoint'"));
  if (absl::StrContains(settings.endpoint->host, "oss-dls.")) {
    return Status::NotImplemented(settings.endpoint->host, " is OSS-HDFS, which only JindoSDK can reach; give a plain ",
                                  "OSS bucket and ", settings.endpoint_setting);
  }
  settings.region = FirstOf({OssRegionOf(settings.endpoint->host), "us-east-1"});
  AccessKey key{options.GetString("access.key.id", ""), options.GetString("access.key.secret", ""),
                options.GetString("security.token", "")};
  if (key.id.empty() && key.secret.empty()) {
    key = {get("fs.oss.accessKeyId"), get("fs.oss.accessKeySecret"), get("fs.oss.securityToken")};
  }
  ARROW_RETURN_NOT_OK(CheckPair(key, settings));
  settings.keys = AlibabaKeys(std::move(key), options, settings.key_settings);
  if (const auto kind = config.Find("fs.oss.server-side-encryption-algorithm")) {
    settings.encryption = {{"x-oss-server-side-encryption", *kind}};
  }
  return settings;
}

}  // namespace

Result<BucketSettings> BucketSettings::From(const Location& location, const Options& options) {
  const std::string_view name = location.authority;
  if (name.empty() || absl::StrContains(location.scheme == "oss" ? name.substr(0, name.find('.')) : name, ':')) {
    return Status::Invalid("after '", location.scheme, "://' must come a bucket; its server's address is an option");
  }
  ARROW_ASSIGN_OR_RAISE(BucketSettings settings, (location.scheme == "oss" ? ForOss : ForS3)(location, options));
  // No bucket's name can go before these.
  settings.path_style |=
      settings.endpoint && (settings.endpoint->IsIpAddress() || settings.endpoint->host == "localhost");
  return settings;
}

std::string BucketSettings::Url(const std::string& in_region) const {
  const HttpEndpoint server = endpoint.value_or(HttpEndpoint{
      "https", absl::StrCat("s3.", UrlEncode(in_region), ".amazonaws.com", in_region.starts_with("cn-") ? ".cn" : "")});
  return path_style ? absl::StrCat(server.Url(), "/", bucket, "/")
                    : absl::StrCat(server.scheme, "://", bucket, ".", server.Authority(), "/");
}

}  // namespace aglet
