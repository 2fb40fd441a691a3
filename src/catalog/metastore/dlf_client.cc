#include "catalog/metastore/dlf_client.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>
#include <map>
#include <utility>

#include "base/outage.h"
#include "base/version.h"
#include "catalog/metastore/service.h"
#include "storage/backoff.h"

namespace aglet::metastore {
namespace {

using arrow::StatusCode;
using nlohmann::json;
using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;
using Headers = std::map<std::string, std::string>;

constexpr std::string_view kRoot = "/api/metastore/catalogs/databases";
constexpr std::string_view kAlgorithm = "ACS3-HMAC-SHA256";
constexpr Duration kThrottlingPatience = std::chrono::minutes(1);
constexpr int kMostNesting = 64;

std::string Hex(std::span<const unsigned char> bytes) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::string Sha256(std::string_view text) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return Hex(digest);
}

std::string Nonce() {
  std::array<unsigned char, 16> bytes{};
  RAND_bytes(bytes.data(), bytes.size());
  return Hex(bytes);
}

// `query` is encoded and sorted, and `headers` are named in lower case.
std::string Authorization(const AccessKey& key, std::string_view method, std::string_view path, std::string_view query,
                          const Headers& headers) {
  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    absl::StrAppend(&lines, name, ":", value, "\n");
    absl::StrAppend(&names, names.empty() ? "" : ";", name);
  }
  const std::string canonical =
      absl::StrJoin(std::tie(method, path, query, lines, names, headers.at("x-acs-content-sha256")), "\n");
  const std::string text = absl::StrCat(kAlgorithm, "\n", Sha256(canonical));
  Digest signature{};
  HMAC(EVP_sha256(), key.secret.data(), static_cast<int>(key.secret.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), signature.data(), nullptr);
  return absl::StrCat(kAlgorithm, " Credential=", key.id, ",SignedHeaders=", names, ",Signature=", Hex(signature));
}

std::string Query(const json& fields) {
  HttpFields parameters;
  for (const auto& [name, value] : fields.items()) {
    parameters.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return UrlQuery(parameters);
}

Result<std::string> Body(const json& fields) {
  try {
    return fields.dump();
  } catch (const json::type_error&) {
    return Status::Invalid("DLF takes only UTF-8 text in names, values and comments");
  }
}

// Not an object if `text` is not one, or is nested too deeply to be copied safely.
json Parse(const std::string& text) {
  bool too_deep = false;
  const auto watch = [&](int depth, json::parse_event_t /*event*/, json& /*value*/) {
    too_deep |= depth > kMostNesting;
    return !too_deep;
  };
  json parsed = json::parse(text, watch, /*allow_exceptions=*/false);
  return too_deep ? json() : parsed;
}

bool IsThrottling(std::string_view code) { return code.starts_with("Throttling"); }
// These pass, and the request may have taken effect. A nonce is used twice when libcurl, on losing a kept connection,
// sends the request again by itself. Alibaba's client for Hive has found that the gateway sometimes misses an API.
bool IsPassingFailure(std::string_view code) {
  return code == "InternalError" || code == "ServiceUnavailable" || code == "SignatureNonceUsed" ||
         code == "InvalidApi.NotFound";
}
bool IsAboutToken(std::string_view code) {
  return code.starts_with("InvalidSecurityToken") || code == "MissingSecurityToken";
}
bool IsAboutKeyId(std::string_view code) { return code.starts_with("InvalidAccessKeyId"); }

// What to do about a refusal that a setting causes, or else empty.
std::string Advice(std::string_view code, const DlfSettings::Names& names) {
  if (IsAboutKeyId(code)) return absl::StrCat("check '", names.key_id, "'");
  if (IsAboutToken(code)) return absl::StrCat("give a fresh '", names.token, "', with the key that came with it");
  if (code == "SignatureDoesNotMatch" || code == "IncompleteSignature") {
    return absl::StrCat("check '", names.key_secret, "'");
  }
  if (code.starts_with("InvalidTimeStamp")) return "check this machine's clock";
  if (code == "InvalidApi.NotFound" || code == "InvalidAction.NotFound" || code == "InvalidVersion") {
    return absl::StrCat("check that '", names.endpoint, "' is an endpoint of DLF 1.0");
  }
  return "";
}

StatusCode KindOf(std::string_view code) {
  if (code == "NoSuchObject" || code == "UnknownDB" || code == "UnknownTable" || code == "UnknownPartition") {
    return StatusCode::KeyError;
  }
  if (code == "AlreadyExists") return StatusCode::AlreadyExists;
  return IsThrottling(code) || IsPassingFailure(code) ? StatusCode::IOError : StatusCode::Invalid;
}

}  // namespace

const json& Member(const json& object, const char* name) {
  static const json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

std::string TextMember(const json& object, const char* name) {
  const json& member = Member(object, name);
  return member.is_string() ? member.get<std::string>() : "";
}

DlfClient::DlfClient(DlfSettings settings, std::stop_token stop)
    : settings_(std::move(settings)), stop_(std::move(stop)) {}

std::string DlfClient::Describe() const { return "DLF at " + settings_.endpoint.Url(); }

Result<json> DlfClient::Call(const DlfOperation& operation, json fields) {
  if (!settings_.catalog_id.empty()) fields["CatalogId"] = settings_.catalog_id;
  const bool has_body = operation.method == "POST" || operation.method == "PUT";
  const std::string query = has_body ? "" : Query(fields);
  ARROW_ASSIGN_OR_RAISE(const std::string body, has_body ? Body(fields) : std::string());

  Backoff throttled(kThrottlingPatience, stop_);
  Backoff failing(has_answered_ ? kRetryPatience : kFirstContactPatience, stop_);
  bool may_refresh_key = true;
  bool is_first_failure = true;
  resent_ = false;
  for (;;) {
    Result<json> reply = Send(operation, query, body);
    const std::string code = reply.ok() ? TextMember(*reply, "Code") : "";
    if (reply.ok() && Member(*reply, "Success") == true) return reply;
    Status status = reply.ok() ? Refusal(operation, *reply) : reply.status();
    bool goes_on = false;
    if (IsAboutToken(code) || IsAboutKeyId(code)) {
      goes_on = std::exchange(may_refresh_key, false) && settings_.keys->Refresh();
    } else if (IsThrottling(code)) {
      goes_on = throttled.Wait();
    } else if (status.IsIOError()) {
      // However long the attempt took, a service known to be there gets a second.
      goes_on = failing.Wait() || (is_first_failure && has_answered_);
      is_first_failure = false;
      resent_ = true;
    }
    if (stop_.stop_requested()) return Status::Cancelled("the call to ", Describe(), " was stopped");
    if (!goes_on) return AsOutage(status);
  }
}

Result<json> DlfClient::Send(const DlfOperation& operation, const std::string& query, const std::string& body) {
  ARROW_ASSIGN_OR_RAISE(key_, Annotate(settings_.keys->Get(), Describe()));
  Headers headers{{"accept", "application/json"},
                  {"host", settings_.endpoint.Authority()},
                  {"user-agent", "aglet/" AGLET_VERSION},
                  {"x-acs-action", std::string(operation.action)},
                  {"x-acs-content-sha256", Sha256(body)},
                  {"x-acs-date", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone())},
                  {"x-acs-signature-nonce", Nonce()},
                  {"x-acs-version", "2020-07-10"}};
  if (!body.empty()) headers["content-type"] = "application/json; charset=utf-8";
  if (!key_.token.empty()) headers.insert({{"x-acs-accesskey-id", key_.id}, {"x-acs-security-token", key_.token}});
  const std::string path = absl::StrCat(kRoot, operation.path);
  HttpRequest request{.method = std::string(operation.method),
                      .url = absl::StrCat(settings_.endpoint.Url(), path, query.empty() ? "" : "?", query),
                      .headers = {headers.begin(), headers.end()},
                      .body = body,
                      .stall_timeout = settings_.read_timeout,
                      .stop = stop_};
  request.headers.emplace_back("authorization", Authorization(key_, operation.method, path, query, headers));

  const auto response = SendHttp(request);
  const std::string advice = absl::StrCat("; check '", settings_.names.endpoint, "'");
  if (!response.ok()) return response.status().WithMessage("DLF: ", response.status().message(), advice);
  json reply = Parse(response->body);
  if (!reply.is_object() || (TextMember(reply, "Code").empty() && !Member(reply, "Success").is_boolean())) {
    const bool may_pass = response->status >= 500 || response->status == 429;
    return Status::FromArgs(may_pass ? StatusCode::IOError : StatusCode::Invalid, settings_.endpoint.Url(),
                            " did not answer as DLF does (HTTP ", response->status, ")", advice);
  }
  has_answered_ = true;
  return reply;
}

Status DlfClient::Refusal(const DlfOperation& operation, const json& error) const {
  const std::string code = Excerpt(TextMember(error, "Code"));
  // The gateway's own messages repeat the request, with its token, so advice takes their place.
  std::string detail = Advice(code, settings_.names);
  if (detail.empty()) {
    detail = Excerpt(absl::StrReplaceAll(TextMember(error, "Message"), {{key_.secret, "***"}, {key_.token, "***"}}));
  }
  if (code == "NoPermission" || code.starts_with("Forbidden") || code.starts_with("AccessDenied")) {
    absl::StrAppend(&detail, "; grant it to the user of '", settings_.names.key_id, "', or to the instance's role");
  }
  const std::string request_id = Excerpt(TextMember(error, "RequestId"));
  return Status::FromArgs(KindOf(code), Describe(), " refused ", operation.action, " with ", code, ": ", detail,
                          request_id.empty() ? "" : " (request " + request_id + ")");
}

}  // namespace aglet::metastore
