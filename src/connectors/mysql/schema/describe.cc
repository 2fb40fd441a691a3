#include "connectors/mysql/schema/describe.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <utility>

#include "connectors/mysql/labels.h"
#include "connectors/mysql/schema/history.h"

namespace aglet::mysql {

Result<Shape> DescribeShape(const Endpoint& endpoint, std::string_view database, std::string_view table,
                            Connection& connection) {
  constexpr size_t kName = 0, kType = 1, kCollation = 2, kNull = 3, kKey = 4, kExtra = 6;
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection.Query(fmt::format("SHOW FULL COLUMNS FROM {}.{}",
                                                                      QuoteName(database), QuoteName(table))));
  std::vector<MysqlColumn> labelled;
  labelled.reserve(rows.size());
  for (const TextRow& row : rows) labelled.push_back(ParseColumn(row[kName], row[kType], row[kCollation], true));
  ARROW_RETURN_NOT_OK(CorrectLabels(endpoint, database, table, labelled));
  Shape shape;
  for (const TextRow& row : rows) {
    shape.columns.push_back({row[kName], labelled[shape.columns.size()].type, row[kCollation], row[kNull] == "YES",
                             row[kKey] == "PRI", absl::StrContains(row[kExtra], "auto_increment")});
  }
  return shape;
}

Result<Layout> DescribeWithShadows(const Settings& settings, Connection& connection) {
  const std::string& database = settings.database;
  const std::string& table = settings.table;
  const auto list = [&](const std::string& condition) {
    return connection.Query(
        fmt::format("SELECT table_name, table_collation FROM information_schema.tables WHERE table_schema = {} AND {}",
                    QuoteText(database), condition));
  };
  Layout layout;
  ARROW_ASSIGN_OR_RAISE(static_cast<Shape&>(layout), DescribeShape(settings.endpoint, database, table, connection));
  ARROW_ASSIGN_OR_RAISE(const auto own, list("table_name = " + QuoteText(table)));
  if (!own.empty()) layout.collation = own[0][1];
  ARROW_ASSIGN_OR_RAISE(const auto others, list("table_name LIKE '|_%' ESCAPE '|'"));
  for (const TextRow& other : others) {
    if (!IsShadowName(other[0], table)) continue;
    Result<Shape> shape = DescribeShape(settings.endpoint, database, other[0], connection);
    if (shape.status().IsInvalid()) continue;  // it has just been renamed or dropped
    ARROW_RETURN_NOT_OK(shape);
    shape->collation = other[1];
    shape->rekeyed = true;
    TraceByName(*shape, layout);
    layout.shadows.push_back({other[0], *std::move(shape), /*mirrored=*/true});
  }
  return layout;
}

bool IsSystemDatabase(std::string_view name) {
  return name == "mysql" || name == "sys" || name == "information_schema" || name == "performance_schema";
}

Result<std::vector<TableName>> ListTables(Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(
      const auto rows,
      connection.Query(
          "SELECT table_schema, table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE'"));
  std::vector<TableName> tables;
  for (const TextRow& row : rows) {
    if (!IsSystemDatabase(row[0])) tables.push_back({row[0], row[1]});
  }
  return tables;
}

MysqlColumn ToMysqlColumn(const LayoutColumn& column) {
  return ParseColumn(column.name, column.type, column.collation, column.nullable);
}

}  // namespace aglet::mysql
