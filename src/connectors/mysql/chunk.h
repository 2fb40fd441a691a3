#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/change_batch.h"
#include "base/gather.h"
#include "base/result.h"
#include "connectors/mysql/binlog/window.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/key.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/rows.h"
#include "connectors/mysql/table.h"
#include "connectors/mysql/table_scan.h"

namespace aglet::mysql {

// The first rows within some bounds, exactly as they were at one binlog position, read without a lock on any.
//
// The snapshot may hold any of the transactions in its window, so the rows that they touch are taken from the binlog
// instead. The window's end is the chunk's watermark.
class Chunk {
 public:
  struct Piece {
    RecordBatchPtr rows;
    // The piece completes the keys up to `last`, or all within the bounds. With neither, nothing has come yet.
    std::optional<Key> last;
    bool exhausts_bounds = false;
  };

  // Without an open window the binlog is left alone. The connection is the chunk's until it has ended.
  static Result<std::unique_ptr<Chunk>> Open(const Table& table, Connection& connection, KeyOrder& order,
                                             KeyBounds bounds, int64_t max_rows, Window* window);

  Result<Piece> Next();
  int64_t rows_read() const { return rows_read_; }
  bool ended() const { return scan_->ended(); }
  const Point& watermark() const { return watermark_; }

 private:
  Chunk(const Table& table, Connection& connection, KeyOrder& order, RowBuilder builder);
  Status ReadWindow(Window& window, Layout layout);
  Status AddReplacements(Piece& piece);

  const Table& table_;
  Connection& connection_;
  KeyOrder& order_;
  RowBuilder builder_;
  KeyBounds bounds_;
  int64_t max_rows_ = 0;
  int64_t rows_read_ = 0;
  Point watermark_;
  std::optional<TableScan> scan_;

  absl::flat_hash_set<Key> touched_;
  // The touched rows that exist at the watermark and have not been passed yet.
  std::vector<RecordBatchPtr> window_;
  std::vector<Key> replacement_keys_;
  std::vector<RowRef> replacements_;
};

}  // namespace aglet::mysql
