// A session on a MySQL server. The client library logs in and runs small queries. Tables and binlogs are read past it,
// straight from the socket, because its cost for each packet is more than all of ours for a row.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/bytes.h"
#include "connectors/mysql/settings.h"

struct st_mysql;  // NOLINT: the name is the client library's

namespace aglet::mysql {

using SteadyTime = std::chrono::steady_clock::time_point;
inline SteadyTime SteadyNow() { return std::chrono::steady_clock::now(); }

// The longest that a reader waits in one step.
constexpr Duration kStepTime{50};
constexpr std::chrono::seconds kQueryTimeout{600};

using TextRow = std::vector<std::string>;  // NULL is empty

std::string QuoteName(std::string_view name);
std::string QuoteText(std::string_view text);

// Errors that may pass, such as a lost connection, are IOError. What the server refuses is Invalid.
// The session is in UTC, and text comes in each column's own character set.
class Connection {
 public:
  enum class Command : uint8_t { kBinlogDump = 18, kPrepare = 22, kExecute = 23, kCloseStatement = 25 };

  static Result<std::unique_ptr<Connection>> Open(const Endpoint& endpoint);
  Connection(const Connection&) = delete;
  ~Connection();

  bool is_mariadb() const;
  // As 80033 for 8.0.33, or 101104 for MariaDB 10.11.4.
  int64_t server_version() const;
  // MySQL's UUID. MariaDB has only its server id, which is unique among replicas but not in the world.
  const std::string& server_name() const { return server_name_; }

  Result<std::vector<TextRow>> Query(std::string_view sql);
  Result<TextRow> QueryRow(std::string_view sql);

  // The caller receives the whole answer before the next command or query.
  Status Send(Command command, std::string_view argument);

  // The next packet, or none if it has not all come by the deadline. Valid until the next call of Receive.
  // A server that has been silent for longer than `patience` counts as lost.
  Result<std::optional<std::string_view>> Receive(SteadyTime deadline, Duration patience);
  // The same for a packet that is due at once.
  Result<std::string_view> Receive();

  // The fast way to a packet that has already come and starts with a zero byte, as rows and events do.
  // Gives what follows that byte, and leaves earlier packets valid.
  bool TakeData(std::string_view& data) {
    if (end_ - begin_ <= kHeaderBytes) return false;
    const char* header = buffer_.data() + begin_;
    const size_t size = Load<uint32_t>(buffer_, begin_) & kMaxPacketBytes;
    if (size == 0 || size == kMaxPacketBytes || end_ - begin_ < kHeaderBytes + size || header[kHeaderBytes] != 0) {
      return false;
    }
    data = {header + kHeaderBytes + 1, size - 1};
    begin_ += kHeaderBytes + size;
    return true;
  }

 private:
  static constexpr size_t kHeaderBytes = 4;
  static constexpr size_t kMaxPacketBytes = 0xFFFFFF;  // a packet of this size goes on in the next

  explicit Connection(const Endpoint& endpoint);
  Status LogIn(const Endpoint& endpoint, bool use_tls);
  Status SetUpSession();
  Status Error(unsigned code, std::string_view message) const;
  Status LastError() const;
  std::optional<std::string_view> TakePacket();
  Result<bool> Fill(SteadyTime deadline);

  std::string address_;
  std::string server_name_;
  Duration timeout_;
  st_mysql* handle_ = nullptr;
  SteadyTime last_heard_;
  std::string buffer_;
  size_t begin_ = 0;  // the unread bytes of buffer_
  size_t end_ = 0;
};

}  // namespace aglet::mysql
