#include "connectors/mysql/binlog/start.h"

#include <fmt/format.h>

#include <utility>

#include "base/log.h"
#include "connectors/mysql/binlog/status.h"

namespace aglet::mysql {
namespace {

// Reading begins at the start of a file, and passes over what has been given.
Status MoveAfter(const GtidSet& given, const Settings& settings, const Server& server, Connection& connection,
                 Cursor& cursor) {
  ARROW_ASSIGN_OR_RAISE(const GtidSet purged, PurgedGtids(connection));
  std::optional<Point> start;
  if (given.Contains(purged)) {
    ARROW_ASSIGN_OR_RAISE(start, FindFileAfter(connection, given));
  }
  if (!start) return Gone(settings.endpoint, "all that follows " + given.ToString(), settings.Name());
  ARROW_ASSIGN_OR_RAISE(start->term, server.TermOf(connection));
  start->gtids->Add(purged);
  cursor = {.at = *std::move(start), .given = given, .not_before = cursor.not_before};
  return Status::OK();
}

Status MoveAfterNamedGtids(const Settings& settings, const Server& server, Connection& connection, Cursor& cursor) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<GtidSet> executed, ExecutedGtids(connection));
  const std::string subject = "option 'scan.startup.specific-offset.gtid-set': MySQL at " + settings.endpoint.Address();
  if (!executed) return Status::Invalid(subject, " has gtid_mode off");
  if (!executed->Contains(*settings.start_gtids)) {
    return Status::Invalid(subject, " has not executed ", settings.start_gtids->Without(*executed).ToString());
  }
  GtidSet given = settings.start_gtids->WithEarlier(*executed);
  // As in Flink, a source that is not named is read from the first of its transactions that the server still has.
  ARROW_ASSIGN_OR_RAISE(const GtidSet purged, PurgedGtids(connection));
  given.Add(purged.WithoutSourcesOf(given));
  return MoveAfter(given, settings, server, connection, cursor);
}

// The last file that was begun before the time.
Status MoveToTime(const Settings& settings, const Server& server, Connection& connection, Cursor& cursor) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<BinlogPosition> files, ListBinlogs(connection));
  size_t earlier = 0;
  for (size_t end = files.size(); earlier < end;) {
    const size_t middle = (earlier + end) / 2;
    ARROW_ASSIGN_OR_RAISE(const uint32_t created,
                          FileCreated(server.reign().feed, {files[middle].file, kFirstEventOffset}, settings.Name()));
    created < settings.start_seconds ? earlier = middle + 1 : end = middle;
  }
  if (earlier == 0 && !files[0].file.ends_with(".000001")) {
    return Status::Invalid("the binlog of MySQL at ", settings.endpoint.Address(), " no longer reaches back to ",
                           "'scan.startup.timestamp-millis'; name a later time, or start at 'earliest-offset'");
  }
  cursor = {.at = {.position = {files[earlier == 0 ? 0 : earlier - 1].file, kFirstEventOffset}},
            .not_before = settings.start_seconds};
  return Status::OK();
}

}  // namespace

Result<Point> PresentPoint(const Server& server, Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Point> point,
                        VisiblePosition().Await(connection, SteadyNow() + std::chrono::seconds(5)));
  if (!point) {  // its GTIDs are learnt from the stream
    ARROW_ASSIGN_OR_RAISE(point.emplace().position, BinlogEnd(connection));
  }
  ARROW_ASSIGN_OR_RAISE(point->term, server.TermOf(connection));
  return *std::move(point);
}

Status MoveToStartup(const Settings& settings, Server& server, Connection& connection, SourcePosition& position) {
  Cursor& cursor = position.cursor;
  if (settings.startup == Startup::kTimestamp) return MoveToTime(settings, server, connection, cursor);
  if (settings.startup == Startup::kEarliestOffset) {
    ARROW_ASSIGN_OR_RAISE(const auto files, ListBinlogs(connection));
    cursor = {.at = {.position = {files[0].file, kFirstEventOffset}}};
  }
  if (settings.startup != Startup::kSpecificOffset) return Status::OK();
  if (settings.start_gtids) return MoveAfterNamedGtids(settings, server, connection, cursor);
  cursor = {.at = {.position = settings.start_position},
            .named_by_user = true,
            .skip_events = settings.skip_events,
            .skip_rows = settings.skip_rows};
  ARROW_ASSIGN_OR_RAISE(const bool found, HasPosition(connection, cursor.at.position));
  return found ? Status::OK() : Gone(settings.endpoint, cursor.at.position.ToString(), settings.Name());
}

Status Relocate(const Settings& settings, Server& server, Connection& connection, SourcePosition& position) {
  const std::optional<GtidSet> required = position.Gtids();
  if (!required) return Replaced(settings.endpoint);
  ARROW_ASSIGN_OR_RAISE(const std::optional<GtidSet> executed, ExecutedGtids(connection));
  if (!executed) return Replaced(settings.endpoint);
  if (!executed->Contains(*required)) return Lacking(settings.endpoint, *required, *executed);
  GtidSet given = position.cursor.given.value_or(GtidSet());
  given.Add(*position.cursor.at.gtids);
  ARROW_RETURN_NOT_OK(MoveAfter(given, settings, server, connection, position.cursor));
  Log(LogLevel::kNotice, fmt::format("{} is now read from the MySQL server {}, which has taken over from {}",
                                     settings.Name(), connection.server_name(), position.server_name));
  position.server_name = connection.server_name();
  return Status::OK();
}

}  // namespace aglet::mysql
