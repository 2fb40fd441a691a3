#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/table.h"

namespace arrow::util {
class Decompressor;
}

namespace aglet::mysql {

enum class EventType : uint8_t {
  kNone = 0,
  kQuery = 2,
  kRotate = 4,
  kFormatDescription = 15,
  kXid = 16,
  kLoadQuery = 18,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kGtid = 33,
  kAnonymousGtid = 34,
  kXaPrepare = 38,
  kPartialUpdateRows = 39,
  kCompressedTransaction = 40,
  kHeartbeatV2 = 41,
  kTaggedGtid = 42,  // the last type that is known
};

struct Event {
  EventType type{};
  uint32_t unix_seconds = 0;
  std::string_view body;  // valid until the next event is read

  bool is_heartbeat() const { return type == EventType::kHeartbeat || type == EventType::kHeartbeatV2; }
};

// A server's binlog from some position on, as a replica gets it, with checksums verified and compression undone.
class BinlogStream {
 public:
  // The server holds a connection that follows its binlog for a second or two after it is closed, until a heartbeat
  // fails. A probe does not wait for more events, so a script of many jobs does not use up the server's connections.
  enum class Use { kFollow, kProbe };

  // Fails with the way on if the server no longer has the cursor's position.
  static Result<std::unique_ptr<BinlogStream>> Open(const Table& table, const Cursor& cursor, Use use = Use::kFollow);
  ~BinlogStream();

  // False if no event has come by the deadline.
  Result<bool> Next(SteadyTime deadline, Event& event);

  // Just past the last event, or past the compressed transaction that held it.
  const BinlogPosition& position() const { return position_; }
  uint32_t file_created() const { return file_created_; }

 private:
  BinlogStream(std::unique_ptr<Connection> connection, Duration patience);
  Status Start(uint32_t server_id, const BinlogPosition& from, Use use);
  Status Accept(std::string_view bytes, Event& event);
  Status StartInflating(std::string_view body);
  Result<bool> NextInflated(Event& event);
  Status Damaged(std::string_view how) const;

  std::unique_ptr<Connection> connection_;
  Duration patience_;
  BinlogPosition position_;
  uint32_t file_created_ = 0;
  bool has_checksums_ = true;

  // While inside a compressed transaction, which is inflated a piece at a time.
  std::shared_ptr<arrow::util::Decompressor> inflater_;
  std::string_view compressed_;
  std::string inflated_;
  size_t inflated_taken_ = 0;
};

}  // namespace aglet::mysql
