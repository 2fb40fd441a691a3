// A read-only web server. The only user of cpp-httplib.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "monitor/address.h"

namespace aglet::monitor {

struct Request {
  std::string path;
  std::map<std::string, std::string> parameters;
};

struct Reply {
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
  int status = 200;
};

// Answers GET and HEAD, on threads of its own, until it is destroyed.
//
// On loopback it answers only under the names of loopback. Otherwise any web site could point its own name at
// 127.0.0.1, and have a visitor's browser read the answers for it.
class HttpServer {
 public:
  using Handler = std::function<Reply(const Request&)>;

  static Result<std::unique_ptr<HttpServer>> Start(const Address& address, Handler handler);
  virtual ~HttpServer() = default;

  // With the port that it got.
  virtual const Address& address() const = 0;
};

}  // namespace aglet::monitor
