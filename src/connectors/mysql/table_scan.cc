#include "connectors/mysql/table_scan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace aglet::mysql {
namespace {

// A column's description ends in its type, 2 bytes of flags, and 3 more.
ValueFormat ReadColumnFormat(std::string_view packet) {
  constexpr uint64_t kUnsignedFlag = 32;
  ByteReader reader(packet);
  reader.Take(packet.size() - 6);
  const auto code = static_cast<TypeCode>(reader.Byte());
  return ResultFormat(code, (reader.Integer(2) & kUnsignedFlag) != 0);
}

// Asks for each value as the binlog has it, so that the same code reads both.
std::string Expression(const MysqlColumn& column) {
  if (column.name.empty()) return "NULL";
  const std::string name = QuoteName(column.name);
  if (column.has_labels()) return "CAST(" + name + " AS UNSIGNED)";
  if (column.family == Family::kUuid || column.family == Family::kAddress) {
    return fmt::format("CAST({} AS BINARY({}))", name, column.padded_bytes);
  }
  return column.binlog_code == TypeCode::kYear && column.precision == 2 ? "YEAR(" + name + ")" : name;
}

}  // namespace

Result<TableScan> TableScan::Start(const Table& table, Connection& connection, std::string_view clauses) {
  return Start(table, connection, clauses, {});
}

Result<TableScan> TableScan::Start(const Table& table, Connection& connection, std::string_view clauses,
                                   const Selection& selection) {
  TableScan scan(table, connection);
  std::vector<std::string> values;
  for (uint32_t i = 0; i < table.columns.size(); ++i) {
    if (selection.key_only && std::ranges::count(table.key, i) == 0) continue;
    values.push_back(Expression(table.columns[i]));
    scan.format_.fields.push_back({.cell = i});
  }
  if (values.empty() || selection.tag != Selection().tag) {
    values.push_back(selection.tag);
    scan.format_.fields.push_back({.cell = static_cast<uint32_t>(table.columns.size())});
  }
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
  for (RowFormat::Field& field : format_.fields) {
    ARROW_ASSIGN_OR_RAISE(const std::string_view column, connection_->Receive());
    field.format = ReadColumnFormat(column);
  }
  return connection_->Receive().status();
}

// The result is the count of columns, a packet for each (which MariaDB leaves out if they are as prepared), an end
// packet, the rows, and another end packet.
Result<bool> TableScan::Await(SteadyTime deadline, std::string_view& data) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto packet, connection_->Receive(deadline, kQueryTimeout));
    if (!packet) return false;
    if (!in_rows_) {
      in_rows_ = packet->starts_with('\xFE');
      if (!in_rows_ && header_packets_ > 0 && header_packets_ <= format_.fields.size()) {
        format_.fields[header_packets_ - 1].format = ReadColumnFormat(*packet);
      }
      ++header_packets_;
    } else if (packet->starts_with('\0')) {
      data = packet->substr(1);
      if (data.size() > kMaxRowBytes) return RowTooLarge(*table_, data.size());
      return true;
    } else {
      ended_ = true;
      ARROW_RETURN_NOT_OK(connection_->Send(Connection::Command::kCloseStatement, statement_id_));
      return false;
    }
  }
}

}  // namespace aglet::mysql
