#include "storage/http.h"
#include "base/version.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <arpa/inet.h>
#include <curl/curl.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "base/loopback.h"
#include "base/outage.h"

namespace aglet {
namespace {

constexpr long kTransferBufferBytes = 512 << 10;  // NOLINT(google-runtime-int): libcurl's type
constexpr size_t kMostReservedBytes = 256 << 20;

// A libcurl handle, borrowed from a pool because each keeps its connections open.
class Handle {
 public:
  Handle() {
    const std::lock_guard lock(pool().mutex);
    if (pool().idle.empty()) pool().idle.push_back(curl_easy_init());
    curl_ = pool().idle.back();
    pool().idle.pop_back();
  }
  ~Handle() {
    curl_easy_reset(curl_);
    const std::lock_guard lock(pool().mutex);
    pool().idle.push_back(curl_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  CURL* get() const { return curl_; }
  void Set(CURLoption option, auto value) { curl_easy_setopt(curl_, option, value); }

 private:
  struct Pool {
    std::mutex mutex;
    std::vector<CURL*> idle;
  };
  static Pool& pool() {
    static auto* const kPool = new Pool;
    return *kPool;
  }

  CURL* curl_;
};

size_t OnHeader(char* data, size_t /*one*/, size_t size, HttpResponse* response) {
  const std::string_view line(data, size);
  if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    response->headers[absl::AsciiStrToLower(line.substr(0, colon))] =
        absl::StripAsciiWhitespace(line.substr(colon + 1));
  }
  return size;
}

size_t OnBody(char* data, size_t /*one*/, size_t size, HttpResponse* response) {
  if (size_t total = 0; response->body.empty() && absl::SimpleAtoi(response->Header("content-length"), &total)) {
    response->body.reserve(std::min(total, kMostReservedBytes));
  }
  response->body.append(data, size);
  return size;
}

// libcurl's own default is one file, which distributions keep in different places, and it ignores SSL_CERT_FILE.
CURLcode TrustAsOpenSslDoes(CURL* /*curl*/, SSL_CTX* context, void* /*data*/) {
  return SSL_CTX_set_default_verify_paths(context) == 1 ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

struct FileCursor {
  FileRange range;
  int64_t position = 0;
};

size_t OnRead(char* buffer, size_t /*one*/, size_t size, FileCursor* cursor) {
  const ssize_t count =
      pread(cursor->range.descriptor, buffer, std::min<size_t>(size, cursor->range.size - cursor->position),
            cursor->range.offset + cursor->position);
  if (count < 0) return CURL_READFUNC_ABORT;
  cursor->position += count;
  return count;
}

// libcurl sends a request again when a kept connection turns out to be closed.
int OnSeek(FileCursor* cursor, curl_off_t position, int /*from_start*/) {
  cursor->position = position;
  return CURL_SEEKFUNC_OK;
}

// libcurl's own limit on slowness averages over seconds, and so is late after a fast upload.
struct Watch {
  const HttpRequest& request;
  curl_off_t bytes = 0;
  std::chrono::steady_clock::time_point moved = std::chrono::steady_clock::now();
};

int OnProgress(Watch* watch, curl_off_t /*to_receive*/, curl_off_t received, curl_off_t /*to_send*/, curl_off_t sent) {
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(watch->bytes, received + sent) != received + sent) watch->moved = now;
  return watch->request.stop.stop_requested() || now - watch->moved > watch->request.stall_timeout ? 1 : 0;
}

Status Failure(CURLcode code, const HttpRequest& request, const HttpEndpoint& server) {
  if (request.stop.stop_requested()) return Status::Cancelled("the request to ", server.Url(), " was stopped");
  const std::string start = "cannot reach " + server.Url() + ": ";
  switch (code) {
    case CURLE_ABORTED_BY_CALLBACK: return Outage(start, "no answer in ", request.stall_timeout.count() / 1000, " s");
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return Status::Invalid(start,
                             "its certificate is not trusted for this name (SSL_CERT_FILE names the authorities)");
    case CURLE_SSL_CONNECT_ERROR: return Outage(start, "TLS failed (write http:// for a server without it)");
    default: return Outage(start, curl_easy_strerror(code));
  }
}

}  // namespace

std::string_view HttpResponse::Header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Result<HttpResponse> SendHttp(const HttpRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const HttpEndpoint server, HttpEndpoint::Parse(request.url, "https"));
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  const auto add_header = [&](const std::string& line) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  };
  bool has_type = false;
  for (const auto& [name, value] : request.headers) {
    if (std::ranges::any_of(value, absl::ascii_iscntrl)) {
      return Status::Invalid("the value for the HTTP header ", name, " holds a control character");
    }
    has_type |= absl::EqualsIgnoreCase(name, "content-type");
    add_header(absl::StrCat(name, ": ", value));
  }

  Handle curl;
  FileCursor cursor{request.file_body.value_or(FileRange())};
  if (request.method == "HEAD") curl.Set(CURLOPT_NOBODY, 1L);
  if (request.method == "PUT" || request.method == "POST" || !request.body.empty()) {
    if (request.file_body) {
      curl.Set(CURLOPT_POST, 1L);
      curl.Set(CURLOPT_READFUNCTION, OnRead);
      curl.Set(CURLOPT_READDATA, &cursor);
      curl.Set(CURLOPT_SEEKFUNCTION, OnSeek);
      curl.Set(CURLOPT_SEEKDATA, &cursor);
    } else {
      curl.Set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    }
    curl.Set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{request.file_body ? cursor.range.size : std::ssize(request.body)});
    // These take away what libcurl would add: a form's type, and a round trip before a large body.
    if (!has_type) add_header("Content-Type:");
    add_header("Expect:");
  }
  if (request.signature) {
    curl.Set(CURLOPT_AWS_SIGV4, absl::StrCat("aws:amz:", request.signature->region, ":s3").c_str());
    curl.Set(CURLOPT_USERNAME, request.signature->key_id.c_str());
    curl.Set(CURLOPT_PASSWORD, request.signature->secret.c_str());
  }
  if (!request.may_use_proxy || IsLoopback(server.host) || server.host.ends_with(".localhost"))
    curl.Set(CURLOPT_PROXY, "");
  curl.Set(CURLOPT_CAINFO, nullptr);
  curl.Set(CURLOPT_SSL_CTX_FUNCTION, TrustAsOpenSslDoes);
  HttpResponse response;
  Watch watch{request};
  curl.Set(CURLOPT_URL, request.url.c_str());
  curl.Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl.Set(CURLOPT_HTTPHEADER, headers.get());
  curl.Set(CURLOPT_USERAGENT, "aglet/" AGLET_VERSION);
  curl.Set(CURLOPT_NOSIGNAL, 1L);
  curl.Set(CURLOPT_CONNECTTIMEOUT_MS, request.connect_timeout.count());
  curl.Set(CURLOPT_BUFFERSIZE, kTransferBufferBytes);
  curl.Set(CURLOPT_UPLOAD_BUFFERSIZE, kTransferBufferBytes);
  curl.Set(CURLOPT_HEADERFUNCTION, OnHeader);
  curl.Set(CURLOPT_HEADERDATA, &response);
  curl.Set(CURLOPT_WRITEFUNCTION, OnBody);
  curl.Set(CURLOPT_WRITEDATA, &response);
  curl.Set(CURLOPT_XFERINFOFUNCTION, OnProgress);
  curl.Set(CURLOPT_XFERINFODATA, &watch);
  curl.Set(CURLOPT_NOPROGRESS, 0L);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) return Failure(code, request, server);
  long status = 0;  // NOLINT(google-runtime-int): libcurl's type
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  return response;
}

std::string UrlEncode(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return encoded.get();
}

std::string UrlEncodePath(std::string_view path) { return absl::StrReplaceAll(UrlEncode(path), {{"%2F", "/"}}); }

std::string UrlDecode(std::string_view text) {
  const std::string spaced = absl::StrReplaceAll(text, {{"+", " "}});
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(curl_easy_unescape(nullptr, spaced.c_str(), 0, &size),
                                                            curl_free);
  return {decoded.get(), static_cast<size_t>(size)};
}

std::string UrlQuery(const HttpFields& parameters) {
  return absl::StrJoin(parameters, "&", [](std::string* out, const auto& parameter) {
    absl::StrAppend(out, UrlEncode(parameter.first), "=", UrlEncode(parameter.second));
  });
}

Result<HttpEndpoint> HttpEndpoint::Parse(std::string_view text, std::string_view default_scheme) {
  text = absl::StripAsciiWhitespace(text);
  const std::string full =
      absl::StrContains(text, "://") ? std::string(text) : absl::StrCat(default_scheme, "://", text);
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    curl_url_get(url.get(), which, &value, 0);
    const std::unique_ptr<char, decltype(&curl_free)> owner(value, curl_free);
    return absl::AsciiStrToLower(value ? value : "");
  };
  const bool parsed = curl_url_set(url.get(), CURLUPART_URL, full.c_str(), 0) == CURLUE_OK;
  HttpEndpoint endpoint{.scheme = part(CURLUPART_SCHEME), .host = part(CURLUPART_HOST), .port = part(CURLUPART_PORT)};
  if (!parsed || (endpoint.scheme != "http" && endpoint.scheme != "https") || !part(CURLUPART_USER).empty()) {
    return Status::Invalid("expected an address like host, host:port or https://host:port");
  }
  return endpoint;
}

bool HttpEndpoint::IsIpAddress() const {
  in_addr address{};
  return host.starts_with('[') || inet_pton(AF_INET, host.c_str(), &address) == 1;
}

}  // namespace aglet
