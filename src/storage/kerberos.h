// Kerberos through GSSAPI, for HTTP's SPNEGO and for SASL.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/options.h"
#include "base/result.h"

namespace aglet {

// Who to log in as. With a keytab, tickets are kept in memory and fetched again before they expire. Without one, the
// ticket cache is read anew for each session, so KRB5CCNAME, KRB5_CLIENT_KTNAME and a kinit from cron all work.
struct KerberosLogin {
  std::string keytab;     // security.kerberos.login.keytab
  std::string principal;  // security.kerberos.login.principal; by default the keytab's first, or the cache's

  static KerberosLogin From(const Options& options);
};

// The client's side of one authentication. Errors say what to do, and are Invalid unless the KDC is out of reach.
class KerberosSession {
 public:
  // `service` is a principal as Hadoop's configuration gives it, "hive/_HOST@REALM", where _HOST stands for `host`.
  static Result<std::unique_ptr<KerberosSession>> Begin(const KerberosLogin& login, std::string_view service,
                                                        std::string_view host);
  ~KerberosSession();

  // Takes the server's last token, at first none, and gives the next one to send, which may be empty.
  Result<std::string> Step(std::string_view token);
  // Whether the server has proved who it is. From then on, messages can be wrapped.
  bool established() const;

  // Who is logged in, as "alice@REALM".
  std::string client() const;

  Result<std::string> Wrap(std::string_view message, bool encrypt);
  Result<std::string> Unwrap(std::string_view wrapped);

 private:
  friend Status LogInThisThread(const KerberosLogin& login);

  struct State;
  explicit KerberosSession(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// For a library that uses the default credentials: makes a login with a keytab this thread's, with fresh tickets.
Status LogInThisThread(const KerberosLogin& login);

// The value of an Authorization header for one request to HTTP/`host`.
Result<std::string> NegotiateHeader(const KerberosLogin& login, std::string_view host);

}  // namespace aglet
