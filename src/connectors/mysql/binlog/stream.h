#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/point.h"
#include "connectors/mysql/connection.h"

namespace arrow::util {
class Decompressor;
}

namespace aglet::mysql {

// Turns what a server sends into events, with checksums verified and compression undone.
class EventDecoder {
 public:
  explicit EventDecoder(BinlogPosition start);
  ~EventDecoder();

  // Gives the event that `bytes` hold, or the first of them. They must stay valid while there are more.
  Status Decode(std::string_view bytes, Event& event);
  // Gives the next event of a compressed transaction. False if there is none.
  Result<bool> More(Event& event) { return inflater_ ? NextInflated(event) : false; }

  // Just past the last event, or past the compressed transaction that held it.
  const BinlogPosition& position() const { return position_; }
  // The header's server id of the last event.
  uint32_t origin_server() const { return origin_server_; }

 private:
  Status StartInflating(std::string_view body);
  Result<bool> NextInflated(Event& event);
  Status InflateMariadbEvent(Event& event);
  Status Damaged(std::string_view how) const;

  BinlogPosition position_;
  uint32_t origin_server_ = 0;
  bool has_checksums_ = true;

  // While inside a compressed transaction, which is inflated a piece at a time.
  std::shared_ptr<arrow::util::Decompressor> inflater_;
  std::string_view compressed_;
  std::string inflated_;
  size_t inflated_taken_ = 0;
};

// A server's binlog from some position on, as a replica gets it.
class BinlogStream {
 public:
  // The server ends any earlier stream with the same `reader_id`, and no other. It shows `server_id` to its operators.
  static Result<std::unique_ptr<BinlogStream>> Open(std::unique_ptr<Connection> connection, const BinlogPosition& from,
                                                    uint64_t reader_id, uint32_t server_id, Duration patience);

  // False if no event has come within `wait`.
  Result<bool> Next(Duration wait, Event& event);
  const EventDecoder& decoder() const { return decoder_; }

 private:
  BinlogStream(std::unique_ptr<Connection> connection, const BinlogPosition& from, Duration patience)
      : connection_(std::move(connection)), patience_(patience), decoder_(from) {}

  std::unique_ptr<Connection> connection_;
  Duration patience_;
  EventDecoder decoder_;
};

}  // namespace aglet::mysql
