#include "connectors/mysql/table_scan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace aglet::mysql {
namespace {

// A column's description is six names, 7 bytes, its type and its flags.
ValueFormat ReadColumnFormat(std::string_view packet) {
  constexpr uint64_t kUnsignedFlag = 32;
  ByteReader reader(packet);
  for (int i = 0; i < 6; ++i) reader.Take(reader.Packed());
  reader.Take(7);
  const auto code = static_cast<TypeCode>(reader.Byte());
  return ResultFormat(code, (reader.Integer(2) & kUnsignedFlag) != 0);
}

}  // namespace

Result<TableScan> TableScan::Start(const Table& table, Connection& connection, std::string_view clauses) {
  std::vector<std::string> values;
  for (const MysqlColumn& column : table.columns) {
    const std::string name = QuoteName(column.name);
    values.push_back(column.family == Family::kEnum ? "CAST(" + name + " AS UNSIGNED)" : name);  // as in the binlog
  }
  if (values.empty()) values.emplace_back("1");
  TableScan scan(connection);
  scan.columns_ = values.size();
  ARROW_RETURN_NOT_OK(scan.Prepare(fmt::format("SELECT {} {}", fmt::join(values, ", "), clauses)));
  std::string request = scan.statement_id_;
  AppendLittleEndian(request, /*no cursor*/ 0, 1);
  AppendLittleEndian(request, /*once*/ 1, 4);
  ARROW_RETURN_NOT_OK(connection.Send(Connection::Command::kExecute, request));
  return scan;
}

// The answer is a zero and the statement's id, then a packet for each column, and an end packet.
Status TableScan::Prepare(std::string_view sql) {
  ARROW_RETURN_NOT_OK(connection_->Send(Connection::Command::kPrepare, sql));
  ARROW_ASSIGN_OR_RAISE(const std::string_view answer, connection_->Receive());
  ByteReader reader(answer);
  reader.Byte();
  statement_id_ = reader.Take(4);
  for (size_t i = 0; i <= columns_; ++i) ARROW_RETURN_NOT_OK(connection_->Receive());
  return Status::OK();
}

// The result is the count of columns, a packet for each, an end packet, the rows, and another end packet.
Result<bool> TableScan::Await(SteadyTime deadline, std::string_view& data) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto packet, connection_->Receive(deadline, kQueryTimeout));
    if (!packet) return false;
    if (header_packets_ < columns_ + 2) {
      if (header_packets_ > 0 && header_packets_ <= columns_) {
        format_.fields.push_back({ReadColumnFormat(*packet), static_cast<uint32_t>(header_packets_ - 1)});
      }
      ++header_packets_;
    } else if (packet->starts_with('\0')) {
      data = packet->substr(1);
      return true;
    } else {
      ended_ = true;
      ARROW_RETURN_NOT_OK(connection_->Send(Connection::Command::kCloseStatement, statement_id_));
      return false;
    }
  }
}

}  // namespace aglet::mysql
