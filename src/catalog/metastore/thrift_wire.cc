// SASL on Thrift. Each message of the login is a status byte, a big-endian length of four bytes and a payload:
//   client  START "GSSAPI"
//   client  OK token         server  OK token       until Kerberos is satisfied (RFC 4752)
//                            server  OK wrap(bits of the protections offered, largest message:3)
//   client  COMPLETE wrap(bit of the one chosen, largest message:3)
//                            server  COMPLETE
// After that a message is a length and a payload, which is wrapped under integrity or privacy.
#include "catalog/metastore/thrift_wire.h"

#include <absl/strings/str_cat.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <thrift/transport/TSSLSocket.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/quantity_text.h"
#include "catalog/metastore/service.h"
#include "catalog/metastore/thrift_value.h"

namespace aglet::metastore {
namespace {

namespace transport = apache::thrift::transport;

constexpr size_t kBufferBytes = 64 << 10;
constexpr size_t kMostSaslPayloadBytes = 1 << 20;
// Keeps a firewall from silently forgetting a connection that idles between commits.
constexpr int kKeepAliveIdleSeconds = 60;

enum SaslStatus : char { kStart = 1, kOk = 2, kBad = 3, kError = 4, kComplete = 5 };

template <typename T>
T OrThrow(Result<T> result) {
  if (!result.ok()) throw WireError(result.status());
  return std::move(result).ValueUnsafe();
}

std::string Framed(std::string_view payload) {
  const uint32_t size = htonl(payload.size());
  return absl::StrCat(std::string_view(reinterpret_cast<const char*>(&size), sizeof size), payload);
}

std::string SaslMessage(char status, std::string_view payload) { return status + Framed(payload); }

// Its sockets check the server's certificate, and the name in it.
class TlsFactory final : public transport::TSSLSocketFactory {
 public:
  explicit TlsFactory(const std::vector<std::string>& trusted) {
    authenticate(true);
    SSL_CTX_set_min_proto_version(ctx_->get(), TLS1_2_VERSION);
    if (trusted.empty()) SSL_CTX_set_default_verify_paths(ctx_->get());
    X509_STORE* store = SSL_CTX_get_cert_store(ctx_->get());
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // Java trusts any certificate listed, root or not.
    for (const std::string& der : trusted) {
      const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
      X509* certificate = d2i_X509(nullptr, &bytes, std::ssize(der));
      X509_STORE_add_cert(store, certificate);
      X509_free(certificate);
    }
  }
};

std::shared_ptr<transport::TSocket> NewSocket(const HiveSettings& settings, const HiveAddress& address) {
  // Left alone, libthrift prints each error that it throws, and shuts OpenSSL down under its other users.
  static std::once_flag once;
  std::call_once(once, [] {
    apache::thrift::GlobalOutput.setOutputFunction([](const char* /*message*/) {});
    transport::TSSLSocketFactory::setManualOpenSSLInitialization(true);
  });
  if (settings.tls) return TlsFactory(settings.trusted_certificates).createSocket(address.host, address.port);
  return std::make_shared<transport::TSocket>(address.host, address.port);
}

}  // namespace

ThriftWire::ThriftWire(const HiveSettings& settings, const HiveAddress& address)
    : host_(address.host),
      socket_(NewSocket(settings, address)),
      framed_(settings.framed),
      buffer_(kBufferBytes, '\0') {
  socket_->setConnTimeout(static_cast<int>(settings.connect_timeout.count()));
  socket_->setKeepAlive(true);
  SetTimeout(settings.login_timeout);
  socket_->open();
  setsockopt(socket_->getSocketFD(), IPPROTO_TCP, TCP_KEEPIDLE, &kKeepAliveIdleSeconds, sizeof kKeepAliveIdleSeconds);
}

void ThriftWire::LogIn(const SaslSettings& sasl) {
  kerberos_ = OrThrow(KerberosSession::Begin(sasl.login, sasl.service, host_));
  std::string token = OrThrow(kerberos_->Step(""));
  Send(SaslMessage(kStart, "GSSAPI"));
  while (!kerberos_->established()) token = OrThrow(kerberos_->Step(ExchangeSasl(kOk, token)));

  const std::string offer = OrThrow(kerberos_->Unwrap(ExchangeSasl(kOk, token)));
  const unsigned strongest = offer.empty() ? 0 : std::bit_floor(static_cast<unsigned>(offer[0]) & 7U);
  if (std::cmp_less(strongest, static_cast<int>(sasl.least_protection))) {
    throw WireError(Status::Invalid("it offers less protection than hadoop.rpc.protection asks for"));
  }
  const auto chosen = static_cast<Protection>(strongest);
  const std::string largest_message(3, chosen == Protection::kAuthentication ? '\0' : '\xFF');
  ExchangeSasl(kComplete, OrThrow(kerberos_->Wrap(static_cast<char>(strongest) + largest_message, /*encrypt=*/false)));
  protection_ = chosen;
  framed_ = true;
}

std::string ThriftWire::ExchangeSasl(char status, std::string_view payload) {
  Send(SaslMessage(status, payload));
  const char answer = Receive(1)[0];
  if (answer < kOk || answer > kComplete) throw transport::TTransportException("its answer is not SASL");
  std::string content = ReceiveFrame(kMostSaslPayloadBytes);
  if (answer == kBad || answer == kError) {
    throw WireError(Status::Invalid("it refused the Kerberos login (", Excerpt(content),
                                    "); check hive.metastore.kerberos.principal, and that the clocks agree"));
  }
  return content;
}

void ThriftWire::SetTimeout(Duration timeout) {
  const int millis = static_cast<int>(std::min<int64_t>(timeout.count(), INT32_MAX));
  socket_->setRecvTimeout(millis);
  socket_->setSendTimeout(millis);
}

void ThriftWire::Interrupt() { shutdown(socket_->getSocketFD(), SHUT_RDWR); }

bool ThriftWire::HungUp() {
  pollfd watched{.fd = socket_->getSocketFD(), .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

bool ThriftWire::DemandsSasl() {
  // Neither protocol's message starts with these, nor does the length of a frame under 48 MB.
  Await();
  return received_[0] == kBad || received_[0] == kError;
}

uint32_t ThriftWire::read(uint8_t* buffer, uint32_t size) {
  if (!framed_) Await();
  while (framed_ && unread_frame_.empty()) {
    frame_ = ReceiveFrame(kMostMessageBytes);
    if (protection_ != Protection::kAuthentication) frame_ = OrThrow(kerberos_->Unwrap(frame_));
    unread_frame_ = frame_;
  }
  std::string_view& source = framed_ ? unread_frame_ : received_;
  const size_t count = source.copy(reinterpret_cast<char*>(buffer), size);
  source.remove_prefix(count);
  answer_bytes_ += count;
  if (answer_bytes_ > kMostMessageBytes) {
    throw WireError(Status::Invalid("its answer is larger than ", BytesText(kMostMessageBytes)));
  }
  return count;
}

void ThriftWire::write(const uint8_t* bytes, uint32_t size) {
  request_.append(reinterpret_cast<const char*>(bytes), size);
}

void ThriftWire::flush() {
  std::string request = std::exchange(request_, {});
  if (protection_ != Protection::kAuthentication) {
    request = OrThrow(kerberos_->Wrap(request, /*encrypt=*/protection_ == Protection::kPrivacy));
  }
  answer_bytes_ = 0;
  Send(framed_ ? Framed(request) : request);
}

void ThriftWire::Send(std::string_view bytes) {
  socket_->write(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  socket_->flush();
}

void ThriftWire::Await() {
  if (!received_.empty()) return;
  received_ = {buffer_.data(), socket_->read(reinterpret_cast<uint8_t*>(buffer_.data()), buffer_.size())};
  if (received_.empty()) throw transport::TTransportException("it closed the connection");
}

std::string ThriftWire::Receive(size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    Await();
    const std::string_view piece = received_.substr(0, size - bytes.size());
    bytes += piece;
    received_.remove_prefix(piece.size());
  }
  return bytes;
}

std::string ThriftWire::ReceiveFrame(size_t most_bytes) {
  uint32_t size = 0;
  std::memcpy(&size, Receive(sizeof size).data(), sizeof size);
  size = ntohl(size);
  if (size > most_bytes) throw transport::TTransportException("its answer announces " + BytesText(size));
  return Receive(size);
}

}  // namespace aglet::metastore
