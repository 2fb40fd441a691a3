#include "connectors/mysql/mysql_source.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "connectors/mysql/binlog/follower.h"
#include "connectors/mysql/binlog/status.h"
#include "connectors/mysql/binlog/stream.h"
#include "connectors/mysql/load_plan.h"
#include "connectors/mysql/load_reader.h"
#include "connectors/mysql/schema/follow.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {
namespace {

// The backlog and the live stage share one reader, and so one connection.
class BinlogSplit final : public SplitReader {
 public:
  BinlogSplit(BinlogReader& reader, std::optional<BinlogPosition> end) : reader_(reader), end_(std::move(end)) {}
  Result<Step> Next() override { return reader_.Next(end_); }

 private:
  BinlogReader& reader_;
  std::optional<BinlogPosition> end_;
};

class MysqlSource final : public Source {
 public:
  MysqlSource(Table table, const Runtime& runtime)
      : table_(std::move(table)), threads_(runtime.threads), binlog_(table_, *runtime.clock, position_) {
    Endpoint endpoint = table_.settings.endpoint;
    absl::AsciiStrToLower(&endpoint.host);
    if (endpoint.host == "localhost") endpoint.host = "127.0.0.1";
    position_.address = endpoint.Address();
    position_.server_uuid = table_.server_uuid;
    for (const int column : table_.key) position_.key_columns.push_back(table_.columns[column].name);
    if (table_.settings.startup <= Startup::kSnapshot) position_.ranges.emplace_back();
  }

  // Where to start if nothing is stored. Every watermark of a first load will lie at or after the binlog's end now.
  Status FindStart(Connection& connection) {
    Cursor& cursor = position_.cursor;
    ARROW_ASSIGN_OR_RAISE(cursor.position, BinlogEnd(connection));
    ARROW_ASSIGN_OR_RAISE(cursor.layout, DescribeLayout(table_, connection));
    ARROW_ASSIGN_OR_RAISE(cursor.described_at, BinlogEnd(connection));
    // This also tests the privilege.
    ARROW_ASSIGN_OR_RAISE(const auto stream, BinlogStream::Open(table_, cursor, BinlogStream::Use::kProbe));
    if (table_.settings.startup == Startup::kEarliestOffset) {
      ARROW_ASSIGN_OR_RAISE(const auto files, ListBinlogs(connection));
      cursor.position = {files[0].file, kFirstEventOffset};
    } else if (table_.settings.startup == Startup::kSpecificOffset) {
      cursor.position = {table_.settings.start_file, table_.settings.start_offset};
    } else {
      cursor.file_created = stream->file_created();
    }
    return Status::OK();
  }

  SourceTraits traits() const override {
    return {.bounded = table_.bounded(),
            .retracts = !table_.bounded(),
            .keyed = table_.declared_key_is_unique,
            .system_of_record = true};
  }

  Result<std::string> Resume(const Positions& stored) override {
    const std::string prefix =
        fmt::format("mysql:{}@", table_.names_ignore_case ? absl::AsciiStrToLower(table_.Name()) : table_.Name());
    std::string name = prefix + table_.server_uuid;
    if (const auto own = stored.find(name); own != stored.end()) {
      ARROW_RETURN_NOT_OK(Adopt(own->second));
    } else {
      ARROW_RETURN_NOT_OK(table_.unbound);
      for (const auto& [other_name, json] : stored) {
        if (other_name.starts_with(prefix)) ARROW_RETURN_NOT_OK(CheckIsElsewhere(json));
      }
    }
    if (!stored.empty() || table_.settings.startup == Startup::kSpecificOffset) {
      ARROW_RETURN_NOT_OK(BinlogStream::Open(table_, position_.cursor, BinlogStream::Use::kProbe));
    }
    return name;
  }

  Result<std::optional<Stage>> NextStage() override {
    if (std::ranges::any_of(position_.ranges, [](const KeyRange& range) { return !range.watermark; }) && !plan_) {
      return StartLoad();
    }
    if (table_.bounded() || stage_.load() == StageKind::kLive) return std::nullopt;
    if (plan_ && stage_.load() == StageKind::kLoad) position_ = WithLoadProgress();
    std::optional<BinlogPosition> end;
    if (stage_.load() != StageKind::kBacklog) {
      ARROW_ASSIGN_OR_RAISE(const auto connection, table_.Connect());
      ARROW_ASSIGN_OR_RAISE(end, BinlogEnd(*connection));
    }
    Stage stage{.kind = end ? StageKind::kBacklog : StageKind::kLive};
    stage.readers.push_back(std::make_unique<BinlogSplit>(binlog_, std::move(end)));
    stage_ = stage.kind;
    return stage;
  }

  std::string Position() const override {
    return (stage_.load() == StageKind::kLoad ? WithLoadProgress() : position_).ToJson();
  }

  SourceProgress Progress() const override {
    const std::optional<StageKind> stage = stage_;
    if (!stage) return {};
    if (stage != StageKind::kLoad) return {.lag = binlog_.lag()};
    if (plan_->complete()) return {.loaded_fraction = 1.0};
    if (table_.estimated_rows == 0) return {};
    return {.loaded_fraction =
                std::min(0.99, static_cast<double>(plan_->rows()) / static_cast<double>(table_.estimated_rows))};
  }

 private:
  static constexpr uint64_t kFirstEventOffset = 4;

  // The binlog tells what has become of the declared columns that MySQL no longer has.
  Result<Table> TableToLoad() const {
    if (table_.unbound.ok()) return table_;
    ARROW_ASSIGN_OR_RAISE(const auto connection, table_.Connect());
    ARROW_ASSIGN_OR_RAISE(const BinlogPosition end, BinlogEnd(*connection));
    ARROW_ASSIGN_OR_RAISE(const auto reader, ChangeReader::Make(table_, position_.cursor));
    while (reader->cursor().position < end) ARROW_RETURN_NOT_OK(reader->Read(end, /*with_keys=*/false));
    return BindRenamed(table_, reader->cursor().layout);
  }

  Result<std::optional<Stage>> StartLoad() {
    ARROW_ASSIGN_OR_RAISE(loaded_table_, TableToLoad());
    const int readers = table_.key.empty() ? 1 : threads_;
    plan_.emplace(position_.ranges, position_.loaded_rows, readers);
    stage_ = StageKind::kLoad;
    Stage stage{.kind = StageKind::kLoad};
    stage.estimated_rows = table_.estimated_rows;
    for (int i = 0; i < readers; ++i) stage.readers.push_back(MakeLoadReader(loaded_table_, *plan_));
    return stage;
  }

  SourcePosition WithLoadProgress() const {
    SourcePosition position = position_;
    position.ranges = plan_->ranges();
    position.loaded_rows = plan_->rows();
    return position;
  }

  Status Adopt(std::string_view json) {
    ARROW_ASSIGN_OR_RAISE(SourcePosition stored, SourcePosition::FromJson(json));
    ARROW_RETURN_NOT_OK(AdoptLayout(table_, stored.cursor.layout, !stored.ranges.empty()));
    if (!stored.ranges.empty() && stored.key_columns != position_.key_columns) {
      return Status::Invalid("the key of ", table_.Name(), " has changed since its first load began. ", kWayOn);
    }
    stored.address = position_.address;
    position_ = std::move(stored);
    return Status::OK();
  }

  // A table of the same name at another address is another source, such as a shard.
  Status CheckIsElsewhere(std::string_view json) const {
    ARROW_ASSIGN_OR_RAISE(const SourcePosition other, SourcePosition::FromJson(json));
    if (other.address != position_.address) return Status::OK();
    return Status::Invalid(table_.Name(), " was read from the MySQL server ", other.server_uuid,
                           ", but a different one (", table_.server_uuid, ") now answers at ", other.address, ". ",
                           kWayOn);
  }

  const Table table_;
  Table loaded_table_;
  int threads_;
  SourcePosition position_;
  std::optional<LoadPlan> plan_;
  BinlogReader binlog_;
  std::atomic<std::optional<StageKind>> stage_;
};

Result<Settings> SettingsFor(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Settings settings, ParseSettings(request.table.options));
  if (request.batch_mode && settings.startup > Startup::kSnapshot) {
    return Status::Invalid(
        "batch mode reads the table and not its binlog, so 'scan.startup.mode' must be 'initial' or 'snapshot'");
  }
  if (request.batch_mode) settings.startup = Startup::kSnapshot;
  return settings;
}

}  // namespace

Result<SourceTraits> CheckSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Settings settings, SettingsFor(request));
  const bool bounded = settings.startup == Startup::kSnapshot;
  return SourceTraits{bounded, !bounded, !request.table.primary_key.empty(), true};
}

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Settings settings, SettingsFor(request));
  ARROW_ASSIGN_OR_RAISE(const auto connection, Connection::Open(settings.endpoint));
  const bool bounded = settings.startup == Startup::kSnapshot;
  if (!bounded) ARROW_RETURN_NOT_OK(CheckBinlogSettings(settings, *connection));
  ARROW_ASSIGN_OR_RAISE(Table table, BindTable(request, std::move(settings), *connection));
  auto source = std::make_unique<MysqlSource>(std::move(table), request.runtime);
  if (!bounded) ARROW_RETURN_NOT_OK(source->FindStart(*connection));
  return source;
}

}  // namespace aglet::mysql
