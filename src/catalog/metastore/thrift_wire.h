// The bytes under Thrift's protocol: a socket, perhaps with TLS, on which messages are bare, framed or wrapped by SASL.
#pragma once

#include <thrift/transport/TSocket.h>
#include <thrift/transport/TVirtualTransport.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "catalog/metastore/hive_settings.h"

namespace aglet::metastore {

// As libthrift's transports must, this throws: its exceptions, and this one for a failure that is already explained.
struct WireError : std::exception {
  explicit WireError(Status failure) : status(std::move(failure)) {}
  Status status;
};

class ThriftWire final : public apache::thrift::transport::TVirtualTransport<ThriftWire> {
 public:
  // Connects.
  ThriftWire(const HiveSettings& settings, const HiveAddress& address);

  // Authenticates, and from then on protects messages as well as the server offers to.
  void LogIn(const SaslSettings& sasl);
  // The principal that has logged in.
  std::string principal() const { return kerberos_->client(); }
  // Zero waits for ever.
  void SetTimeout(Duration timeout);
  // Makes a read or write in another thread fail.
  void Interrupt();
  // Whether the server has closed the connection. Only between messages.
  bool HungUp();
  // Waits for the answer to a request sent without SASL, and tells whether it is SASL's refusal.
  bool DemandsSasl();

  // For the protocol. A request is sent by flush. NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  uint32_t read(uint8_t* buffer, uint32_t size);
  void write(const uint8_t* bytes, uint32_t size);
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
  void flush() override;

 private:
  void Send(std::string_view bytes);
  // Returns all `size` bytes.
  std::string Receive(size_t size);
  // Makes sure that `received_` has some.
  void Await();
  // What follows a length of four bytes.
  std::string ReceiveFrame(size_t most_bytes);
  std::string ExchangeSasl(char status, std::string_view payload);

  std::string host_;
  std::shared_ptr<apache::thrift::transport::TSocket> socket_;
  bool framed_;
  std::unique_ptr<KerberosSession> kerberos_;
  Protection protection_ = Protection::kAuthentication;

  std::string request_;
  std::string buffer_;
  std::string_view received_;  // the unread part of buffer_
  std::string frame_;
  std::string_view unread_frame_;
  size_t answer_bytes_ = 0;
};

}  // namespace aglet::metastore
