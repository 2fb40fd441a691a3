#include "monitor/http_server.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 128
#include <absl/strings/match.h>
#include <httplib.h>

#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/loopback.h"

namespace aglet::monitor {
namespace {

constexpr size_t kFewestThreads = 2;
constexpr size_t kMostThreads = 16;
constexpr size_t kMostWaitingConnections = 64;  // so that they cannot take the files that jobs need
constexpr std::chrono::seconds kPatience{2};    // with a silent client, for whom the end of the process waits too

constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'";

class Server final : public HttpServer {
 public:
  Server(Address address, Handler handler) : address_(std::move(address)), handler_(std::move(handler)) {
    server_.new_task_queue = [] {
      return new httplib::ThreadPool(kFewestThreads, kMostThreads, kMostWaitingConnections);
    };
    // The default, SO_REUSEPORT, would let two processes share a port and answer by turns.
    server_.set_socket_options([this](socket_t socket) {
      socket_ = socket;
      httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    });
    // A connection that is kept open holds a thread.
    server_.set_keep_alive_max_count(1).set_keep_alive_timeout(kPatience);
    server_.set_read_timeout(kPatience).set_write_timeout(kPatience).set_payload_max_length(0);
    server_.set_default_headers({{"Cache-Control", "no-store"},
                                 {"Content-Security-Policy", kContentPolicy},
                                 {"X-Content-Type-Options", "nosniff"}});
    server_.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      Reply reply = Answer(request);
      response.status = reply.status;
      if (reply.status == httplib::MethodNotAllowed_405) response.set_header("Allow", "GET, HEAD");
      response.set_content(std::move(reply.body), std::string(reply.content_type));
      return httplib::Server::HandlerResponse::Handled;
    });
  }

  ~Server() override { server_.stop(); }

  const Address& address() const override { return address_; }

  Status Listen() {
    if (!server_.bind_to_port(address_.host, address_.port)) {
      return Status::Invalid("cannot listen on ", address_.ToString(), ": ",
                             socket_ == INVALID_SOCKET ? "no such host" : std::generic_category().message(errno));
    }
    std::string bound;
    httplib::detail::get_local_ip_and_port(socket_, bound, address_.port);
    on_loopback_ = IsLoopback(bound);
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
    return Status::OK();
  }

 private:
  Reply Answer(const httplib::Request& request) const {
    // A browser always sends the header. Some health checkers do not.
    const std::string authority = request.get_header_value("Host", "localhost");
    const std::string_view host = HostOf(authority);
    if (on_loopback_ && !IsLoopback(host) && !absl::EqualsIgnoreCase(host, address_.host)) {
      return {.body = "This server is on loopback, and answers only as localhost.\n", .status = httplib::Forbidden_403};
    }
    if (request.method != "GET" && request.method != "HEAD") {
      return {.body = "This server is read-only.\n", .status = httplib::MethodNotAllowed_405};
    }
    return handler_({request.path, {request.params.begin(), request.params.end()}});
  }

  Address address_;
  const Handler handler_;
  socket_t socket_ = INVALID_SOCKET;
  bool on_loopback_ = true;
  httplib::Server server_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address, Handler handler) {
  auto server = std::make_unique<Server>(address, std::move(handler));
  ARROW_RETURN_NOT_OK(server->Listen());
  return server;
}

}  // namespace aglet::monitor
