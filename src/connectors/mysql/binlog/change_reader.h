#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/result.h"
#include "connectors/mysql/binlog/stream.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/row_events.h"
#include "connectors/mysql/schema/statement.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

struct Changes {
  ChangeBatch batch;
  std::vector<uint32_t> seconds;  // when each change was made
  // If keys were asked for, each change's key and the position at which its transaction starts.
  std::vector<Key> keys;
  std::vector<BinlogPosition> origins;
  bool at_barrier = true;                 // all that has been given lies before the cursor
  std::optional<TimePoint> newest_event;  // by the server's clock; none if there was nothing to read
};

// A table's changes in the order of the binlog, with the transactions and statements around them taken into account.
class ChangeReader {
 public:
  static Result<std::unique_ptr<ChangeReader>> Make(const Table& table, Cursor start);

  // Reads for a step or until a batch is full, and never past `end`. If an error strikes in a transaction of which
  // nothing has been given, the changes before that transaction come first, and the error with the next call.
  // The reader is of no use after an error.
  Result<Changes> Read(const std::optional<BinlogPosition>& end, bool with_keys);

  // False if the next call will fail.
  bool healthy() const { return failure_.ok(); }

  // The end of the last whole transaction.
  const Cursor& cursor() const { return cursor_; }

 private:
  struct Transaction {
    bool open = false;
    bool begun = false;  // it lasts until a commit, and is not a single statement
    bool is_xa = false;
    bool mapped = false;
    bool has_rows = false;      // of our table
    bool partly_given = false;  // some of them went out in an earlier batch
  };

  ChangeReader(const Table& table, Cursor start);
  Status BindDecoder();
  Status Fill(const std::optional<BinlogPosition>& end, bool with_keys, Changes& changes);
  Status OnEvent(const Event& event, bool with_keys, Changes& changes);
  Status OnRows(const Event& event, bool with_keys, Changes& changes);
  Status OnQuery(const Event& event);
  Status OnTableStatement(const LoggedStatement& statement);
  void OnXaEnd(Effect effect, std::string_view sql);
  void EndTransaction();

  const Table& table_;
  Cursor cursor_;
  Table bound_;  // as at the cursor
  std::optional<RowEventDecoder> decoder_;
  bool layout_changed_ = false;
  std::unique_ptr<BinlogStream> stream_;
  Transaction transaction_;
  int64_t whole_rows_ = 0;  // of the decoder's rows, those before the cursor
  std::set<std::string, std::less<>> open_xa_ids_;
  Status failure_;
};

}  // namespace aglet::mysql
