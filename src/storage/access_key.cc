#include "storage/access_key.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>

#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "storage/access_options.h"
#include "storage/http.h"

namespace aglet {
namespace {

constexpr std::string_view kEcsMetadataEndpoint = "100.100.100.200";
constexpr Duration kRenewBeforeExpiry = std::chrono::minutes(15);
constexpr Duration kRenewalPause = std::chrono::seconds(10);

class Fixed final : public KeySource {
 public:
  explicit Fixed(AccessKey key) : key_(std::move(key)) {}
  Result<AccessKey> Get() override { return key_; }
  bool Refresh() override { return false; }

 private:
  const AccessKey key_;
};

class InstanceRole final : public KeySource {
 public:
  InstanceRole(std::string endpoint, std::string settings)
      : endpoint_(std::move(endpoint)), settings_(std::move(settings)) {}

  Result<AccessKey> Get() override {
    const std::lock_guard lock(mutex_);
    const TimePoint now = SystemClock().Now();
    if (now < renew_at_ && now < expires_) return key_;
    const Status fetched = Fetch();
    renew_at_ = std::max(expires_ - kRenewBeforeExpiry, now + kRenewalPause);
    if (fetched.ok() || now < expires_) return key_;
    const std::string message = "there is no access key: set " + settings_ + ", or give the ECS instance a RAM role (";
    // A service that has answered before may do so again.
    return Status(key_.id.empty() ? arrow::StatusCode::Invalid : arrow::StatusCode::IOError,
                  message + fetched.message() + ")");
  }

  bool Refresh() override {
    const std::lock_guard lock(mutex_);
    renew_at_ = {};
    return true;
  }

 private:
  Result<std::string> Ask(std::string method, const std::string& path, HttpFields headers) const {
    ARROW_ASSIGN_OR_RAISE(const auto server,
                          Annotate(HttpEndpoint::Parse(endpoint_, "http"), "'aglet.ecs.metadata-endpoint'"));
    ARROW_ASSIGN_OR_RAISE(HttpResponse response, SendHttp({.method = std::move(method),
                                                           .url = server.Url() + "/latest/" + path,
                                                           .headers = std::move(headers),
                                                           .may_use_proxy = false,
                                                           .connect_timeout = std::chrono::seconds(1),
                                                           .stall_timeout = std::chrono::seconds(3)}));
    return response.ok() ? std::string(absl::StripAsciiWhitespace(response.body)) : "";
  }

  Status Fetch() {
    if (endpoint_.empty()) return Status::Invalid("ALIBABA_CLOUD_ECS_METADATA_DISABLED is set");
    // Only a hardened instance demands the token, and an old one has none to give.
    ARROW_ASSIGN_OR_RAISE(const std::string token,
                          Ask("PUT", "api/token", {{"X-aliyun-ecs-metadata-token-ttl-seconds", "60"}}));
    const HttpFields headers = token.empty() ? HttpFields() : HttpFields{{"X-aliyun-ecs-metadata-token", token}};
    const std::string roles = "meta-data/ram/security-credentials/";
    ARROW_ASSIGN_OR_RAISE(const std::string role, Ask("GET", roles, headers));
    if (role.empty()) return Status::Invalid("it has none");
    ARROW_ASSIGN_OR_RAISE(const std::string body, Ask("GET", roles + UrlEncode(role), headers));
    const auto reply = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
    const auto field = [&](const char* name) {
      return reply.contains(name) && reply[name].is_string() ? reply[name].get<std::string>() : "";
    };
    absl::Time expires;
    if (field("AccessKeyId").empty() || !absl::ParseTime(absl::RFC3339_full, field("Expiration"), &expires, nullptr)) {
      return Status::Invalid("the metadata service gave no key");
    }
    key_ = {.id = field("AccessKeyId"), .secret = field("AccessKeySecret"), .token = field("SecurityToken")};
    expires_ = TimePoint(Duration(absl::ToUnixMillis(expires)));
    return Status::OK();
  }

  const std::string endpoint_;  // empty if it must not be asked
  const std::string settings_;
  std::mutex mutex_;
  AccessKey key_;
  TimePoint expires_;
  TimePoint renew_at_;
};

}  // namespace

std::shared_ptr<KeySource> FixedKey(AccessKey key) { return std::make_shared<Fixed>(std::move(key)); }

std::shared_ptr<KeySource> AlibabaKeys(AccessKey given, const Options& options, std::string settings) {
  if (given.id.empty()) {
    given = {.id = EnvironmentVariable("ALIBABA_CLOUD_ACCESS_KEY_ID"),
             .secret = EnvironmentVariable("ALIBABA_CLOUD_ACCESS_KEY_SECRET"),
             .token = EnvironmentVariable("ALIBABA_CLOUD_SECURITY_TOKEN")};
  }
  if (!given.id.empty()) return FixedKey(std::move(given));
  const bool disabled = absl::EqualsIgnoreCase(EnvironmentVariable("ALIBABA_CLOUD_ECS_METADATA_DISABLED"), "true");
  return std::make_shared<InstanceRole>(
      options.GetString("aglet.ecs.metadata-endpoint", disabled ? "" : kEcsMetadataEndpoint), std::move(settings));
}

}  // namespace aglet
