// How far a source has been read, as it is stored with each commit.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/binlog/point.h"
#include "connectors/mysql/schema/layout.h"

namespace aglet::mysql {

// Where reading goes on.
struct Cursor {
  Point at;
  uint32_t file_created = 0;  // tells the file from a later one of the same name; 0 if not known yet

  // What is passed over from there on. A replica's binlog has its own order, so after a failover that is all that its
  // predecessor gave. The rest comes from the startup options.
  std::optional<GtidSet> given;
  uint32_t not_before = 0;     // in seconds; holds until a transaction is late enough
  bool named_by_user = false;  // it may lie inside a transaction, of which these many events and rows are skipped
  uint32_t skip_events = 0;
  uint32_t skip_rows = 0;
};

// The values of a key's columns as text, joined by commas. Two keys are equal when MySQL stores the same bytes.
using Key = std::string;

// The keys after those of the range before it.
struct KeyRange {
  std::optional<Key> last;         // none in the last range
  std::optional<Point> watermark;  // its rows were given as they were at this point; none if not yet

  bool operator==(const KeyRange&) const = default;
};

struct ShardPosition {
  TableName name;
  // The table's columns at the cursor, since row events do not name them. Before `described_at` they are only assumed.
  Layout layout;
  Point described_at;
  bool decoded_rows = false;

  // The first load. There are no ranges once it is complete and the cursor has passed every watermark.
  std::vector<KeyRange> ranges;
  std::vector<std::string> key_columns;
  int64_t loaded_rows = 0;
  // Until then, if the table came after the others: the binlog before this point does not concern it.
  std::optional<Point> joined_at;

  bool unloaded() const;
};

struct SourcePosition {
  std::string address;
  std::string server_name;  // whose binlog the cursor is in
  std::string server_host;  // as MariaDB knows it, since its name is not unique
  Cursor cursor;
  bool sharded = false;  // the names are patterns, even if only one table matches
  std::deque<ShardPosition> shards;

  // Those that a successor must have. None if they are not known.
  std::optional<GtidSet> Gtids() const;
  // A watermark that the cursor has yet to pass.
  const Point* FirstUnpassed() const;
  // For when the server has changed.
  void MoveToPastTerm();

  std::string ToJson() const;
  static Result<SourcePosition> FromJson(std::string_view text);
};

}  // namespace aglet::mysql
