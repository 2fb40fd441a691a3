#include "connectors/files/file_source.h"

#include <atomic>
#include <cmath>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "base/divisible.h"
#include "base/log.h"
#include "connectors/files/monitor.h"
#include "connectors/files/read_ahead.h"
#include "connectors/files/shares.h"
#include "connectors/formats/rejects.h"
#include "storage/folder_keeper.h"

namespace aglet::files {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr Duration kPatience{50};
constexpr Duration kBacklogRetryInterval{200};  // for files that are not complete yet
constexpr int64_t kGuessedRowBytes = 64;

SourceTraits TraitsOf(const Settings& settings) {
  return {.bounded = !settings.monitor_interval, .retracts = settings.format && settings.format->retracts()};
}

class FileSource final : public Source, public FolderKeeper, public DivisibleSource {
 public:
  FileSource(Settings settings, const Runtime& runtime)
      : settings_(std::move(settings)), runtime_(runtime), monitor_(settings_.settle_time, ledger_) {}

  Status Open(const TableDefinition& table) {
    ARROW_ASSIGN_OR_RAISE(rejects_, formats::Rejects::Open(table));
    ARROW_ASSIGN_OR_RAISE(tree_, FileTree::Open(settings_, table.options));
    return Status::OK();
  }

  SourceTraits traits() const override { return TraitsOf(settings_); }
  void KeepFilesIn(Opener open) override { open_folder_ = std::move(open); }

  Result<std::string> Resume(const Positions& stored) override {
    std::string name = "filesystem:" + tree_->location();
    if (const auto found = stored.find(name); found != stored.end()) stored_ = found->second;
    return name;
  }

  Result<std::optional<Stage>> NextStage() override {
    const bool first = !std::exchange(started_, true);
    if (!first && !settings_.monitor_interval) return std::nullopt;
    const bool is_load = !settings_.monitor_interval && !traits().retracts;
    Stage stage{!first ? StageKind::kLive : is_load ? StageKind::kLoad : StageKind::kBacklog};
    if (first) {
      ARROW_RETURN_NOT_OK(Annotate(Start(), "table `" + settings_.table_name + "`"));
      stage.estimated_rows = total_bytes_ / kGuessedRowBytes;
    }
    for (Lane& lane : lanes_) stage.readers.push_back(std::make_unique<Reader>(*this, lane, /*ends=*/first));
    return std::optional(std::move(stage));
  }

  std::string Position() const override { return ledger_.Position(); }
  void Committed() override { ledger_.Committed(); }

  SourceProgress Progress() const override {
    SourceProgress progress{.rejected = rejects_->count()};
    if (!settings_.monitor_interval && total_bytes_ > 0)
      progress.loaded_fraction = static_cast<double>(read_bytes_) / static_cast<double>(total_bytes_);
    return progress;
  }

  Status CheckDivisible() const override {
    if (settings_.monitor_interval) return Status::NotImplemented("a monitored folder is read in order");
    if (traits().retracts) return Status::NotImplemented("changes are read in order");
    if (settings_.format && settings_.format->tolerant()) {
      return Status::NotImplemented("records that cannot be read are to be kept in a file on this machine");
    }
    return Status::OK();
  }

  Result<Division> Divide(const Fleet& fleet) override {
    ARROW_ASSIGN_OR_RAISE(const std::vector<ListedFile> listed, tree_->List());
    std::vector<SharedFile> files;
    files.reserve(listed.size());
    for (const ListedFile& file : listed)
      files.emplace_back(file.path, file.size, file.modified.time_since_epoch().count());
    return Division{.shares = fleet.Pack("files", files, [](const SharedFile& file) { return std::get<1>(file); })};
  }

  void DivideAmongThreads() override { most_lanes_ = runtime_.threads; }

  Status Confine(const nlohmann::json& /*common*/, const nlohmann::json& share, nlohmann::json& /*receipt*/) override {
    share_.emplace();
    for (const auto& [path, size, modified] : share.at("files").get<std::vector<SharedFile>>()) {
      ARROW_ASSIGN_OR_RAISE(share_->emplace_back(), tree_->Recall({path, size, TimePoint(Duration(modified))}));
    }
    return Status::OK();
  }

 private:
  using SharedFile = std::tuple<std::string, int64_t, int64_t>;  // its path, size and time

  // A monitored folder has only one.
  struct Lane {
    Lane(const Settings& settings, Storage& storage, const Runtime& runtime) : ahead(settings, storage, runtime) {}

    ReadAhead ahead;
    int64_t task_bytes = 0;  // read so far
  };

  class Reader final : public SplitReader {
   public:
    Reader(FileSource& source, Lane& lane, bool ends) : source_(source), lane_(lane), ends_(ends) {}
    Result<Step> Next() override { return source_.Next(lane_, ends_); }

   private:
    FileSource& source_;
    Lane& lane_;
    bool ends_;
  };

  Status Start() {
    if (settings_.monitor_interval) {
      ARROW_ASSIGN_OR_RAISE(auto folder, open_folder_ ? open_folder_() : std::shared_ptr<Storage>());
      ARROW_RETURN_NOT_OK(ledger_.Restore(stored_, std::move(folder)));
    }
    ARROW_ASSIGN_OR_RAISE(std::vector<ListedFile> files, share_ ? *share_ : tree_->List());
    for (const ListedFile& file : files) total_bytes_ += file.size;
    if (settings_.monitor_interval) {
      lanes_.emplace_back(settings_, tree_->storage(), runtime_);
      QueueChanged(std::move(files));
      backlog_deadline_ = listed_at_ + settings_.settle_time + kBacklogRetryInterval;
      return Status::OK();
    }
    auto shares = DivideIntoShares(std::move(files), most_lanes_, /*cuts_files=*/settings_.format == nullptr);
    Runtime each = runtime_;
    each.threads /= std::ssize(shares);
    each.memory_bytes /= std::ssize(shares);
    for (auto& tasks : shares) lanes_.emplace_back(settings_, tree_->storage(), each).ahead.Add(std::move(tasks));
    return Status::OK();
  }

  void QueueChanged(std::vector<ListedFile> files) {
    auto tasks = monitor_.Compare(std::move(files), runtime_.clock->Now() + tree_->storage().clock_offset());
    listed_at_ = SteadyClock::now();
    some_wait_ = false;
    lanes_[0].ahead.Add(std::move(tasks));
  }

  // The backlog includes what was being written at the start, if that is completed within the settle time.
  Result<SplitReader::Step> Next(Lane& lane, bool ends) {
    if (settings_.monitor_interval) ledger_.Sweep();
    if (!lane.ahead.idle()) {
      ARROW_ASSIGN_OR_RAISE(std::optional<ReadAhead::Ready> ready, lane.ahead.Take(kPatience));
      if (!ready) return SplitReader::Step{};
      ARROW_RETURN_NOT_OK(Account(lane, *ready->task, ready->piece));
      return SplitReader::Step{std::move(ready->piece.batch)};
    }
    if (!settings_.monitor_interval) return SplitReader::Step{.finished = true};
    if (ends && (!some_wait_ || listed_at_ >= backlog_deadline_)) return SplitReader::Step{.finished = true};
    const Duration interval =
        ends ? std::min(kBacklogRetryInterval, *settings_.monitor_interval) : *settings_.monitor_interval;
    if (!listing_.valid()) {
      const auto left = listed_at_ + interval - SteadyClock::now();
      if (left.count() > 0) {
        std::this_thread::sleep_for(std::min<SteadyClock::duration>(left, kPatience));
        return SplitReader::Step{};
      }
      listing_ = std::async(std::launch::async, [this] { return tree_->List(); });
    }
    if (listing_.wait_for(kPatience) == std::future_status::ready) {
      ARROW_ASSIGN_OR_RAISE(std::vector<ListedFile> files, listing_.get());
      QueueChanged(std::move(files));
    }
    return SplitReader::Step{};
  }

  Status Account(Lane& lane, const FileTask& task, const Piece& piece) {
    const std::lock_guard lock(accounting_);
    const ListedFile& file = task.file;
    for (const auto& [record, cause] : piece.rejects)
      ARROW_RETURN_NOT_OK(rejects_->Add(PlaceOf(tree_->storage(), file, record.line), record.text, cause));
    ARROW_RETURN_NOT_OK(rejects_->Sync());
    if (piece.mark && settings_.monitor_interval) ledger_.Set(PathKey(file.path), *piece.mark);
    some_wait_ |= piece.waits;
    const int64_t bytes = std::llround((piece.last ? 1 : piece.fraction) * (task.end - task.begin) * file.size);
    read_bytes_ += bytes - std::exchange(lane.task_bytes, piece.last ? 0 : bytes);

    // One file speaks for all that are like it.
    if (!piece.notice.empty() && !std::exchange(noticed_, true)) Log(LogLevel::kNotice, piece.notice);
    if (piece.empty_rows > 0 && !std::exchange(noticed_empty_, true)) {
      Log(LogLevel::kNotice, tree_->storage().Describe(file.path) +
                                 ": lines that hold only delimiters, or the header again, are not read as rows");
    }
    if (!piece.warning.empty()) Log(LogLevel::kWarning, piece.warning);
    return Status::OK();
  }

  const Settings settings_;
  const Runtime runtime_;
  std::unique_ptr<formats::Rejects> rejects_;
  std::optional<FileTree> tree_;
  std::optional<std::vector<ListedFile>> share_;  // on an executor
  Opener open_folder_;
  std::string stored_;
  mutable Ledger ledger_;  // which stores a part of the position when that is asked for
  Monitor monitor_;

  int most_lanes_ = 1;
  bool started_ = false;
  std::mutex accounting_;
  bool some_wait_ = false;  // of the last listing's files
  bool noticed_ = false;
  bool noticed_empty_ = false;
  SteadyClock::time_point listed_at_;
  SteadyClock::time_point backlog_deadline_;
  std::atomic<int64_t> read_bytes_ = 0;
  std::atomic<int64_t> total_bytes_ = 0;

  // Last, since their threads use the rest.
  std::future<Result<std::vector<ListedFile>>> listing_;
  std::deque<Lane> lanes_;
};

}  // namespace

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Settings settings, Settings::From(request));
  auto source = std::make_unique<FileSource>(std::move(settings), request.runtime);
  ARROW_RETURN_NOT_OK(source->Open(request.table));
  return source;
}

Result<SourceTraits> CheckSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Settings settings, Settings::From(request));
  ARROW_RETURN_NOT_OK(formats::Rejects::Open(request.table));
  ARROW_RETURN_NOT_OK(OpenStorage(settings.path, request.table.options));
  return TraitsOf(settings);
}

}  // namespace aglet::files
