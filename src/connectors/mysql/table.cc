#include "connectors/mysql/table.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/log.h"
#include "base/time_zone.h"
#include "base/value_parser.h"
#include "connectors/mysql/binlog/server.h"
#include "connectors/mysql/column_builder.h"
#include "connectors/mysql/schema/describe.h"

namespace aglet::mysql {
namespace {

using Columns = std::vector<MysqlColumn>;

// For a declared column that MySQL lacks. No value of it is ever read.
MysqlColumn StandIn(const Column& declared) {
  const bool is_instant = declared.type.kind == TypeKind::kTimestampLtz;
  MysqlColumn column;
  for (const char* type : {"int", "double", "blob", "date", "time", is_instant ? "timestamp" : "datetime"}) {
    column = ParseColumn(declared.name, type, "", /*nullable=*/true);
    if (CheckDeclaredType(column, declared.type).ok()) break;
  }
  return column;
}

Result<const MysqlColumn*> FindByName(const Columns& columns, std::string_view name) {
  std::vector<std::string_view> names;
  for (const MysqlColumn& column : columns) {
    if (absl::EqualsIgnoreCase(column.name, name)) return &column;
    names.push_back(column.name);
  }
  const auto nearest = NearestName(name, names);
  return Status::Invalid(
      "it has no column `", name, "`; ",
      nearest ? fmt::format("did you mean `{}`?", *nearest) : "its columns are " + absl::StrJoin(names, ", "));
}

// The column's index in table.columns, to which it is added if need be.
Result<int> Use(Table& table, const Columns& all, std::string_view name) {
  ARROW_ASSIGN_OR_RAISE(const MysqlColumn* column, FindByName(all, name));
  const auto index = std::ranges::find(table.columns, column->name, &MysqlColumn::name) - table.columns.begin();
  if (index == std::ssize(table.columns)) table.columns.push_back(*column);
  return static_cast<int>(index);
}

Result<Columns> DescribeColumns(const TableDefinition& definition, Connection& connection, Table& table) {
  const Settings& settings = table.settings;
  ARROW_ASSIGN_OR_RAISE(table.described,
                        DescribeShape(settings.endpoint, settings.database, settings.table, connection));
  if (table.policy.pipeline && table.described.Fingerprint() != table.policy.planned_for) {
    return StopFor(SchemaStop::kStalePlan, "it was altered");
  }
  ARROW_ASSIGN_OR_RAISE(const TextRow database,
                        connection.QueryRow("SELECT MAX(default_collation_name)"
                                            " FROM information_schema.schemata WHERE schema_name = " +
                                            QuoteText(settings.database)));
  table.database_collation = database[0];
  table.mariadb = connection.is_mariadb();

  Columns all;
  std::ranges::transform(table.described.columns, std::back_inserter(all), ToMysqlColumn);
  for (const Column& declared : definition.columns) {
    const Status found = FindByName(all, declared.name).status();
    if (found.ok()) continue;
    if (!table.policy.may_resume || table.bounded()) return StopFor(SchemaStop::kMissingColumn, found.message());
    if (table.unbound.ok()) table.unbound = Annotate(found, "table " + table.Name());
    all.push_back(StandIn(declared));
  }
  return all;
}

Status BindColumns(const ScanRequest& request, const Columns& all, Table& table) {
  for (const Column& declared : request.table.columns) {
    ARROW_ASSIGN_OR_RAISE(const MysqlColumn* column, FindByName(all, declared.name));
    ARROW_RETURN_NOT_OK(ColumnBuilder::Make(*column, declared.type, table.zone));
  }
  std::vector<Column> outputs;
  for (const int wanted : request.columns) {
    if (wanted >= std::ssize(request.table.columns)) continue;
    const Column& declared = outputs.emplace_back(request.table.columns[wanted]);
    ARROW_ASSIGN_OR_RAISE(const int index, Use(table, all, declared.name));
    if (index == std::ssize(table.declared_types)) table.declared_types.push_back(declared.type);
    if (table.declared_types[index] != declared.type) {
      return Status::Invalid("column `", declared.name, "` is declared twice, with different types");
    }
    table.outputs.push_back(index);
  }
  table.schema = ToArrowSchema(outputs);
  table.metadata = MetadataColumns(request, table.settings.database, table.settings.table);
  return Status::OK();
}

// The columns of each unique index that tells all rows apart and whose values we can read.
Result<std::map<std::string, std::vector<std::string>>> UniqueIndexes(Table& table, const Columns& all,
                                                                      Connection& connection) {
  constexpr size_t kNonUnique = 1, kName = 2, kColumn = 4, kKind = 10, kVisible = 13;
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection.Query("SHOW INDEX FROM " + table.QuotedName()));
  std::map<std::string, std::vector<std::string>> indexes;
  for (const TextRow& row : rows) {
    if (!indexes.contains(row[kName]) && row[kKind] == "HASH") ++table.hash_columns;
    indexes[row[kName]].push_back(row[kColumn]);
  }
  const std::string_view unseen = connection.is_mariadb() ? "YES" : "NO";  // MariaDB says whether it is ignored
  for (const TextRow& row : rows) {
    const auto column = std::ranges::find(all, row[kColumn], &MysqlColumn::name);
    const bool usable =
        column != all.end() && !column->nullable && column->family != Family::kOther && row[kKind] != "HASH";
    if (!usable || row[kNonUnique] != "0" || (row.size() > kVisible && row[kVisible] == unseen))
      indexes.erase(row[kName]);
  }
  return indexes;
}

// A load gives each value of its own index once, but can give a value of another twice if it moves between rows.
// So an index within the declared key comes first, and then the primary key, which is the fastest to scan.
Status BindKey(const TableDefinition& definition, const Columns& all, Connection& connection, Table& table) {
  ARROW_ASSIGN_OR_RAISE(const auto indexes, UniqueIndexes(table, all, connection));
  const auto is_declared = [&](const std::string& column) {
    return std::ranges::any_of(definition.primary_key,
                               [&](const std::string& name) { return absl::EqualsIgnoreCase(name, column); });
  };
  const auto best = std::ranges::max_element(indexes, {}, [&](const auto& index) {
    return std::pair(std::ranges::all_of(index.second, is_declared), index.first == "PRIMARY");
  });
  if (best != indexes.end()) {
    table.key_index = best->first;
    table.declared_key_is_unique = std::ranges::all_of(best->second, is_declared);
    for (const std::string& name : best->second) {
      ARROW_ASSIGN_OR_RAISE(table.key.emplace_back(), Use(table, all, name));
    }
  }
  if (table.bounded()) return Status::OK();
  if (table.key.empty() && table.settings.startup == Startup::kInitial) {
    return Status::NotImplemented(
        "it has no primary key, nor a unique key on NOT NULL columns, so its rows cannot be matched with the binlog. "
        "Add one, or read it once with 'scan.startup.mode' = 'snapshot'");
  }
  if (!definition.primary_key.empty() && !table.declared_key_is_unique) {
    Log(LogLevel::kWarning, fmt::format("MySQL does not keep the declared primary key ({}) of {} unique",
                                        absl::StrJoin(definition.primary_key, ", "), table.Name()));
  }
  table.identity = table.key;
  for (const std::string& name : definition.primary_key) {
    ARROW_ASSIGN_OR_RAISE(const int index, Use(table, all, name));
    if (std::ranges::count(table.identity, index) == 0) table.identity.push_back(index);
  }
  return Status::OK();
}

// A server in its system's zone tells only an abbreviation, so ours stands in if it has the same offset.
Status BindZone(const Runtime& runtime, std::string_view server_zone, int64_t server_offset, Table& table) {
  const std::optional<absl::TimeZone> zone =
      table.settings.time_zone ? table.settings.time_zone : ParseTimeZone(server_zone);
  table.zone = zone.value_or(runtime.time_zone);
  if (zone ||
      table.zone.At(absl::FromUnixMillis(runtime.clock->Now().time_since_epoch().count())).offset == server_offset)
    return Status::OK();
  for (size_t i = 0; i < table.declared_types.size(); ++i) {
    const bool is_instant = table.columns[i].family == Family::kTimestamp;
    if (is_instant != (table.declared_types[i].kind == TypeKind::kTimestampLtz)) {
      return Status::Invalid("column `", table.columns[i].name, "` depends on the server's time zone, ", server_zone,
                             ", which is not this machine's; name it in the option 'server-time-zone'");
    }
  }
  return Status::OK();
}

Status BindServer(const Runtime& runtime, Connection& connection, Table& table) {
  ARROW_RETURN_NOT_OK(connection.Query("SET time_zone = @@global.time_zone"));
  ARROW_ASSIGN_OR_RAISE(
      const TextRow server,
      connection.QueryRow(
          "SELECT @@lower_case_table_names, FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000),"
          " IF(@@time_zone = 'SYSTEM', IF(@@system_time_zone = 'UTC', 'UTC', '\"SYSTEM\"'), @@time_zone),"
          " TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())"));
  ARROW_RETURN_NOT_OK(connection.Query("SET time_zone = '+00:00'"));
  table.server = std::make_shared<Server>(FeedSettings{table.settings.endpoint, connection.server_name()},
                                          /*may_fail_over=*/false);
  table.names_ignore_case = server[0] != "0";
  table.clock_lead = TimePoint(Duration(ParseWholePart(server[1]).value_or(0))) - runtime.clock->Now();
  if (connection.server_version() < 80000) {
    ARROW_ASSIGN_OR_RAISE(const TextRow one, connection.QueryRow("SELECT CAST(1e0 AS JSON)"));
    table.json_style.marks_reals = one[0] != "1";
  }
  return BindZone(runtime, server[2], ParseWholePart(server[3]).value_or(0), table);
}

Status BindStorage(Connection& connection, Table& table) {
  const std::string database = QuoteText(table.settings.database);
  const std::string name = QuoteText(table.settings.table);
  ARROW_ASSIGN_OR_RAISE(const TextRow storage, connection.QueryRow(fmt::format(
                                                   "SELECT IF(table_type = 'BASE TABLE', engine, LOWER(table_type)), "
                                                   "table_rows, avg_row_length FROM information_schema.tables"
                                                   " WHERE table_schema = {} AND table_name = {}",
                                                   database, name)));
  table.estimated_rows = ParseWholePart(storage[1]).value_or(0);
  table.estimated_row_bytes = ParseWholePart(storage[2]).value_or(0);
  if (table.bounded()) return Status::OK();
  if (storage[0] != "InnoDB") {
    return Status::NotImplemented("it is not an InnoDB table (", storage[0], "), so its changes cannot be followed ",
                                  "exactly. Read it once with 'scan.startup.mode' = 'snapshot'");
  }
  ARROW_ASSIGN_OR_RAISE(
      const auto cascades,
      connection.Query(fmt::format("SELECT constraint_name FROM information_schema.referential_constraints"
                                   " WHERE constraint_schema = {} AND table_name = {}"
                                   " AND CONCAT(update_rule, delete_rule) REGEXP 'CASCADE|SET'",
                                   database, name)));
  for (const TextRow& cascade : cascades) {
    Log(LogLevel::kWarning, fmt::format("MySQL leaves out of its binlog the changes that the foreign key {} cascades "
                                        "to {}, so they will be missed",
                                        cascade[0], table.Name()));
  }
  return Status::OK();
}

Status Bind(const ScanRequest& request, Connection& connection, Table& table) {
  // Fails unless the user may read every column, and so will be told of them all.
  ARROW_RETURN_NOT_OK(connection.Query("SELECT * FROM " + table.QuotedName() + " LIMIT 0"));
  ARROW_ASSIGN_OR_RAISE(const Columns all, DescribeColumns(request.table, connection, table));
  ARROW_RETURN_NOT_OK(BindColumns(request, all, table));
  ARROW_RETURN_NOT_OK(BindServer(request.runtime, connection, table));
  ARROW_RETURN_NOT_OK(BindStorage(connection, table));
  return BindKey(request.table, all, connection, table);
}

}  // namespace

Result<std::unique_ptr<Connection>> Table::Connect() const { return server->Connect(); }

Result<Table> BindTable(const ScanRequest& request, Settings settings, Connection& connection) {
  Table table{.settings = std::move(settings), .policy = SchemaPolicy::From(request.table)};
  ARROW_RETURN_NOT_OK(Annotate(Bind(request, connection, table), "table " + table.Name()));
  return table;
}

}  // namespace aglet::mysql
