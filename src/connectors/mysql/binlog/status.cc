#include "connectors/mysql/binlog/status.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <ranges>
#include <thread>
#include <utility>

namespace aglet::mysql {
namespace {

Result<TextRow> BinlogStatus(Connection& connection) {
  return connection.QueryRow(!connection.is_mariadb() && connection.server_version() >= 80200 ? "SHOW BINARY LOG STATUS"
                                                                                              : "SHOW MASTER STATUS");
}

Result<BinlogPosition> ToPosition(const TextRow& row) {
  BinlogPosition position{.file = row[0]};
  if (!absl::SimpleAtoi(row[1], &position.offset)) return Status::Invalid("MySQL gives no size for ", row[0]);
  return position;
}

// From "uuid:7#thread:8#thread,\nuuid:3#thread", with "tag:" before the numbers that have one.
std::set<std::string> ParseOwnedGtids(std::string_view text) {
  std::set<std::string> gtids;
  for (const std::string_view group : absl::StrSplit(text, absl::ByAnyChar(",\n "), absl::SkipEmpty())) {
    for (const std::string_view part : absl::StrSplit(group, ':')) {
      if (part.find('#') != std::string_view::npos)
        gtids.insert(std::string(group.substr(0, group.find(':'))).append(part));
    }
  }
  return gtids;
}

Result<GtidSet> ToGtids(std::string_view text) {
  std::optional<GtidSet> gtids = GtidSet::Parse(absl::StripSuffix(absl::StripPrefix(text, "["), "]"));
  if (!gtids) return Status::Invalid("MySQL gives the malformed GTIDs ", text);
  return *std::move(gtids);
}

// One of a file's first events lists them. A server that had no GTIDs when it began the file may leave that out.
Result<GtidSet> GtidsBefore(Connection& connection, const std::string& file) {
  constexpr size_t kType = 2, kInfo = 5;
  const std::string name = absl::StrReplaceAll(file, {{"\\", "\\\\"}, {"'", "''"}});
  ARROW_ASSIGN_OR_RAISE(const auto events, connection.Query("SHOW BINLOG EVENTS IN '" + name + "' LIMIT 3"));
  for (const TextRow& event : events) {
    if (event[kType] == "Previous_gtids" || event[kType] == "Gtid_list") return ToGtids(event[kInfo]);
  }
  return GtidSet();
}

}  // namespace

Status CheckBinlogSettings(const Endpoint& endpoint, Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const TextRow server,
                        connection.QueryRow("SELECT @@log_bin, @@global.binlog_format, @@global.binlog_row_image"));
  const std::string subject = "MySQL at " + endpoint.Address();
  if (server[0] != "1") {
    return Status::Invalid(subject, " has its binlog off (log_bin); turn it on, or read the table once with ",
                           "'scan.startup.mode' = 'snapshot'");
  }
  if (server[1] != "ROW") return Status::Invalid(subject, " has binlog_format = ", server[1], "; it must be ROW");
  if (server[2] != "FULL") return Status::Invalid(subject, " has binlog_row_image = ", server[2], "; it must be FULL");
  const bool renamed = !connection.is_mariadb() && connection.server_version() >= 80026;
  ARROW_ASSIGN_OR_RAISE(const TextRow logs_replicated,
                        connection.QueryRow(renamed ? "SELECT @@log_replica_updates" : "SELECT @@log_slave_updates"));
  if (logs_replicated[0] == "1") return Status::OK();
  // MariaDB tells this only to a user with one more privilege.
  const auto sources = connection.Query(connection.is_mariadb() ? "SHOW ALL SLAVES STATUS"
                                        : renamed               ? "SHOW REPLICA STATUS"
                                                                : "SHOW SLAVE STATUS");
  if (!sources.ok() || sources->empty()) return Status::OK();
  return Status::Invalid(subject, " is a replica that leaves replicated changes out of its binlog; turn on ",
                         renamed ? "log_replica_updates" : "log_slave_updates");
}

Status CheckIsLogged(const Endpoint& endpoint, const std::set<std::string>& databases, Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const TextRow status, BinlogStatus(connection));
  const std::set<std::string_view> only = absl::StrSplit(status[2], ',', absl::SkipEmpty());
  const std::set<std::string_view> ignored = absl::StrSplit(status[3], ',');
  for (const std::string& database : databases) {
    if (only.empty() ? !ignored.contains(database) : only.contains(database)) continue;
    return Status::Invalid("MySQL at ", endpoint.Address(), " leaves the database ", database,
                           " out of its binlog (binlog-do-db or binlog-ignore-db)");
  }
  return Status::OK();
}

Result<BinlogPosition> BinlogEnd(Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const TextRow status, BinlogStatus(connection));
  return ToPosition(status);
}

Result<std::vector<BinlogPosition>> ListBinlogs(Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection.Query("SHOW BINARY LOGS"));
  std::vector<BinlogPosition> files;
  for (const TextRow& row : rows) {
    ARROW_ASSIGN_OR_RAISE(files.emplace_back(), ToPosition(row));
  }
  if (files.empty()) return Status::Invalid("MySQL lists no binlog files");
  return files;
}

Result<bool> HasPosition(Connection& connection, const BinlogPosition& position) {
  ARROW_ASSIGN_OR_RAISE(const auto files, ListBinlogs(connection));
  return std::ranges::any_of(files,
                             [&](const BinlogPosition& end) { return end.file == position.file && position <= end; });
}

Result<std::optional<GtidSet>> ExecutedGtids(Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const TextRow server,
                        connection.QueryRow(connection.is_mariadb() ? "SELECT 'ON', @@gtid_binlog_state"
                                                                    : "SELECT @@gtid_mode, @@global.gtid_executed"));
  if (server[0] != "ON") return std::nullopt;
  return ToGtids(server[1]);
}

Result<GtidSet> PurgedGtids(Connection& connection) {
  if (connection.is_mariadb()) {
    ARROW_ASSIGN_OR_RAISE(const auto files, ListBinlogs(connection));
    return GtidsBefore(connection, files[0].file);
  }
  ARROW_ASSIGN_OR_RAISE(const TextRow server, connection.QueryRow("SELECT @@global.gtid_purged"));
  return ToGtids(server[0]);
}

Result<std::optional<Point>> FindFileAfter(Connection& connection, const GtidSet& gtids) {
  ARROW_ASSIGN_OR_RAISE(const auto files, ListBinlogs(connection));
  for (const BinlogPosition& end : files | std::views::reverse) {
    ARROW_ASSIGN_OR_RAISE(GtidSet before, GtidsBefore(connection, end.file));
    if (gtids.Contains(before)) return Point{.position = {end.file, kFirstEventOffset}, .gtids = std::move(before)};
  }
  return std::nullopt;
}

// Outside a transaction, MariaDB tells the position that a snapshot would have.
Result<bool> VisiblePosition::ProbeMariadb(Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection.Query("SHOW STATUS LIKE 'binlog_snapshot_%'"));
  if (rows.size() < 2) return Status::Invalid("MariaDB does not tell the position of its snapshots");
  ARROW_ASSIGN_OR_RAISE(candidate_, ToPosition({rows[0][1], rows[1][1]}));
  return true;
}

// From its write until its commit, a transaction either owns a GTID or is counted as anonymous.
Result<bool> VisiblePosition::Probe(Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const BinlogPosition end, BinlogEnd(connection));
  ARROW_ASSIGN_OR_RAISE(const TextRow server,
                        connection.QueryRow("SELECT @@global.gtid_owned, @@gtid_mode, @@binlog_order_commits"));
  const std::set<std::string> owned = ParseOwnedGtids(server[0]);
  int64_t anonymous = 0;
  if (server[1] != "ON") {
    ARROW_ASSIGN_OR_RAISE(const TextRow count,
                          connection.QueryRow("SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'"));
    if (!absl::SimpleAtoi(count[1], &anonymous)) return Status::Invalid("MySQL does not count its ongoing commits");
  }
  if (!candidate_ || end.file != end_.file) {
    candidate_ = end;
    advances_ = 0;
    awaited_ = owned;
  } else if (end != end_) {
    ++advances_;
  }
  end_ = end;
  std::erase_if(awaited_, [&](const std::string& gtid) { return !owned.contains(gtid); });
  if (anonymous == 0 && awaited_.empty()) return true;
  // On a busy server the count is never zero. But commits in order leave only the log's last transactions
  // uncommitted, and each advance has put at least one after the candidate.
  return server[2] == "1" && anonymous + std::ssize(owned) <= advances_;
}

Result<std::optional<Point>> VisiblePosition::Await(Connection& connection, SteadyTime deadline) {
  do {
    ARROW_ASSIGN_OR_RAISE(const bool visible, connection.is_mariadb() ? ProbeMariadb(connection) : Probe(connection));
    if (visible) {
      Point point{.position = *std::exchange(candidate_, std::nullopt)};
      ARROW_ASSIGN_OR_RAISE(point.gtids, ExecutedGtids(connection));
      return point;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  } while (SteadyNow() < deadline);
  return std::nullopt;
}

}  // namespace aglet::mysql
