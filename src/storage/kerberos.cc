#include "storage/kerberos.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <gssapi/gssapi.h>
#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <utility>

namespace aglet {
namespace {

gss_buffer_desc View(std::string_view bytes) {
  return {.length = bytes.size(), .value = const_cast<char*>(bytes.data())};
}

std::string Take(gss_buffer_desc& buffer) {
  std::string bytes(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 minor = 0;
  gss_release_buffer(&minor, &buffer);
  return bytes;
}

std::string Reason(OM_uint32 major, OM_uint32 minor) {
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc text{};
  gss_display_status(&ignored, minor != 0 ? minor : major, minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID,
                     &more, &text);
  return Take(text);
}

std::string CacheOf(const KerberosLogin& login) { return absl::StrCat("MEMORY:", login.principal, " ", login.keytab); }

}  // namespace

struct KerberosSession::State {
  KerberosLogin login;
  std::string service;
  gss_name_t client = GSS_C_NO_NAME;
  gss_name_t server = GSS_C_NO_NAME;
  gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
  gss_ctx_id_t context = GSS_C_NO_CONTEXT;
  bool established = false;
  OM_uint32 minor = 0;  // of the last call

  ~State() {
    gss_delete_sec_context(&minor, &context, GSS_C_NO_BUFFER);
    gss_release_cred(&minor, &credentials);
    gss_release_name(&minor, &server);
    gss_release_name(&minor, &client);
  }

  Status Check(OM_uint32 major) const {
    if (!GSS_ERROR(major)) return Status::OK();
    const std::string reason = Reason(major, minor);
    const std::string start = absl::StrCat("Kerberos failed for the service ", service, ": ", reason);
    if (established) return Status::IOError(start);
    if (absl::StrContains(reason, "KDC for")) return Status::IOError(start, "; check krb5.conf, or KRB5_CONFIG");
    if (reason.starts_with("Server ")) {
      return Status::Invalid(start, "; check the service's principal, and that its host is named as in that");
    }
    if (!login.keytab.empty()) {
      return Status::Invalid(start, "; check 'security.kerberos.login.keytab' and 'security.kerberos.login.principal'");
    }
    return Status::Invalid(start, "; run kinit for a new ticket (KRB5CCNAME names the cache), or set ",
                           "'security.kerberos.login.keytab' and 'security.kerberos.login.principal'");
  }

  Status Import(const std::string& text, gss_OID kind, gss_name_t& name) {
    gss_buffer_desc buffer = View(text);
    return Check(gss_import_name(&minor, &buffer, kind, &name));
  }

  Status LogIn() {
    if (!login.principal.empty()) ARROW_RETURN_NOT_OK(Import(login.principal, GSS_KRB5_NT_PRINCIPAL_NAME, client));
    const std::string cache = CacheOf(login);
    std::array<gss_key_value_element_desc, 2> places{
        {{"client_keytab", login.keytab.c_str()}, {"ccache", cache.c_str()}}};
    const gss_key_value_set_desc store{.count = places.size(), .elements = places.data()};
    // The library fills the cache from the keytab when its ticket is half spent, and two must not do so at once.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    return Check(gss_acquire_cred_from(&minor, client, GSS_C_INDEFINITE, gss_mech_set_krb5, GSS_C_INITIATE,
                                       login.keytab.empty() ? GSS_C_NO_CRED_STORE : &store, &credentials, nullptr,
                                       nullptr));
  }
};

KerberosLogin KerberosLogin::From(const Options& options) {
  return {.keytab = options.GetString("security.kerberos.login.keytab", ""),
          .principal = options.GetString("security.kerberos.login.principal", "")};
}

KerberosSession::KerberosSession(std::unique_ptr<State> state) : state_(std::move(state)) {}
KerberosSession::~KerberosSession() = default;

Result<std::unique_ptr<KerberosSession>> KerberosSession::Begin(const KerberosLogin& login, std::string_view service,
                                                                std::string_view host) {
  if (!login.keytab.empty() && access(login.keytab.c_str(), R_OK) != 0) {
    return Status::Invalid("cannot read ", login.keytab, ", which 'security.kerberos.login.keytab' names");
  }
  auto state = std::make_unique<State>();
  state->login = login;
  state->service = absl::StrReplaceAll(service, {{"_HOST", absl::AsciiStrToLower(host)}});
  // Without a realm, krb5.conf says how a host's name and realm are found.
  ARROW_RETURN_NOT_OK(absl::StrContains(state->service, '@')
                          ? state->Import(state->service, GSS_KRB5_NT_PRINCIPAL_NAME, state->server)
                          : state->Import(absl::StrReplaceAll(state->service, {{"/", "@"}}), GSS_C_NT_HOSTBASED_SERVICE,
                                          state->server));
  ARROW_RETURN_NOT_OK(state->LogIn());
  return std::unique_ptr<KerberosSession>(new KerberosSession(std::move(state)));
}

Result<std::string> KerberosSession::Step(std::string_view token) {
  constexpr OM_uint32 kFlags = GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
  gss_buffer_desc input = View(token);
  gss_buffer_desc output{};
  const OM_uint32 major =
      gss_init_sec_context(&state_->minor, state_->credentials, &state_->context, state_->server, gss_mech_krb5, kFlags,
                           GSS_C_INDEFINITE, GSS_C_NO_CHANNEL_BINDINGS, &input, nullptr, &output, nullptr, nullptr);
  std::string next = Take(output);
  ARROW_RETURN_NOT_OK(state_->Check(major));
  state_->established = major == GSS_S_COMPLETE;
  return next;
}

bool KerberosSession::established() const { return state_->established; }

std::string KerberosSession::client() const {
  OM_uint32 minor = 0;
  gss_name_t name = GSS_C_NO_NAME;
  gss_buffer_desc text{};
  gss_inquire_cred(&minor, state_->credentials, &name, nullptr, nullptr, nullptr);
  gss_display_name(&minor, name, &text, nullptr);
  gss_release_name(&minor, &name);
  return Take(text);
}

Result<std::string> KerberosSession::Wrap(std::string_view message, bool encrypt) {
  gss_buffer_desc input = View(message);
  gss_buffer_desc output{};
  ARROW_RETURN_NOT_OK(state_->Check(
      gss_wrap(&state_->minor, state_->context, encrypt ? 1 : 0, GSS_C_QOP_DEFAULT, &input, nullptr, &output)));
  return Take(output);
}

Result<std::string> KerberosSession::Unwrap(std::string_view wrapped) {
  gss_buffer_desc input = View(wrapped);
  gss_buffer_desc output{};
  ARROW_RETURN_NOT_OK(state_->Check(gss_unwrap(&state_->minor, state_->context, &input, &output, nullptr, nullptr)));
  return Take(output);
}

Status LogInThisThread(const KerberosLogin& login) {
  KerberosSession::State state{login};
  if (!state.LogIn().ok()) {
    return Status::Invalid("Kerberos cannot log in with the keytab ", login.keytab, ": ",
                           Reason(GSS_S_FAILURE, state.minor));
  }
  return state.Check(gss_krb5_ccache_name(&state.minor, CacheOf(login).c_str(), nullptr));
}

Result<std::string> NegotiateHeader(const KerberosLogin& login, std::string_view host) {
  // Hadoop takes a bare Kerberos token for SPNEGO's, and its own client sends one.
  ARROW_ASSIGN_OR_RAISE(const auto session, KerberosSession::Begin(login, "HTTP/_HOST", host));
  ARROW_ASSIGN_OR_RAISE(const std::string token, session->Step(""));
  return "Negotiate " + absl::Base64Escape(token);
}

}  // namespace aglet
