#pragma once

#include <cstdint>
#include <string_view>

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
  kTaggedGtid = 42,  // the last of MySQL's that is known

  // MariaDB's.
  kAnnotateRows = 160,
  kDomainGtid = 162,
  kCompressedQuery = 165,
  kCompressedWriteRowsV1 = 166,
  kCompressedWriteRows = 169,
  kCompressedDeleteRows = 171,

  // Aglet's own, which a subscription gives.
  kStart = 250,      // of a transaction; holds a TransactionStart
  kEnd = 251,        // holds a TransactionEnd
  kSavepoint = 252,  // holds its name, and is of no concern to a reader
  kUnknownXa = 253,  // commits work whose events the server no longer has
};

struct Event {
  EventType type{};
  uint32_t unix_seconds = 0;
  std::string_view body;  // valid until the next event is read
  uint32_t ordinal = 0;   // in its transaction, whose BEGIN has 0

  bool is_heartbeat() const { return type == EventType::kHeartbeat || type == EventType::kHeartbeatV2; }
  bool is_update() const {
    return type == EventType::kUpdateRows || type == EventType::kUpdateRowsV1 || type == EventType::kPartialUpdateRows;
  }
  bool has_rows() const {
    return (type >= EventType::kWriteRows && type <= EventType::kDeleteRows) ||
           (type >= EventType::kWriteRowsV1 && type <= EventType::kDeleteRowsV1) ||
           type == EventType::kPartialUpdateRows;
  }
};

}  // namespace aglet::mysql
