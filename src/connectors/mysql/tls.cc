#include "connectors/mysql/tls.h"

#include <fmt/format.h>
#include <mariadb/mysql.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

// It needs the types of mysql.h.
#include <mariadb/ma_pvio.h>

namespace aglet::mysql {
namespace {

thread_local TlsLogin* current_login = nullptr;

std::string FindFault(SSL* session, const Endpoint& endpoint) {
  if (endpoint.tls < TlsMode::kVerifyAuthority) return "";
  X509* certificate = SSL_get0_peer_certificate(session);
  if (certificate == nullptr) return "it shows no TLS certificate";
  if (const auto verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    return fmt::format("its TLS certificate is not trusted ({}); 'aglet.ssl.ca' can name its authority's certificate",
                       X509_verify_cert_error_string(verdict));
  }
  const char* host = endpoint.host.c_str();
  if (endpoint.tls == TlsMode::kVerifyAuthority || X509_check_ip_asc(certificate, host, 0) == 1 ||
      X509_check_host(certificate, host, 0, 0, nullptr) == 1) {
    return "";
  }
  return fmt::format("its TLS certificate is not for the host '{}'", host);
}

}  // namespace

TlsLogin::TlsLogin(MYSQL* handle, const Endpoint& endpoint, bool use_tls) : handle_(handle), endpoint_(endpoint) {
  current_login = this;
  const auto offer = static_cast<my_bool>(use_tls);
  const auto insist = static_cast<my_bool>(endpoint.tls >= TlsMode::kRequired);
  mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &offer);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &insist);
  if (!use_tls) return;
  mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, &Verify);
  if (!endpoint.authority_file.empty()) mysql_options(handle, MYSQL_OPT_SSL_CA, endpoint.authority_file.c_str());
  if (endpoint.certificate_file.empty()) return;
  mysql_options(handle, MYSQL_OPT_SSL_CERT, endpoint.certificate_file.c_str());
  mysql_options(handle, MYSQL_OPT_SSL_KEY, endpoint.key_file.c_str());
  mysql_options(handle, MARIADB_OPT_TLS_PASSPHRASE, endpoint.key_password.c_str());
}

TlsLogin::~TlsLogin() { current_login = nullptr; }

int TlsLogin::Verify(void* /*library_session*/, unsigned /*flags*/) {
  TlsLogin& login = *current_login;
  login.refusal_ = FindFault(TlsSession(login.handle_), login.endpoint_);
  login.accepted_ = login.refusal_.empty();
  login.handle_->net.tls_verify_status = login.accepted_ ? MARIADB_TLS_VERIFY_OK : MARIADB_TLS_VERIFY_ERROR;
  return login.accepted_ ? 0 : 1;
}

// These are the first members of MARIADB_TLS, whose header needs one that is not installed.
SSL* TlsSession(MYSQL* handle) {
  struct Tls {
    void* data;
    MARIADB_PVIO* transport;
    SSL* session;
  };
  const auto* tls = static_cast<const Tls*>(handle->net.pvio->ctls);
  return tls == nullptr ? nullptr : tls->session;
}

}  // namespace aglet::mysql
