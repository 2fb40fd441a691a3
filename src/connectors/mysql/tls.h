// TLS for a connection to MySQL. The client library shakes hands; what is trusted is decided here, because its own
// rules depend on whether the address is local, and it cannot check an authority without checking the name.
#pragma once

#include <string>

#include "base/result.h"
#include "connectors/mysql/settings.h"

struct st_mysql;  // NOLINT: these names are the libraries'
struct ssl_st;    // NOLINT

namespace aglet::mysql {

// Lives on the thread that logs in, while it does. A server that is refused gets no password.
class TlsLogin {
 public:
  TlsLogin(st_mysql* handle, const Endpoint& endpoint, bool use_tls);
  TlsLogin(const TlsLogin&) = delete;
  ~TlsLogin();

  // Why the server's certificate was refused. Empty if it was not.
  const std::string& refusal() const { return refusal_; }
  // Whether the endpoint asks for no TLS, or the session has it and its certificate has been accepted.
  bool satisfied() const { return endpoint_.tls < TlsMode::kRequired || accepted_; }

 private:
  static int Verify(void* library_session, unsigned flags);

  st_mysql* handle_;
  const Endpoint& endpoint_;
  std::string refusal_;
  bool accepted_ = false;
};

// Null without TLS.
ssl_st* TlsSession(st_mysql* handle);

}  // namespace aglet::mysql
