// HTTP for stores and catalogs. Connections are kept and shared by the whole process. Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

namespace aglet {

using HttpFields = std::vector<std::pair<std::string, std::string>>;

// What AWS's Signature Version 4 needs for S3.
struct S3Signature {
  std::string region;
  std::string key_id;
  std::string secret;
};

// Bytes of an open file.
struct FileRange {
  int descriptor = -1;
  int64_t offset = 0;
  int64_t size = 0;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;  // http or https, already encoded
  HttpFields headers;
  std::string_view body;
  std::optional<FileRange> file_body;  // in place of `body`
  std::optional<S3Signature> signature;
  bool may_use_proxy = true;  // the one that the environment names, and never for loopback
  Duration connect_timeout = std::chrono::seconds(5);
  Duration stall_timeout = std::chrono::seconds(30);  // without a byte sent or received
  std::stop_token stop;
};

struct HttpResponse {
  int status = 0;
  std::map<std::string, std::string, std::less<>> headers;  // names in lower case
  std::string body;

  bool ok() const { return status / 100 == 2; }
  // Empty if absent.
  std::string_view Header(std::string_view name) const;
};

// One attempt, following no redirect. Every HTTP status is a response. An IOError means that none came, though the
// server may have acted; Invalid, that trying again is useless, as with an untrusted certificate. Errors name the
// server and nothing else of the request. Certificates are verified, against SSL_CERT_FILE if that is set.
Result<HttpResponse> SendHttp(const HttpRequest& request);

// Percent-encodes all but letters, digits and "-._~".
std::string UrlEncode(std::string_view text);
// The same, keeping "/".
std::string UrlEncodePath(std::string_view path);
// Undoes percent-encoding, and takes "+" for a space.
std::string UrlDecode(std::string_view text);
// "a=1&b=2", encoded, in the order given.
std::string UrlQuery(const HttpFields& parameters);

// Where a server listens.
struct HttpEndpoint {
  std::string scheme;  // "http" or "https"
  std::string host;    // an IPv6 address is in brackets
  std::string port;    // empty for the scheme's own

  // Takes "host", "host:port" or a URL, whose path is dropped. The error does not repeat the text.
  static Result<HttpEndpoint> Parse(std::string_view text, std::string_view default_scheme);

  std::string Authority() const { return port.empty() ? host : host + ":" + port; }
  std::string Url() const { return scheme + "://" + Authority(); }
  bool IsIpAddress() const;
};

}  // namespace aglet
