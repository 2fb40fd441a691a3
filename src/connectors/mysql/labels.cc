#include "connectors/mysql/labels.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "connectors/mysql/connection.h"

namespace aglet::mysql {
namespace {

bool IsDoubtful(std::string_view label) { return absl::StrContains(label, '?'); }

// Both ways store a label's number in a column of the same type, and read it back as text.
class LabelReader {
 public:
  LabelReader(Connection& connection, std::string_view database, std::string_view table)
      : connection_(connection),
        table_(QuoteName(database) + "." + QuoteName(table)),
        copy_(QuoteName(database) + "." + QuoteName("aglet labels")) {}

  Result<std::optional<std::string>> Read(const MysqlColumn& column, uint64_t number) {
    const std::string name = QuoteName(column.name);
    // This needs no privilege, but MySQL 5.7 has no such queries, and 8.0 gives the number back.
    Result<TextRow> row = connection_.QueryRow(
        fmt::format("WITH RECURSIVE r(n, v) AS (SELECT 0, t.{} FROM (SELECT 1) one LEFT JOIN {} t ON FALSE"
                    " UNION ALL SELECT 1, {} FROM r WHERE n = 0) SELECT CONVERT(v USING utf8mb4) FROM r WHERE n = 1",
                    name, table_, number));
    if (row.status().IsInvalid() || (row.ok() && (*row)[0] == fmt::to_string(number))) row = ReadCopy(name, number);
    if (row.status().IsInvalid()) return std::nullopt;
    ARROW_RETURN_NOT_OK(row);
    return std::optional((*row)[0]);
  }

 private:
  Result<TextRow> ReadCopy(std::string_view name, uint64_t number) {
    // A session that logs rows keeps its temporary tables out of the binlog.
    ARROW_RETURN_NOT_OK(connection_.Query(
        fmt::format("CREATE TEMPORARY TABLE {} SELECT {} AS v FROM {} LIMIT 0", copy_, name, table_)));
    ARROW_RETURN_NOT_OK(connection_.Query(fmt::format("INSERT INTO {} VALUES ({})", copy_, number)));
    Result<TextRow> row = connection_.QueryRow("SELECT CONVERT(v USING utf8mb4) FROM " + copy_);
    ARROW_RETURN_NOT_OK(connection_.Query("DROP TEMPORARY TABLE " + copy_));
    return row;
  }

  Connection& connection_;
  std::string table_;
  std::string copy_;
};

Result<std::string> RealType(LabelReader& reader, const MysqlColumn& column) {
  const bool is_set = column.family == Family::kSet;
  std::vector<std::string> labels = column.labels;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (IsDoubtful(labels[i])) {
      ARROW_ASSIGN_OR_RAISE(const auto real, reader.Read(column, is_set ? uint64_t{1} << i % 64 : i + 1));
      if (!real) return column.type + std::string(kUnknownLabels);
      labels[i] = *real;
    }
    labels[i] = QuoteLabel(labels[i]);
  }
  return fmt::format("{}({})", is_set ? "set" : "enum", fmt::join(labels, ","));
}

}  // namespace

Status CorrectLabels(const Endpoint& endpoint, std::string_view database, std::string_view table,
                     std::span<MysqlColumn> columns) {
  std::unique_ptr<Connection> connection;
  for (MysqlColumn& column : columns) {
    if (!HasAllPlanes(column.charset()) || std::ranges::none_of(column.labels, IsDoubtful)) continue;
    if (!connection) {
      ARROW_ASSIGN_OR_RAISE(connection, Connection::Open(endpoint));
      // The caller may hold the table, so that an ALTER TABLE waits for it, and we behind that.
      ARROW_RETURN_NOT_OK(connection->Query("SET lock_wait_timeout = 1"));
    }
    LabelReader reader(*connection, database, table);
    ARROW_ASSIGN_OR_RAISE(std::string type, RealType(reader, column));
    column = ParseColumn(column.name, std::move(type), column.collation, column.nullable);
  }
  return Status::OK();
}

}  // namespace aglet::mysql
