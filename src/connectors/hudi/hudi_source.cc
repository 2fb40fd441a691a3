#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "base/divisible.h"
#include "base/log.h"
#include "connectors/hudi/hudi_connector.h"
#include "connectors/hudi/option_names.h"
#include "connectors/hudi/settings.h"
#include "hudi/format/conform.h"
#include "hudi/format/slice_json.h"
#include "hudi/read/change_reader.h"
#include "hudi/read/table_scan.h"
#include "hudi/services/lost_commits.h"

namespace aglet::hudi {
namespace {

using namespace std::chrono_literals;

constexpr int kPositionVersion = 1;
constexpr Duration kLongestWait = 50ms;

class FunctionReader final : public SplitReader {
 public:
  explicit FunctionReader(std::function<Result<Step>()> next) : next_(std::move(next)) {}
  Result<Step> Next() override { return next_(); }

 private:
  std::function<Result<Step>()> next_;
};

// The greatest string of digits below an instant time.
std::string JustBefore(std::string time) {
  const size_t last = time.find_last_not_of('0');
  if (last == std::string::npos) return std::string(kBeginningOfTime);
  --time[last];
  time.resize(last + 1);
  time.resize(17, '9');
  return time;
}

class HudiSource final : public Source, public DivisibleSource {
 public:
  HudiSource(ScanRequest request, ReadSettings settings, Table table)
      : request_(std::move(request)), settings_(std::move(settings)), table_(std::move(table)) {}

  Status Open() {
    ARROW_ASSIGN_OR_RAISE(schema_, table_.Schema());
    if (!schema_) {
      ARROW_ASSIGN_OR_RAISE(schema_, TableSchema::FromColumns(request_.table.columns, false));
    }
    std::vector<Column> chosen;
    chosen.reserve(request_.columns.size());
    const TableDefinition& table = request_.table;
    for (const int index : request_.columns) {
      const auto metadata = index - std::ssize(table.columns);
      chosen.push_back(metadata < 0 ? table.columns[index]
                                    : Column{table.metadata[metadata].key, table.metadata[metadata].column.type});
    }
    declared_ = ToArrowSchema(chosen);
    // Rows are merged in the table's own types, and converted last.
    arrow::FieldVector stored;
    for (const auto& field : declared_->fields()) {
      const auto own = schema_->stored_arrow()->GetFieldByName(field->name());
      stored.push_back(own ? own : field);
      if (own) continue;
      Log(LogLevel::kWarning,
          fmt::format("{} has no column '{}', so it reads as NULL", table_.storage().location(), field->name()));
    }
    stored_ = arrow::schema(std::move(stored));
    ARROW_ASSIGN_OR_RAISE(const auto no_rows, arrow::RecordBatch::MakeEmpty(stored_));
    ARROW_RETURN_NOT_OK(Conform(no_rows, declared_));
    if ((settings_.incremental || settings_.streaming) && settings_.start.empty()) return StartAtLatestCommit();
    return Status::OK();
  }

  SourceTraits traits() const override {
    if (!settings_.streaming) return {.bounded = true};
    const auto& key = table_.config().record_key_fields;
    return {.retracts = true, .keyed = !key.empty() && std::ranges::is_permutation(key, request_.table.primary_key)};
  }

  Result<std::string> Resume(const Positions& stored) override {
    std::string name = "hudi:" + table_.storage().location();
    const auto found = stored.find(name);
    if (found == stored.end()) return name;
    auto json = nlohmann::json::parse(found->second, nullptr, false);
    if (!json.is_object() || json["version"] != kPositionVersion || !json["instant"].is_string()) {
      return Status::NotImplemented("the stored position in ", name, " is damaged, or needs a newer Aglet");
    }
    position_ = json["instant"];
    return name;
  }

  Result<std::optional<Stage>> NextStage() override {
    const bool first = !std::exchange(started_, true);
    if (!settings_.streaming) return first ? ScanStage(StageKind::kLoad, settings_.end) : std::optional<Stage>();
    if (!first) return ChangeStage(StageKind::kLive);
    if (position_.empty() && settings_.start != kBeginningOfTime) {
      const std::string before = JustBefore(settings_.start);
      ARROW_ASSIGN_OR_RAISE(const std::string earliest, EarliestWhole(table_, before));
      if (before >= earliest) position_ = before;
    }
    if (!position_.empty()) {
      ARROW_RETURN_NOT_OK(CheckForCommits());
      return ChangeStage(StageKind::kBacklog);
    }
    // Not a kLoad: a table that was appended to may hold a key twice.
    ARROW_ASSIGN_OR_RAISE(position_, SettledTime(table_));
    return ScanStage(StageKind::kBacklog, position_);
  }

  std::string Position() const override {
    return nlohmann::json{{"version", kPositionVersion}, {"instant", position_}}.dump();
  }

  SourceProgress Progress() const override {
    const std::lock_guard lock(progress_mutex_);
    return scan_ ? SourceProgress{.loaded_fraction = scan_->fraction_begun()} : SourceProgress{.lag = lag_};
  }

  Status CheckDivisible() const override {
    return settings_.streaming ? Status::NotImplemented("a streamed table's commits are read in order") : Status::OK();
  }

  // Executors see a later timeline, and a log that Java appends to may have blocks that count only there.
  Result<Division> Divide(const Fleet& fleet) override {
    ARROW_ASSIGN_OR_RAISE(const auto scan, PlanScan(settings_.end, settings_.start));
    const std::vector<Instant> writes = table_.timeline().CompletedWrites();
    std::string end = writes.empty() ? "" : writes.back().time;
    if (!settings_.end.empty()) end = std::min(end, settings_.end);
    std::vector<std::string> pending;
    for (const Instant& instant : table_.timeline().Pending(Action::kDeltaCommit)) {
      if (instant.time <= end) pending.push_back(instant.time);
    }
    return Division{{{"start", settings_.start}, {"end", end}, {"pending", pending}},
                    fleet.Pack("slices", scan->slices(), SliceBytes)};
  }

  Status Confine(const nlohmann::json& common, const nlohmann::json& share, nlohmann::json& /*receipt*/) override {
    settings_.start = common.at("start");
    settings_.end = common.at("end");
    share_ = share.at("slices").get<std::vector<FileSlice>>();
    for (const std::string& time : common.at("pending").get<std::vector<std::string>>()) {
      if (table_.config().has_timeline_v2() || !table_.timeline().IsCommitted(time)) continue;
      return Conflict(
          fmt::format("commit {} to {} completed after this read began", time, table_.storage().location()));
    }
    return Status::OK();
  }

 private:
  Status StartAtLatestCommit() {
    settings_.start = kBeginningOfTime;
    const std::vector<Instant> writes = table_.timeline().CompletedWrites();
    for (const Instant& instant : writes | std::views::reverse) {
      ARROW_ASSIGN_OR_RAISE(const auto metadata, table_.Metadata(instant));
      if (KeepsRows(instant, *metadata) || (!settings_.end.empty() && instant.time > settings_.end)) continue;
      settings_.start = instant.time;
      break;
    }
    return Status::OK();
  }

  Result<SplitReader::Step> Give(ChangeBatch batch) const {
    ARROW_ASSIGN_OR_RAISE(batch.rows, Conform(batch.rows, declared_));
    return SplitReader::Step{std::move(batch), false};
  }

  Result<std::shared_ptr<TableScan>> PlanScan(const std::string& as_of, const std::string& since) const {
    ScanOptions options{stored_, request_.filters, as_of, since == kBeginningOfTime ? "" : since,
                        settings_.read_optimized};
    if (share_) return TableScan::Of(table_, schema_, std::move(options), *share_, request_.runtime);
    return TableScan::Plan(table_, schema_, std::move(options), request_.runtime);
  }

  // Its readers come to a barrier only at their end.
  Result<std::optional<Stage>> ScanStage(StageKind kind, const std::string& as_of) {
    ARROW_ASSIGN_OR_RAISE(const auto scan, PlanScan(as_of, settings_.start));
    SetProgress(scan, std::nullopt);
    Stage stage{.kind = kind, .estimated_rows = scan->estimated_rows(), .unordered = true};
    for (int thread = 0; thread < scan->threads(); ++thread) {
      stage.readers.push_back(
          std::make_unique<FunctionReader>([this, next = scan->NewStream()]() -> Result<SplitReader::Step> {
            ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, next());
            return batch.rows ? Give(std::move(batch)) : SplitReader::Step{.finished = true};
          }));
    }
    return stage;
  }

  Result<std::optional<Stage>> ChangeStage(StageKind kind) {
    Stage stage{kind};
    stage.readers.push_back(
        std::make_unique<FunctionReader>([this, kind] { return NextChanges(kind == StageKind::kLive); }));
    return stage;
  }

  Result<SplitReader::Step> NextChanges(bool live) {
    Clock& clock = *request_.runtime.clock;
    if (spans_.empty()) {
      SetProgress(nullptr, Duration::zero());
      if (!live) return SplitReader::Step{.finished = true};
      clock.Sleep(kLongestWait);
      if (std::chrono::abs(clock.Now() - checked_) >= settings_.check_interval) ARROW_RETURN_NOT_OK(CheckForCommits());
      return SplitReader::Step{};
    }
    if (!changes_) {
      ARROW_RETURN_NOT_OK(OpenSpan());
      return SplitReader::Step{};
    }
    ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, changes_());
    if (batch.rows) return Give(std::move(batch));
    changes_ = nullptr;
    position_ = spans_.front().through;
    spans_.pop_front();
    return SplitReader::Step{};
  }

  Status OpenSpan() {
    const CommitSpan& span = spans_.front();
    const TimePoint now = request_.runtime.clock->Now();
    SetProgress(nullptr,
                std::max(now - ParseInstantTime(table_.config(), span.through).ValueOr(now), Duration::zero()));
    Result<ChangeStream> changes = ReadChanges(table_, span, {schema_, stored_, request_.runtime.merge_bytes()});
    // The cleaner may have overtaken a slow reader, and then the listing lacked files.
    const std::vector<Instant> writes = table_.timeline().CompletedWrites();
    ARROW_ASSIGN_OR_RAISE(table_, table_.Reload());
    // The archive was searched when the spans were planned.
    const bool archive_grew = writes.empty() || table_.timeline().IsArchived(writes.front().time);
    ARROW_ASSIGN_OR_RAISE(const std::string earliest,
                          archive_grew ? EarliestWhole(table_, span.after) : table_.EarliestRetained());
    if (span.after >= earliest) return std::move(changes).Value(&changes_);
    spans_.clear();
    return CheckForCommits();
  }

  Status CheckForCommits() {
    checked_ = request_.runtime.clock->Now();
    ARROW_ASSIGN_OR_RAISE(table_, table_.Reload());
    ARROW_ASSIGN_OR_RAISE(const std::string settled, SettledTime(table_));
    if (settled <= position_) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string earliest, EarliestWhole(table_, position_));
    // A reader that has been given nothing has no deletes to miss.
    if (position_ == kBeginningOfTime && !earliest.empty()) return ScanUpTo(settled);
    ARROW_ASSIGN_OR_RAISE(const auto spans, PlanSpans(table_, position_, settled, schema_->has_operation()));
    // A span begins after any compaction or clustering, so what those superseded is not needed.
    if (!spans.empty() && spans.front().after < earliest) {
      if (!std::ranges::all_of(spans, &CommitSpan::only_appends)) ARROW_RETURN_NOT_OK(ReportLostHistory());
      return ScanUpTo(settled);
    }
    spans_.assign(spans.begin(), spans.end());
    return Status::OK();
  }

  Status ReportLostHistory() const {
    const std::string loss = fmt::format(
        "the cleaner of {} has removed files that tell which rows were deleted after {}, where this read stands",
        table_.storage().location(), position_);
    if (!settings_.skip_lost_history) {
      return Status::Invalid(
          loss,
          ". Load the target anew, or to go on without those deletes set 'aglet.read.skip-lost-history' = "
          "'true'. To prevent this, raise the writer's 'aglet.clean.min-retention'");
    }
    Log(LogLevel::kWarning, loss);
    return Status::OK();
  }

  // Gives the rows that were last changed after the position, as inserts.
  Status ScanUpTo(const std::string& settled) {
    ARROW_ASSIGN_OR_RAISE(const auto scan, PlanScan(settled, position_ + "0"));
    changes_ = scan->NewStream();
    spans_.push_back({position_, settled});
    return Status::OK();
  }

  void SetProgress(std::shared_ptr<TableScan> scan, std::optional<Duration> lag) {
    const std::lock_guard lock(progress_mutex_);
    scan_ = std::move(scan);
    lag_ = lag;
  }

  ScanRequest request_;
  ReadSettings settings_;
  Table table_;
  TableSchemaPtr schema_;
  std::shared_ptr<arrow::Schema> declared_;
  std::shared_ptr<arrow::Schema> stored_;
  bool started_ = false;
  std::optional<std::vector<FileSlice>> share_;  // on an executor

  std::string position_;  // all commits up to this time have been given
  TimePoint checked_;
  std::deque<CommitSpan> spans_;
  ChangeStream changes_;  // of the first span

  mutable std::mutex progress_mutex_;
  std::shared_ptr<TableScan> scan_;
  std::optional<Duration> lag_;
};

}  // namespace

std::vector<Column> Metadata(const TableDefinition& /*table*/) {
  std::vector<Column> columns;
  columns.reserve(kMetaColumns.size());
  for (const std::string_view name : kMetaColumns) {
    columns.push_back({std::string(name), {TypeKind::kVarchar, SqlType::kUnlimited}});
  }
  return columns;
}

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Options options, NormalizeOptions(request.table.name, request.table.options));
  ARROW_ASSIGN_OR_RAISE(const std::string path, options.Require("path"));
  ARROW_ASSIGN_OR_RAISE(ReadSettings settings, ParseReadSettings(options));
  if (request.batch_mode) settings.streaming = false;
  ARROW_ASSIGN_OR_RAISE(auto storage, OpenStorage(path, options));
  ARROW_ASSIGN_OR_RAISE(Table table, Table::Open(std::move(storage)));
  ARROW_RETURN_NOT_OK(CheckNoCommitIsLost(table));
  auto source = std::make_unique<HudiSource>(request, std::move(settings), std::move(table));
  ARROW_RETURN_NOT_OK(source->Open());
  return source;
}

}  // namespace aglet::hudi
