#include <absl/strings/str_split.h>
#include <arrow/record_batch.h>

#include "connectors/mysql/binlog/router.h"
#include "connectors/mysql/binlog/stream.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/row_events.h"
#include "connectors/mysql/schema/describe.h"
#include "connectors/mysql/schema/history.h"
#include "fuzz/target.h"

namespace aglet::fuzz {
namespace {

using namespace mysql;
using namespace std::string_literals;

constexpr Subject kSubject{.database = "d", .table = "t", .database_collation = "utf8mb4_bin"};

// Statements, one a line.
bool RunDefinitions(std::string_view text) {
  Layout layout;
  for (const std::string_view sql : absl::StrSplit(text, '\n')) {
    Outcome outcome = ApplyStatement({sql, kSubject.database}, kSubject, layout);
    if (outcome.kind > Outcome::Kind::kAltered) return false;
    if (outcome.layout) layout = *std::move(outcome.layout);
    for (const LayoutColumn& column : layout.columns) std::ignore = NaturalType(ToMysqlColumn(column));
  }
  return !layout.columns.empty();
}

std::vector<std::string> Definitions() {
  return {
      "CREATE TABLE `t` (id BIGINT UNSIGNED AUTO_INCREMENT, e ENUM('a''', \"b\") CHARSET gbk DEFAULT 'b' COMMENT ',',"
      " d DECIMAL(5,2) AS (id + 1) STORED, PRIMARY KEY (id)) /*!50100 PARTITION BY HASH (id) */\n"
      "ALTER TABLE d.t ADD (x JSON, y TIME(3)), CHANGE e f SET('a') FIRST, DROP d, CONVERT TO CHARACTER SET latin1\n"
      "CREATE TABLE _t_new LIKE t\nALTER TABLE _t_new RENAME COLUMN x TO z, MODIFY y TIME(6) NOT NULL AFTER id"};
}

// Learns the table d.t from the binlog's own statements, and decodes all its columns.
class Replica {
 public:
  Replica() { router_.Add(inbox_); }

  Status Take(std::string_view bytes) {
    Event event;
    ARROW_RETURN_NOT_OK(decoder_.Decode(bytes, event));
    for (bool more = true; more;) {
      ARROW_RETURN_NOT_OK(router_.OnEvent(event, decoder_.origin_server(), {&file_, decoder_.position().offset}));
      ARROW_RETURN_NOT_OK(Read(event));
      ARROW_ASSIGN_OR_RAISE(more, decoder_.More(event));
    }
    return Status::OK();
  }

  int64_t rows() const { return rows_; }

 private:
  Status Read(const Event& event) {
    if (event.type == EventType::kQuery) {
      ARROW_ASSIGN_OR_RAISE(const LoggedStatement statement, ParseQueryEvent(event.body, false));
      Outcome outcome = ApplyStatement(statement, kSubject, layout_);
      return outcome.layout ? Bind(*std::move(outcome.layout)) : Status::OK();
    }
    if (row_events_ && event.type == EventType::kTableMap) return Map(event);
    if (!event.has_rows() || ByteReader(event.body).Integer(6) != table_id_) return Status::OK();
    ARROW_RETURN_NOT_OK(row_events_->OnRows(event, nullptr));
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, row_events_->Finish(row_events_->rows()));
    Require(!batch.rows || batch.rows->Validate().ok(), "the changes are a sound batch");
    rows_ += batch.size();
    return Status::OK();
  }

  Status Map(const Event& event) {
    ARROW_ASSIGN_OR_RAISE(const MappedTable mapped, MappedTable::Parse(event.body));
    if (mapped.database != kSubject.database || mapped.name != kSubject.table) return Status::OK();
    table_id_ = mapped.id;
    return row_events_->OnTableMap(mapped.columns, layout_.columns);
  }

  Status Bind(Layout layout) {
    row_events_.reset();
    table_id_.reset();
    layout_ = std::move(layout);
    table_ = {};
    table_.settings.database = kSubject.database;
    table_.settings.table = kSubject.table;
    std::vector<Column> declared;
    for (const LayoutColumn& column : layout_.columns) {
      table_.outputs.push_back(static_cast<int>(declared.size()));
      ARROW_ASSIGN_OR_RAISE(const SqlType type, NaturalType(table_.columns.emplace_back(ToMysqlColumn(column))));
      table_.declared_types.push_back(type);
      declared.push_back({column.name, type});
    }
    table_.schema = ToArrowSchema(declared);
    ARROW_ASSIGN_OR_RAISE(row_events_, RowEventDecoder::Make(table_));
    return Status::OK();
  }

  const BinlogFile file_;
  const GtidSet history_;
  BlockStore store_{int64_t{1} << 30};
  Router::Inbox inbox_{[](std::string_view, std::string_view) { return true; }, store_};
  Router router_{store_, history_};
  EventDecoder decoder_{{}};
  Layout layout_;
  Table table_;
  std::optional<RowEventDecoder> row_events_;
  std::optional<uint64_t> table_id_;
  int64_t rows_ = 0;
};

constexpr size_t kSizeOffset = 9;
constexpr size_t kHeaderBytes = 19;

// A binlog file after its four magic bytes.
bool RunBinlog(std::string_view bytes) {
  Replica replica;
  while (bytes.size() >= kHeaderBytes) {
    const std::string event(
        bytes.substr(0, Load<uint32_t>(bytes, kSizeOffset)));  // a copy, so that ASan guards its end
    if (!replica.Take(event).ok()) return false;
    bytes.remove_prefix(event.size());
  }
  return replica.rows() > 0;
}

std::string MakeEvent(EventType type, const std::string& body) {
  std::string event = "\0\0\0\0"s + static_cast<char>(type) + "\1\0\0\0"s;
  AppendLittleEndian(event, kHeaderBytes + body.size(), 4);
  event.resize(kHeaderBytes);
  return event + body;
}

// `./dev fuzz` adds binlogs of real servers, with every type.
std::vector<std::string> Binlogs() {
  const auto query = [](const std::string& sql) {
    return MakeEvent(EventType::kQuery, "12345678\1\0\0\0\0d\0"s + sql);
  };
  const std::string table = "\7\0\0\0\0\0\0\0"s;
  return {MakeEvent(EventType::kFormatDescription, "\0none"s) + query("CREATE TABLE t (id INT, s VARCHAR(9), j JSON)") +
          query("BEGIN") + MakeEvent(EventType::kTableMap, table + "\1d\0\1t\0\3\x03\x0f\xf5\3\x24\0\4\7"s) +
          MakeEvent(EventType::kWriteRows, table + "\2\0\3\xff\0\1\0\0\0\2hi\x08\0\0\0\2\1\0\7\0\5\1\0"s) +
          MakeEvent(EventType::kXid, "12345678")};
}

bool RunPosition(std::string_view text) {
  const Result<SourcePosition> position = SourcePosition::FromJson(text);
  if (position.ok()) Require(SourcePosition::FromJson(position->ToJson()).ok(), "a position can be stored again");
  return position.ok();
}

std::vector<std::string> StoredPositions() {
  SourcePosition position{.address = "db:3306", .server_name = "aaaaaaaa-0000-0000-0000-000000000000"};
  const Point point{0, {"binlog.000001", 200}, GtidSet::Parse(position.server_name + ":1-5:tag:7")};
  position.cursor.at = point;
  ShardPosition& shard = position.shards.emplace_back();
  shard.name = {"d", "t"};
  shard.layout.columns.push_back({.name = "id", .type = "int"});
  shard.key_columns = {"id"};
  shard.ranges = {{"5", point}, {}};
  return {position.ToJson()};
}

constexpr Target kTargets[] = {{"binlog", RunBinlog, Binlogs},
                               {"mysql-definitions", RunDefinitions, Definitions},
                               {"mysql-positions", RunPosition, StoredPositions}};

}  // namespace

const std::span<const Target> kMysqlTargets = kTargets;

}  // namespace aglet::fuzz
