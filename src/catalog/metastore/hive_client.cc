#include "catalog/metastore/hive_client.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TSSLSocket.h>

#include <functional>
#include <utility>

#include "base/outage.h"
#include "catalog/metastore/service.h"
#include "catalog/metastore/thrift_wire.h"
#include "storage/backoff.h"
#include "storage/hadoop_config.h"

namespace aglet::metastore {
namespace {

namespace protocol = apache::thrift::protocol;
namespace transport = apache::thrift::transport;

constexpr int16_t kExceptionMessage = 1;

// Runs `work`, and turns what it throws into a status. `advice` follows a reason that libthrift gave.
Status Guarded(const std::function<void()>& work, std::string_view advice = "") {
  std::string reason;
  try {
    work();
    return Status::OK();
  } catch (const WireError& error) {
    return error.status.WithMessage(absl::StrReplaceAll(
        error.status.message(), {{"the service's principal", "hive.metastore.kerberos.principal"}}));
  } catch (const transport::TTransportException& error) {
    reason = error.what();
    if (absl::StrContains(reason, "certificate verify failed") || reason.starts_with("authorize:")) {
      return Status::Invalid("its certificate is not trusted for this name; check hive.metastore.truststore.path");
    }
    if (error.getType() == transport::TTransportException::TIMED_OUT) reason = "it did not answer in time";
  } catch (const apache::thrift::TException& error) {
    reason = absl::StrCat("its answer is malformed (", error.what(), ")");
  }
  return Status::IOError(Excerpt(reason), advice);
}

std::unique_ptr<protocol::TProtocol> NewProtocol(std::shared_ptr<ThriftWire> wire, bool compact) {
  if (compact) return std::make_unique<protocol::TCompactProtocol>(wire, kMostMessageBytes, kMostMessageBytes);
  return std::make_unique<protocol::TBinaryProtocol>(wire, kMostMessageBytes, kMostMessageBytes, /*strict_read=*/true,
                                                     /*strict_write=*/true);
}

// "etl" for etl/host@REALM, as by Hadoop's default rule.
std::string ShortName(const std::string& principal) { return principal.substr(0, principal.find_first_of("/@")); }

// A server that expects another transport than ours cannot say so: it hangs up, or waits for more.
std::string MismatchAdvice(const HiveSettings& settings) {
  return absl::StrCat("; check that ", settings.uris_setting, " names a metastore, and that the server too has ",
                      "hive.metastore.sasl.enabled=", settings.sasl ? "true" : "false",
                      ", hive.metastore.use.SSL=", settings.tls ? "true" : "false",
                      ", hive.metastore.thrift.framed.transport.enabled=", settings.framed ? "true" : "false",
                      " and hive.metastore.thrift.compact.protocol.enabled=", settings.compact ? "true" : "false");
}

}  // namespace

// Its methods throw.
class HiveClient::Connection {
 public:
  Connection(const HiveSettings& settings, const HiveAddress& address, const std::stop_token& stop)
      : wire_(std::make_shared<ThriftWire>(settings, address)),
        protocol_(NewProtocol(wire_, settings.compact)),
        on_stop_(stop, [this] { wire_->Interrupt(); }) {}

  // Always makes one call, so that a server that cannot be talked to fails within the short timeout of a login.
  void LogIn(const HiveSettings& settings) {
    if (settings.sasl) wire_->LogIn(*settings.sasl);
    user_ = settings.sasl ? ShortName(wire_->principal()) : HadoopUserName();
    if (!settings.sasl && settings.sends_user) {
      Send("set_ugi", {{1, ThriftValue::Text(user_)}, {2, ThriftValue::Texts({})}});
    } else {
      Send("getStatus", {});
    }
    if (!settings.sasl && wire_->DemandsSasl()) {
      throw WireError(Status::Invalid("it demands Kerberos; set hive.metastore.sasl.enabled to true, and ",
                                      "hive.metastore.kerberos.principal, in hive-site.xml"));
    }
    Receive();
    wire_->SetTimeout(settings.call_timeout);
  }

  void Send(const std::string& method, const ThriftStruct& arguments) {
    protocol_->writeMessageBegin(method, protocol::T_CALL, ++sequence_);
    ThriftValue::Struct(arguments).Write(*protocol_);
    wire_->flush();
  }

  ThriftStruct Receive() {
    std::string method;
    protocol::TMessageType type = protocol::T_REPLY;
    int32_t sequence = 0;
    protocol_->readMessageBegin(method, type, sequence);
    ThriftStruct result = ThriftValue::ReadStruct(*protocol_).AsStruct();
    if (type == protocol::T_EXCEPTION) {
      const std::string message = Excerpt(result[kExceptionMessage].AsText());
      const bool is_unknown = message.starts_with("Invalid method name");
      throw WireError(Status::Invalid(message, is_unknown ? "; it must be a metastore, of Hive 2.3 or later" : ""));
    }
    if (type != protocol::T_REPLY || sequence != sequence_) {
      throw transport::TTransportException("it answered another call");
    }
    return result;
  }

  bool HungUp() { return wire_->HungUp(); }
  const std::string& user() const { return user_; }

 private:
  std::shared_ptr<ThriftWire> wire_;
  std::unique_ptr<protocol::TProtocol> protocol_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::string user_;
  int32_t sequence_ = 0;
};

HiveClient::HiveClient(HiveSettings settings, std::stop_token stop)
    : settings_(std::move(settings)), stop_(std::move(stop)) {}

HiveClient::~HiveClient() = default;

std::string HiveClient::Describe() const { return "the Hive Metastore at " + settings_.addresses[current_].Uri(); }

Status HiveClient::Connect() {
  if (connection_ && !connection_->HungUp()) return Status::OK();
  std::vector<std::string> failures;
  bool may_pass = false;
  while (failures.size() < settings_.addresses.size() && !stop_.stop_requested()) {
    const HiveAddress& address = settings_.addresses[current_];
    Status status = Guarded([&] { connection_ = std::make_unique<Connection>(settings_, address, stop_); },
                            "; check " + settings_.uris_setting);
    if (status.ok()) status = Guarded([&] { connection_->LogIn(settings_); }, MismatchAdvice(settings_));
    if (status.ok()) {
      has_answered_ = true;
      return status;
    }
    connection_.reset();
    may_pass |= status.IsIOError();
    failures.push_back(absl::StrCat(address.Uri(), ": ", status.message()));
    current_ = (current_ + 1) % settings_.addresses.size();
  }
  return {may_pass ? arrow::StatusCode::IOError : arrow::StatusCode::Invalid,
          "cannot connect to the Hive Metastore at " + absl::StrJoin(failures, "; nor at ")};
}

Result<ThriftStruct> HiveClient::Call(const std::string& method, const ThriftStruct& arguments) {
  size_t times_sent = 0;
  resent_ = false;
  for (Backoff backoff(has_answered_ ? kRetryPatience : kFirstContactPatience, stop_);;) {
    Status status = Connect();
    const bool connected = status.ok();
    if (connected) {
      resent_ = ++times_sent > 1;
      ThriftStruct result;
      status = Guarded([&] {
        connection_->Send(method, arguments);
        result = connection_->Receive();
      });
      if (status.ok()) return result;
      status = Annotate(status, absl::StrCat(Describe(), " failed in ", method));
      connection_.reset();
      current_ = (current_ + 1) % settings_.addresses.size();
    }
    // However long an attempt took, each address gets a turn.
    const bool goes_on =
        status.IsIOError() && ((connected && times_sent <= settings_.addresses.size()) || backoff.Wait());
    if (stop_.stop_requested()) return Status::Cancelled("the call to ", Describe(), " was stopped");
    if (!goes_on) return AsOutage(status);
  }
}

Result<std::string> HiveClient::User() {
  if (!connection_) ARROW_RETURN_NOT_OK(Call("getStatus", {}));
  return connection_->user();
}

}  // namespace aglet::metastore
