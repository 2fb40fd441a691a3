#include "connectors/mysql/mysql_source.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "connectors/mysql/backoff.h"
#include "connectors/mysql/binlog/follower.h"
#include "connectors/mysql/binlog/start.h"
#include "connectors/mysql/binlog/status.h"
#include "connectors/mysql/first_load.h"
#include "connectors/mysql/lineage.h"
#include "connectors/mysql/load_shares.h"
#include "connectors/mysql/shards.h"

namespace aglet::mysql {
namespace {

// The backlog and the live stage share one follower.
class BinlogSplit final : public SplitReader {
 public:
  BinlogSplit(Follower& follower, std::optional<Point> end) : follower_(follower), end_(std::move(end)) {}
  Result<Step> Next() override { return follower_.Next(end_); }

 private:
  Follower& follower_;
  std::optional<Point> end_;
};

class MysqlSource final : public Source, public DivisibleSource {
 public:
  MysqlSource(std::unique_ptr<Shards> shards, const Runtime& runtime) : shards_(std::move(shards)), runtime_(runtime) {}

  // The cursor is put at the present. Every watermark of a first load will lie at or after that.
  Status Open(Connection& connection) {
    if (bounded()) return shards_->AddFirst(connection, position_);
    follower_.emplace(*shards_, position_, *runtime_.clock);
    Cursor& cursor = position_.cursor;
    ARROW_ASSIGN_OR_RAISE(cursor.at, PresentPoint(shards_->server(), connection));
    ARROW_RETURN_NOT_OK(shards_->AddFirst(connection, position_));
    ARROW_RETURN_NOT_OK(NameServer(settings().endpoint, connection, position_));
    return FileCreated(shards_->server().reign().feed, cursor.at.position, settings().Name())
        .Value(&cursor.file_created);
  }

  // Nothing keeps the keys of different shards apart.
  SourceTraits traits() const override {
    return {.bounded = bounded(),
            .retracts = !bounded(),
            .keyed = !shards_->is_pattern() && shards_->tables[0].declared_key_is_unique,
            .system_of_record = true};
  }

  Result<std::string> Resume(const Positions& stored) override {
    const std::string table = settings().Name();
    const std::string prefix =
        fmt::format("mysql:{}@", shards_->tables[0].names_ignore_case ? absl::AsciiStrToLower(table) : table);
    ARROW_ASSIGN_OR_RAISE(const auto connection, shards_->server().Connect());
    ARROW_ASSIGN_OR_RAISE(Inheritance found, FindOwnPosition(stored, prefix, position_, settings(), *connection));
    if (found.position) {
      ARROW_RETURN_NOT_OK(Adopt(*std::move(found.position), *connection));
    } else {
      for (const Table& shard : shards_->tables) ARROW_RETURN_NOT_OK(shard.unbound);
      ARROW_RETURN_NOT_OK(MoveToStartup(settings(), shards_->server(), *connection, position_));
    }
    ARROW_RETURN_NOT_OK(follower_->Start());
    return found.name;
  }

  Result<std::optional<Stage>> NextStage() override {
    const std::optional<StageKind> last = stage_;
    if (!last) {
      ARROW_ASSIGN_OR_RAISE(load_,
                            FirstLoad::Make(*shards_, position_, FirstLoad::Part::kFirstShards, runtime_.threads));
      if (load_) return StartLoad();
    }
    if (receipt_ != nullptr && follows_binlog()) {
      load_->Store(position_);
      ARROW_ASSIGN_OR_RAISE(*receipt_, ReceiptOf(position_));
    }
    if (bounded() || last == StageKind::kLive) return std::nullopt;
    if (last == StageKind::kLoad) load_->Store(position_);
    std::optional<Point> end;
    if (last != StageKind::kBacklog) {
      ARROW_ASSIGN_OR_RAISE(end, BacklogEnd());
    }
    Stage stage{.kind = end ? StageKind::kBacklog : StageKind::kLive};
    stage.readers.push_back(std::make_unique<BinlogSplit>(*follower_, std::move(end)));
    stage_ = stage.kind;
    return stage;
  }

  std::string Position() const override {
    if (stage_.load() != StageKind::kLoad) return position_.ToJson();
    SourcePosition position = position_;
    load_->Store(position);
    return position.ToJson();
  }

  SourceProgress Progress() const override {
    const std::optional<StageKind> stage = stage_;
    if (!stage) return {};
    if (stage != StageKind::kLoad) return {.lag = follower_->lag()};
    return {.loaded_fraction = load_->fraction()};
  }

  Status CheckDivisible() const override { return CheckHasLoad(*shards_, position_); }
  Result<Division> Divide(const Fleet& fleet) override { return DivideLoad(*shards_, position_, fleet); }

  Status Absorb(std::span<const nlohmann::json> receipts) override {
    return follows_binlog() ? AbsorbLoad(receipts, position_) : Status::OK();
  }

  Status Confine(const nlohmann::json& common, const nlohmann::json& share, nlohmann::json& receipt) override {
    follower_.reset();
    receipt_ = &receipt;
    return ConfineLoad(*shards_, common, share, position_);
  }

 private:
  const Settings& settings() const { return shards_->settings(); }
  bool follows_binlog() const { return settings().startup != Startup::kSnapshot; }
  bool bounded() const { return !follows_binlog() || receipt_ != nullptr; }

  Stage StartLoad() {
    Stage stage{.kind = StageKind::kLoad, .unordered = true};
    stage.estimated_rows = load_->estimated_rows();
    for (int i = 0; i < load_->readers(); ++i) stage.readers.push_back(load_->MakeReader());
    stage_ = StageKind::kLoad;
    return stage;
  }

  Result<Point> BacklogEnd() const {
    Server& server = shards_->server();
    return Persist(settings().endpoint.timeout, [&]() -> Result<Point> {
      ARROW_ASSIGN_OR_RAISE(const auto connection, server.Connect());
      return PresentPoint(server, *connection);
    });
  }

  Status Adopt(SourcePosition stored, Connection& connection) {
    ARROW_RETURN_NOT_OK(shards_->Adopt(std::move(stored.shards), position_));
    Cursor& cursor = position_.cursor = std::move(stored.cursor);
    if (cursor.at.term == kPastTerm) {
      position_.server_name = stored.server_name;
      return Relocate(settings(), shards_->server(), connection, position_);
    }
    ARROW_ASSIGN_OR_RAISE(bool found, HasPosition(connection, cursor.at.position));
    // The follower would find this too, but only after the load.
    if (found && cursor.file_created != 0 && std::ranges::any_of(position_.shards, &ShardPosition::unloaded)) {
      ARROW_ASSIGN_OR_RAISE(const uint32_t created,
                            FileCreated(shards_->server().reign().feed, cursor.at.position, settings().Name()));
      found = created == cursor.file_created;
    }
    return found ? Status::OK() : Gone(settings().endpoint, cursor.at.position.ToString(), settings().Name());
  }

  const std::unique_ptr<Shards> shards_;
  const Runtime runtime_;
  SourcePosition position_;
  std::unique_ptr<FirstLoad> load_;
  std::optional<Follower> follower_;
  std::atomic<std::optional<StageKind>> stage_;
  nlohmann::json* receipt_ = nullptr;  // on an executor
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
  if (settings.startup != Startup::kSnapshot) ARROW_RETURN_NOT_OK(CheckBinlogSettings(settings.endpoint, *connection));
  ARROW_ASSIGN_OR_RAISE(auto shards, Shards::Make(request, std::move(settings), *connection));
  auto source = std::make_unique<MysqlSource>(std::move(shards), request.runtime);
  ARROW_RETURN_NOT_OK(source->Open(*connection));
  return source;
}

}  // namespace aglet::mysql
