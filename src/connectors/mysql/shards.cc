#include "connectors/mysql/shards.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/java_regex.h"
#include "base/log.h"
#include "connectors/mysql/binlog/start.h"
#include "connectors/mysql/binlog/status.h"
#include "connectors/mysql/schema/describe.h"
#include "connectors/mysql/schema/follow.h"

namespace aglet::mysql {
namespace {

using NameFilter = std::function<bool(std::string_view)>;

// As in Flink, a pattern matches a whole name, in any letter case.
Result<NameFilter> MakeNameFilter(std::string_view option, const std::string& text) {
  ARROW_RETURN_NOT_OK(Annotate(JavaRegex::Make(text).status(), fmt::format("option '{}'", option)));
  ARROW_ASSIGN_OR_RAISE(JavaRegex regex, JavaRegex::Make("(?i)\\A(?:" + text + ")\\z"));
  return [text, regex](std::string_view name) mutable { return name == text || regex.Find(name).ValueOr(false); };
}

Result<TableFilter> MakePatternFilter(const Settings& settings) {
  ARROW_ASSIGN_OR_RAISE(NameFilter databases, MakeNameFilter("database-name", settings.database));
  ARROW_ASSIGN_OR_RAISE(NameFilter tables, MakeNameFilter("table-name", settings.table));
  return [databases, tables](std::string_view database, std::string_view table) {
    return databases(database) && tables(table) && !IsSystemDatabase(database);
  };
}

Result<bool> IsPattern(const ScanRequest& request, const Settings& settings, Connection& connection) {
  const bool could_be = (settings.database + settings.table).find_first_of(".*+?|([{\\^$") != std::string::npos;
  if (!could_be || SchemaPolicy::From(request.table).pipeline) return false;
  ARROW_ASSIGN_OR_RAISE(const auto found,
                        connection.Query(fmt::format(
                            "SELECT 1 FROM information_schema.tables WHERE table_schema = {} AND table_name = {}",
                            QuoteText(settings.database), QuoteText(settings.table))));
  return found.empty();
}

}  // namespace

Result<std::unique_ptr<Shards>> Shards::Make(const ScanRequest& request, Settings settings, Connection& connection) {
  auto shards = std::make_unique<Shards>();
  ARROW_ASSIGN_OR_RAISE(shards->is_pattern_, IsPattern(request, settings, connection));
  if (shards->is_pattern_) ARROW_RETURN_NOT_OK(MakePatternFilter(settings));
  shards->server_ = std::make_shared<Server>(
      FeedSettings{settings.endpoint, connection.server_name(), settings.server_id, request.runtime.memory_bytes},
      settings.follows_failover);
  shards->request_ = request;
  shards->settings_ = std::move(settings);
  return shards;
}

TableFilter Shards::Filter() const {
  if (is_pattern_) return MakePatternFilter(settings_).ValueOrDie();
  return [own = TableName{settings_.database, settings_.table}](std::string_view database, std::string_view table) {
    return absl::EqualsIgnoreCase(table, own.table) && absl::EqualsIgnoreCase(database, own.database);
  };
}

Result<std::vector<TableName>> Shards::List(Connection& connection) const {
  if (!is_pattern_) return std::vector<TableName>{{settings_.database, settings_.table}};
  ARROW_ASSIGN_OR_RAISE(const auto rows,
                        connection.Query("SELECT table_schema, table_name FROM information_schema.tables"
                                         " WHERE table_type NOT IN ('VIEW', 'SEQUENCE')"));
  const TableFilter matches = Filter();
  std::vector<TableName> names;
  for (const TextRow& row : rows) {
    if (matches(row[0], row[1])) names.push_back({row[0], row[1]});
  }
  std::ranges::sort(names);
  return names;
}

Status Shards::AddFirst(Connection& connection, SourcePosition& position) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<TableName> names, List(connection));
  if (names.empty()) {
    return Status::Invalid("no table that the user may read at ", settings_.endpoint.Address(), " is named '",
                           settings_.table, "' in a database '", settings_.database, "', or matches them as patterns");
  }
  position.sharded = is_pattern_;
  return Add(names, std::nullopt, connection, position);
}

Status Shards::AddNew(Connection& connection, SourcePosition& position) {
  ARROW_ASSIGN_OR_RAISE(const Point now, PresentPoint(*server_, connection));
  ARROW_ASSIGN_OR_RAISE(std::vector<TableName> names, List(connection));
  std::set<TableName> known;
  for (const ShardPosition& shard : position.shards) known.insert(shard.name);
  std::erase_if(names, [&](const TableName& name) { return known.contains(name); });
  if (names.empty()) return Status::OK();
  ARROW_RETURN_NOT_OK(Add(names, now, connection, position));
  Log(LogLevel::kNotice,
      fmt::format("loading {}{}, which now matches {}", names[0].Name(),
                  names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", settings_.Name()));
  return Status::OK();
}

Status Shards::Add(const std::vector<TableName>& names, const std::optional<Point>& joined_at, Connection& connection,
                   SourcePosition& position) {
  const bool bounded = settings_.startup == Startup::kSnapshot;
  std::vector<std::pair<Table, ShardPosition>> added;
  std::set<std::string> databases;
  for (const TableName& name : names) {
    Settings settings = settings_;
    settings.database = name.database;
    settings.table = name.table;
    ARROW_ASSIGN_OR_RAISE(Table table, BindTable(request_, std::move(settings), connection));
    if (joined_at) ARROW_RETURN_NOT_OK(table.unbound);
    table.server = server_;
    ShardPosition shard{.name = name, .joined_at = joined_at};
    for (const int column : table.key) shard.key_columns.push_back(table.columns[column].name);
    if (joined_at || settings_.startup <= Startup::kSnapshot) shard.ranges.emplace_back();
    if (!bounded) {
      ARROW_ASSIGN_OR_RAISE(shard.layout, DescribeLayout(table, connection));
    }
    if (!bounded && joined_at && table.key.empty()) {
      return Status::NotImplemented("the new table ", table.Name(), " has no key along which to load it");
    }
    databases.insert(name.database);
    added.emplace_back(std::move(table), std::move(shard));
  }
  Point described_at;
  if (!bounded) {
    ARROW_RETURN_NOT_OK(CheckIsLogged(settings_.endpoint, databases, connection));
    ARROW_ASSIGN_OR_RAISE(described_at, PresentPoint(*server_, connection));
  }
  for (auto& [table, shard] : added) {
    shard.described_at = described_at;
    tables.push_back(std::move(table));
    position.shards.push_back(std::move(shard));
  }
  return Status::OK();
}

Status Shards::Adopt(std::deque<ShardPosition> stored, SourcePosition& position) const {
  std::map<TableName, ShardPosition> by_name;
  for (ShardPosition& shard : stored) {
    const TableName name = is_pattern_ ? shard.name : position.shards[0].name;
    shard.name = name;
    by_name.emplace(name, std::move(shard));
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    ShardPosition& shard = position.shards[i];
    auto found = by_name.extract(shard.name);
    if (!found) {
      ARROW_RETURN_NOT_OK(tables[i].unbound);
      shard.joined_at = position.cursor.at;
      shard.ranges.assign(1, {});
      continue;
    }
    ShardPosition& old = found.mapped();
    if (!tables[i].bounded()) ARROW_RETURN_NOT_OK(AdoptLayout(tables[i], old.layout, !old.ranges.empty()));
    if (!old.ranges.empty() && old.key_columns != shard.key_columns) {
      return Status::Invalid("the key of ", tables[i].Name(), " has changed since its first load began. ", kWayOn);
    }
    old.key_columns = std::move(shard.key_columns);
    shard = std::move(old);
  }
  for (const auto& [name, shard] : by_name) {
    if (shard.ranges.size() == 1 && shard.unloaded()) continue;  // none of it has been given
    return Status::Invalid(name.Name(), " was one of ", settings_.Name(),
                           ", but has been dropped or renamed, or may no longer be read. ", kWayOn);
  }
  return Status::OK();
}

}  // namespace aglet::mysql
