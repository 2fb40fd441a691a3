#include "connectors/mysql/binlog/status.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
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

}  // namespace

Status CheckBinlogSettings(const Settings& settings, Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const TextRow server,
                        connection.QueryRow("SELECT @@log_bin, @@global.binlog_format, @@global.binlog_row_image"));
  const std::string subject = "MySQL at " + settings.endpoint.Address();
  if (server[0] != "1") {
    return Status::Invalid(subject, " has its binlog off (log_bin); turn it on, or read the table once with ",
                           "'scan.startup.mode' = 'snapshot'");
  }
  if (server[1] != "ROW") return Status::Invalid(subject, " has binlog_format = ", server[1], "; it must be ROW");
  if (server[2] != "FULL") return Status::Invalid(subject, " has binlog_row_image = ", server[2], "; it must be FULL");
  ARROW_ASSIGN_OR_RAISE(const TextRow status, BinlogStatus(connection));
  const auto names_ours = [&](std::string_view list) {
    const std::vector<std::string_view> names = absl::StrSplit(list, ',');
    return std::ranges::count(names, settings.database) > 0;
  };
  if (status[2].empty() ? names_ours(status[3]) : !names_ours(status[2])) {
    return Status::Invalid(subject, " leaves the database ", settings.database,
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

// From its write until its commit, a transaction either owns a GTID or is counted as anonymous.
Result<bool> VisiblePosition::Probe(Connection& connection) {
  if (connection.is_mariadb()) {
    ARROW_ASSIGN_OR_RAISE(const auto rows, connection.Query("SHOW STATUS LIKE 'binlog_snapshot_%'"));
    ARROW_ASSIGN_OR_RAISE(candidate_, ToPosition({rows[0][1], rows[1][1]}));
    return true;
  }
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

Result<std::optional<BinlogPosition>> VisiblePosition::Await(Connection& connection, SteadyTime deadline) {
  do {
    ARROW_ASSIGN_OR_RAISE(const bool visible, Probe(connection));
    if (visible) return std::exchange(candidate_, std::nullopt);
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  } while (SteadyNow() < deadline);
  return std::nullopt;
}

}  // namespace aglet::mysql
