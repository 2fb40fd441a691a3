#include "connectors/mysql/connection.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <mariadb/errmsg.h>
#include <mariadb/mysql.h>
#include <mariadb/mysqld_error.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

#include "base/library_folder.h"
#include "base/loopback.h"
#include "base/outage.h"
#include "connectors/mysql/tls.h"

namespace aglet::mysql {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

// The timeouts are long because a slow sink stops us from reading. ALLOW_INVALID_DATES lets any stored key be a bound.
constexpr std::string_view kSessionSetup =
    "SET character_set_results = binary, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1,"
    " sql_select_limit = 18446744073709551615, sql_big_selects = 1, net_write_timeout = 86400, wait_timeout = 86400";

bool MayPass(unsigned code) {
  constexpr unsigned kSessionKilled = 3169;  // these two are MySQL's alone
  constexpr unsigned kIdleTooLong = 4031;
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SSL_CONNECTION_ERROR:
    case ER_CON_COUNT_ERROR:
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case ER_CONNECTION_KILLED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_TABLE_DEF_CHANGED:
    case kSessionKilled:
    case kIdleTooLong: return true;
    default: return false;
  }
}

// The count of bytes read, zero if none have come, or none if the connection is lost.
std::optional<size_t> ReadSome(MYSQL* handle, char* out, size_t size) {
  if (SSL* session = TlsSession(handle)) {
    size_t count = 0;
    if (SSL_read_ex(session, out, size, &count) == 1) return count;
    const int error = SSL_get_error(session, 0);
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? std::optional<size_t>(0) : std::nullopt;
  }
  const ssize_t count = recv(mysql_get_socket(handle), out, size, MSG_DONTWAIT);
  if (count > 0) return count;
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<size_t>(0) : std::nullopt;
}

}  // namespace

std::string QuoteName(std::string_view name) { return "`" + absl::StrReplaceAll(name, {{"`", "``"}}) + "`"; }
std::string QuoteText(std::string_view text) { return "_utf8mb4 x'" + absl::BytesToHexString(text) + "'"; }

Connection::Connection(const Endpoint& endpoint) : address_(endpoint.Address()), timeout_(endpoint.timeout) {}
Connection::~Connection() { mysql_close(handle_); }

Result<std::unique_ptr<Connection>> Connection::Open(const Endpoint& endpoint) {
  static std::once_flag library;
  std::call_once(library, [] { mysql_library_init(0, nullptr, nullptr); });

  std::unique_ptr<Connection> connection(new Connection(endpoint));
  const bool plain_first =
      endpoint.tls == TlsMode::kPreferred && endpoint.certificate_file.empty() && IsLoopback(endpoint.host);
  Status status = connection->LogIn(endpoint, !plain_first && endpoint.tls != TlsMode::kDisabled);
  if (plain_first && status.IsInvalid()) status = connection->LogIn(endpoint, true);
  ARROW_RETURN_NOT_OK(status);
  ARROW_RETURN_NOT_OK(connection->SetUpSession());
  return connection;
}

Status Connection::SetUpSession() {
  if (server_version() < (is_mariadb() ? 100300 : 50700)) {
    return Status::NotImplemented("the server at ", address_, " is version ", mysql_get_server_info(handle_),
                                  ", and Aglet reads MySQL from 5.7 on and MariaDB from 10.3 on");
  }
  ARROW_RETURN_NOT_OK(
      Query(fmt::format("{}, {} = 0", kSessionSetup, is_mariadb() ? "max_statement_time" : "max_execution_time")));
  ARROW_RETURN_NOT_OK(Query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
  ARROW_ASSIGN_OR_RAISE(const TextRow server,
                        QueryRow(is_mariadb() ? "SELECT CONCAT('mariadb-', @@server_id)" : "SELECT @@server_uuid"));
  server_name_ = server[0];
  return Status::OK();
}

Status Connection::LogIn(const Endpoint& endpoint, bool use_tls) {
  mysql_close(handle_);
  handle_ = mysql_init(nullptr);
  if (handle_ == nullptr) return Status::OutOfMemory("cannot start a MySQL connection");
  const unsigned protocol = MYSQL_PROTOCOL_TCP;  // or "localhost" would mean a socket file
  const auto connect_seconds = static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(timeout_).count());
  const auto query_seconds = static_cast<unsigned>(kQueryTimeout.count());
  const unsigned local_files = 0;
  const TlsLogin tls(handle_, endpoint, use_tls);
  mysql_options(handle_, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle_, MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds);
  mysql_options(handle_, MYSQL_OPT_READ_TIMEOUT, &query_seconds);
  mysql_options(handle_, MYSQL_OPT_LOCAL_INFILE, &local_files);
  mysql_options(handle_, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options(handle_, MARIADB_OPT_RESTRICTED_AUTH, "caching_sha2_password,mysql_native_password,sha256_password");
  mysql_options(handle_, MYSQL_PLUGIN_DIR, (FolderOfLibrary(&mysql_init) / "plugin").c_str());
  if (mysql_real_connect(handle_, endpoint.host.c_str(), endpoint.user.c_str(), endpoint.password.c_str(), nullptr,
                         endpoint.port, nullptr, 0) == nullptr) {
    return tls.refusal().empty() ? LastError() : Error(0, tls.refusal());
  }
  return tls.satisfied() ? Status::OK() : Error(0, "the server does not offer TLS, which the table's options require");
}

bool Connection::is_mariadb() const { return mariadb_connection(handle_) != 0; }
int64_t Connection::server_version() const { return static_cast<int64_t>(mysql_get_server_version(handle_)); }

Status Connection::Error(unsigned code, std::string_view message) const {
  const std::string text = fmt::format("MySQL at {}: {}", address_, message);
  return MayPass(code) ? Outage(text) : Status::Invalid(text);
}

Status Connection::LastError() const { return Error(mysql_errno(handle_), mysql_error(handle_)); }

Result<std::vector<TextRow>> Connection::Query(std::string_view sql) {
  if (mysql_real_query(handle_, sql.data(), sql.size()) != 0) return LastError();
  std::vector<TextRow> rows;
  if (mysql_field_count(handle_) == 0) return rows;
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(handle_), mysql_free_result);
  if (!result) return LastError();
  while (MYSQL_ROW values = mysql_fetch_row(result.get())) {
    const auto* lengths = mysql_fetch_lengths(result.get());
    TextRow& row = rows.emplace_back(mysql_num_fields(result.get()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (values[i] != nullptr) row[i].assign(values[i], lengths[i]);
    }
  }
  return rows;
}

Result<TextRow> Connection::QueryRow(std::string_view sql) {
  ARROW_ASSIGN_OR_RAISE(std::vector<TextRow> rows, Query(sql));
  if (rows.empty()) return Error(0, fmt::format("no answer to {}", sql));
  return std::move(rows[0]);
}

Status Connection::Send(Command command, std::string_view argument) {
  const int failed = handle_->methods->db_command(handle_, static_cast<enum_server_command>(command), argument.data(),
                                                  argument.size(), /*skip_check=*/1, nullptr);
  last_heard_ = SteadyNow();
  return failed != 0 ? LastError() : Status::OK();
}

std::optional<std::string_view> Connection::TakePacket() {
  size_t parts = 0;
  size_t next = begin_;
  for (size_t size = kMaxPacketBytes; size == kMaxPacketBytes; ++parts) {
    if (end_ - next < kHeaderBytes) return std::nullopt;
    size = Load<uint32_t>(buffer_, next) & kMaxPacketBytes;
    if (end_ - next < kHeaderBytes + size) return std::nullopt;
    next += kHeaderBytes + size;
  }
  char* const payload = buffer_.data() + begin_ + kHeaderBytes;
  const size_t size = next - begin_ - parts * kHeaderBytes;
  for (size_t part = 1; part < parts; ++part) {
    char* const target = payload + part * kMaxPacketBytes;
    std::memmove(target, target + part * kHeaderBytes, std::min(kMaxPacketBytes, size - part * kMaxPacketBytes));
  }
  begin_ = next;
  return std::string_view(payload, size);
}

Result<bool> Connection::Fill(SteadyTime deadline) {
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (end_ >= buffer_.size() / 2) buffer_.resize(std::max(kBufferBytes, end_ * 2));
  if (end_ == 0 && buffer_.size() > kMaxPacketBytes) std::string(kBufferBytes, 0).swap(buffer_);  // after a huge row
  while (true) {
    const Duration left = std::chrono::ceil<Duration>(deadline - SteadyNow());
    if (left <= Duration::zero()) return false;
    const SSL* session = TlsSession(handle_);
    pollfd socket{.fd = mysql_get_socket(handle_), .events = POLLIN};
    if ((session == nullptr || SSL_has_pending(session) == 0) && poll(&socket, 1, left.count()) <= 0) continue;
    const std::optional<size_t> count = ReadSome(handle_, buffer_.data() + end_, buffer_.size() - end_);
    if (!count) return Error(CR_SERVER_LOST, "the connection was lost");
    end_ += *count;
    if (*count == 0) continue;
    last_heard_ = SteadyNow();
    return true;
  }
}

Result<std::optional<std::string_view>> Connection::Receive(SteadyTime deadline, Duration patience) {
  std::optional<std::string_view> packet;
  while (!(packet = TakePacket())) {
    ARROW_ASSIGN_OR_RAISE(const bool filled, Fill(deadline));
    if (filled) continue;
    if (SteadyNow() - last_heard_ >= patience) return Error(CR_SERVER_LOST, "the server does not answer");
    return packet;
  }
  ByteReader reader(*packet);
  if (reader.Byte() != 0xFF) return packet;
  const auto code = static_cast<unsigned>(reader.Integer(2));
  if (reader.rest().starts_with('#')) reader.Take(6);  // the SQLSTATE
  return Error(code, reader.rest());
}

Result<std::string_view> Connection::Receive() {
  ARROW_ASSIGN_OR_RAISE(const auto packet, Receive(SteadyNow() + timeout_, Duration::zero()));
  return *packet;
}

}  // namespace aglet::mysql
