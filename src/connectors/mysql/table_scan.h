#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/rows.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// A query for the columns that are read. It uses the binary protocol, which costs the server less than text and does
// not round a FLOAT. The connection can do nothing else until the scan has ended.
class TableScan {
 public:
  struct Selection {
    bool key_only = false;
    std::string tag = "1";  // if there are no columns, or it is another expression, it goes into a row's last cell
  };

  // `clauses` start with FROM.
  static Result<TableScan> Start(const Table& table, Connection& connection, std::string_view clauses);
  static Result<TableScan> Start(const Table& table, Connection& connection, std::string_view clauses,
                                 const Selection& selection);

  // Calls visit(row) for the rows that come together, at least one unless the deadline passes or the scan ends, for
  // as long as it returns true. The last row's cells stay valid until the next call. Gives the bytes that were read.
  template <typename Visit>
  Result<int64_t> Read(SteadyTime deadline, Row& row, Visit visit) {
    std::string_view data;
    ARROW_ASSIGN_OR_RAISE(bool more, Await(deadline, data));
    int64_t bytes = 0;
    for (; more; more = visit(row) && bytes < kBatchBytes && connection_->TakeData(data)) {
      ByteReader reader(data);
      if (!format_.Split(reader, row)) return Status::Invalid("MySQL sent a malformed row");
      bytes += std::ssize(data);
    }
    return bytes;
  }

  bool ended() const { return ended_; }

 private:
  TableScan(const Table& table, Connection& connection) : table_(&table), connection_(&connection) {}
  Status Prepare(std::string_view sql);
  Result<bool> Await(SteadyTime deadline, std::string_view& data);

  const Table* table_;
  Connection* connection_;
  std::string statement_id_;
  RowFormat format_{.first_null_bit = 2};
  size_t header_packets_ = 0;  // those of the result that have come
  bool in_rows_ = false;
  bool ended_ = false;
};

}  // namespace aglet::mysql
