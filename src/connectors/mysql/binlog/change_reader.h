#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "connectors/mysql/binlog/feed.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/row_events.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

struct Changes {
  // One table's rows, which include some that are in no run.
  struct Part {
    size_t shard = 0;  // counts the calls of Follow
    ChangeBatch batch;
    std::vector<Key> keys;  // if they were asked for, or the table's load has several ranges
  };
  // The changes of one event.
  struct Run {
    uint32_t part = 0;
    uint32_t begin = 0;
    uint32_t end = 0;
    uint32_t unix_seconds = 0;
    uint32_t origin = 0;  // if keys were asked for, or the table's load has ranges
  };

  std::deque<Part> parts;
  std::vector<Run> runs;  // in the order of the binlog
  std::vector<Origin> origins;
  bool at_barrier = true;                 // all that has been given lies before the cursor
  bool drained = false;                   // there is nothing more just now
  std::optional<TimePoint> newest_event;  // by the server's clock; none at the end of the binlog
};

// Decodes what a subscription gives, and moves a cursor and the tables' layouts along.
class ChangeReader {
 public:
  // Starts the subscription at the cursor. They, and all that Follow is given, must outlive the reader.
  ChangeReader(Subscription& subscription, Cursor& cursor, bool with_keys);
  ~ChangeReader();

  // At a barrier.
  Status Follow(const Table& table, ShardPosition& position);

  // Reads for a step or until a batch is full, and gives nothing from `end` on, though the cursor may pass it. If an
  // error strikes in a transaction of which nothing has been given, the changes before that transaction come first,
  // and the error with the next call. The reader is of no use after an error.
  Result<Changes> Read(const BinlogPosition* end);

  void set_with_keys(bool with_keys) { with_keys_ = with_keys; }

  // False if the next call will fail.
  bool healthy() const { return failure_.ok(); }
  // Whether the error is the subscription's, which has already waited for a lost server.
  bool subscription_failed() const { return subscription_failed_; }
  // Whether a table may have appeared since the last call.
  bool TakeHintOfNewTables() { return std::exchange(hints_new_tables_, false); }

 private:
  struct Shard {
    const Table& table;
    ShardPosition& position;
    size_t number = 0;
    std::unique_ptr<Table> bound;  // as at the cursor
    std::optional<RowEventDecoder> decoder;
    std::optional<uint32_t> part;  // of the changes under way
    uint32_t whole_rows = 0;       // of that part, those that are kept if the present event fails
  };
  struct Transaction {
    bool open = false;
    bool passed_over = false;
    bool first = false;
    bool mapped = false;
    bool has_rows = false;
    bool partly_given = false;  // some of them went out in an earlier batch
    uint64_t gtid_run = 0;
  };

  Status Fill(const BinlogPosition* end, Changes& changes);
  Result<bool> NextEvent(Event& event);
  void Start(const Event& event);
  Status OnEvent(const Event& event, Changes& changes);
  Status OnTableMap(const Event& event);
  Status OnRows(const Event& event, Changes& changes);
  Status OnStatement(const Event& event, Changes& changes);
  Status OnUnknownXa() const;
  Status FinishPart(Shard& shard, Changes& changes);
  void NoteGtid();
  void MoveCursor(const std::string& file, uint32_t created, uint64_t offset);
  bool Concerns(const Shard& shard) const;

  Subscription& subscription_;
  Cursor& cursor_;
  bool with_keys_;
  std::deque<Shard> shards_;
  absl::flat_hash_map<std::string, Shard*> by_name_;  // by MappedTable::key; null for one that is not followed
  absl::flat_hash_map<uint64_t, Shard*> by_id_;
  std::vector<Shard*> decoding_;  // those that have had a part in the changes under way

  std::optional<Event> held_;  // the start of a transaction that lay past the end
  Transaction transaction_;
  Origin origin_;
  bool origin_listed_ = false;
  const BinlogFile* origin_file_ = nullptr;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  size_t whole_runs_ = 0;  // those before the cursor
  bool hints_new_tables_ = false;
  bool subscription_failed_ = false;
  Status failure_;
};

}  // namespace aglet::mysql
