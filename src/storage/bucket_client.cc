#include "storage/bucket_client.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <initializer_list>
#include <pugixml.hpp>
#include <utility>

#include "storage/storage.h"

namespace aglet {
namespace {

// What a server said of a request that failed.
struct Refusal {
  int status = 0;
  std::string code;  // empty after HEAD, or if it does not speak the protocol
  std::string message;
  std::string region;  // the bucket's

  bool IsOneOf(std::initializer_list<std::string_view> codes) const { return std::ranges::count(codes, code) > 0; }
  bool IsAboutKey() const {
    return IsOneOf({"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "InvalidTokenId",
                    "TokenRefreshRequired", "InvalidSecurityToken", "SecurityTokenExpired"});
  }
  bool IsTransient() const {
    return (status >= 500 && status != 501 && status != 507) || status == 408 || status == 429 ||
           IsOneOf({"InternalError", "SlowDown", "RequestTimeout", "ConditionalRequestConflict", "OperationAborted"});
  }
};

std::optional<Refusal> RefusalOf(const BucketRequest& request, const HttpResponse& response, const AccessKey& key) {
  // A POST or a copy may fail after its 200 has been sent.
  const auto is_copy = [](const auto& header) { return header.first == kCopySourceHeader; };
  if (response.ok() && request.method != "POST" && std::ranges::none_of(request.headers, is_copy)) return std::nullopt;
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  const pugi::xml_node error = document.child("Error");
  if (response.ok() && !error) return std::nullopt;
  const std::string_view region = response.Header("x-amz-bucket-region");
  return Refusal{
      response.status, error.child_value("Code"),
      absl::StrReplaceAll(error.child_value("Message"), {{key.secret, "***"}, {key.token, "***"}, {key.id, "***"}}),
      std::string(region.empty() ? error.child_value("Region") : region)};
}

Status Explain(const Refusal& refusal, const BucketRequest& request, const BucketSettings& settings,
               const std::string& name) {
  const std::string said = refusal.code.empty() ? absl::StrCat("HTTP ", refusal.status)
                                                : absl::StrCat(refusal.code, " (", refusal.message, ")");
  const std::string start = absl::StrCat(request.method, " ", name, " failed with ", said);
  if (refusal.code == "NoSuchBucket") {
    return Status::Invalid("the bucket '", settings.bucket, "' does not exist; create it, or check the 'path' and ",
                           settings.endpoint_setting);
  }
  if (refusal.IsOneOf({"NoSuchKey", "NoSuchUpload"}) || (refusal.status == 404 && request.method == "HEAD")) {
    return Status::KeyError(name, " does not exist");
  }
  if (refusal.status == 412 || refusal.code == "FileAlreadyExists")
    return Status::AlreadyExists(name, " already exists");
  if (refusal.status == 501 || refusal.code == "NotImplemented") return Status::NotImplemented(start);
  if (refusal.code == "RequestTimeTooSkewed") return Status::Invalid(start, "; set this machine's clock");
  if (refusal.IsAboutKey()) return Status::Invalid(start, "; check ", settings.key_settings, ", and any token");
  if (refusal.status == 401 || refusal.status == 403) {
    return Status::Invalid(start, "; check ", settings.key_settings, ", what that key is allowed to do, and ",
                           settings.endpoint_setting);
  }
  const bool is_misdirected = refusal.code.empty() || refusal.status / 100 == 3 || refusal.IsTransient();
  return Status::IOError(start, is_misdirected ? "; check the server and " + settings.endpoint_setting : "");
}

}  // namespace

BucketClient::BucketClient(BucketSettings settings, std::string uri)
    : settings_(std::move(settings)), uri_(std::move(uri)), region_(settings_.region) {}

Result<HttpResponse> BucketClient::Call(const BucketRequest& request) {
  bool may_refresh = true;
  return contact_.Retry([&](bool& transient) { return Attempt(request, may_refresh, transient); });
}

Result<HttpResponse> BucketClient::Attempt(const BucketRequest& request, bool& may_refresh, bool& transient) {
  const Result<AccessKey> key = settings_.keys->Get();
  transient = key.status().IsIOError();
  ARROW_RETURN_NOT_OK(Annotate(key.status(), uri_));
  std::unique_lock lock(mutex_);
  const std::string region = region_;
  lock.unlock();
  HttpRequest http{.method = request.method,
                   .url = absl::StrCat(settings_.Url(region), UrlEncodePath(request.key),
                                       request.query.empty() ? "" : "?", UrlQuery(request.query)),
                   .headers = request.headers,
                   .body = request.body.bytes,
                   .file_body = request.body.file,
                   .signature = S3Signature{region, key->id, key->secret},
                   .stop = request.stop};
  // Hashing the body would cost as much as encoding it.
  http.headers.emplace_back("x-amz-content-sha256", "UNSIGNED-PAYLOAD");
  if (!key->token.empty()) http.headers.emplace_back("x-amz-security-token", key->token);
  Result<HttpResponse> response = contact_.Send(std::move(http));
  if (const Status& failure = response.status(); !failure.ok()) {
    transient = failure.IsIOError();
    return failure.WithMessage(uri_, ": ", failure.message(), "; check ", settings_.endpoint_setting);
  }
  const std::optional<Refusal> refusal = RefusalOf(request, *response, *key);
  if (!refusal) return response;
  if (refusal->status == 416) return HttpResponse{.status = 200};

  transient = refusal->IsTransient();
  if (!refusal->region.empty() && refusal->region != region) {
    lock.lock();
    region_ = refusal->region;
    transient = true;
  } else if (refusal->IsAboutKey() || (refusal->code.empty() && refusal->status / 100 == 4 && refusal->status != 404)) {
    transient |= std::exchange(may_refresh, false) && settings_.keys->Refresh();
  }
  return Explain(*refusal, request, settings_, JoinPath(uri_, request.key));
}

}  // namespace aglet
