#include "exec/attempt.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "base/budget.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/quantity_text.h"
#include "connectors/registry.h"
#include "exec/lanes.h"
#include "storage/folder_keeper.h"

namespace aglet::exec {
namespace {

constexpr Duration kQueryUpdateInterval{1'000};
// With no rows to commit, a position that has moved is stored this often, so that the source's log is not purged past
// it.
constexpr Duration kIdlePositionInterval{60'000};

constexpr std::string_view kStartAgain =
    "write to a new table, or empty this one and forget its positions with `aglet reset`";

// A commit is due an interval after the last one began, so that a slow store does not stretch the period. But while
// rows pour in, a whole interval is left for reading them, or slow commits would crowd that out. A backlog
// is read for as long as the last commit took, or a copy-on-write table's rewrites would take time in its square. Nor
// does its longest stall count as reading, since the load of a large index can take most of an interval.
class Pace {
 public:
  Pace(Duration interval, StageKind stage, int64_t rows_read)
      : interval_(interval), backlog_(stage == StageKind::kBacklog), rows_read_(rows_read) {}

  Duration Remaining(int64_t rows_read) const {
    const bool pouring = rows_read - rows_read_ >= kBatchRows;
    auto due = std::max(began_ + interval_, ended_ + (pouring ? interval_ : interval_ / 10));
    if (pouring && backlog_) due = std::max(due + longest_stall_.load(), ended_ + (ended_ - began_));
    return std::chrono::ceil<Duration>(due - Clock::now());
  }

  bool BeginCommit(int64_t rows_read) {
    if (Remaining(rows_read) > Duration::zero()) return false;
    began_ = Clock::now();
    return true;
  }

  void EndCommit(int64_t rows_read) {
    ended_ = Clock::now();
    rows_read_ = rows_read;
    longest_stall_ = Clock::duration::zero();
  }

  // Any lane may call it, with how long one batch took to hand over.
  void NoteStall(std::chrono::steady_clock::duration stall) {
    if (stall > longest_stall_.load()) longest_stall_ = stall;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Duration interval_;
  bool backlog_;
  int64_t rows_read_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point ended_ = began_;
  std::atomic<Clock::duration> longest_stall_{};
};

void LogCommit(const JobSpec& spec, const CommitSummary& commit, int64_t rows, std::chrono::duration<double> took) {
  Log(LogLevel::kInfo,
      fmt::format("{}: committed {} as {} ({}, {}) in {}", spec.name, CountText(rows, "row"), commit.instant,
                  CountText(commit.files, "file"), BytesText(commit.bytes), DurationText(took)),
      {{"event", "commit"},
       {"table", spec.plan.target->table.name},
       {"instant", commit.instant},
       {"rows", rows},
       {"files", commit.files},
       {"bytes", commit.bytes},
       {"seconds", took.count()}});
}

}  // namespace

Status Interrupted(const JobSpec& spec) {
  return Status::Cancelled("interrupted before the end", spec.plan.target ? "; nothing was committed" : "");
}

Job::Attempt::Attempt(Job& job)
    : job_(job),
      spec_(job.spec_),
      target_(job.spec_.plan.target),
      rows_read_at_start_(job.rows_read_),
      rows_read_at_commit_(rows_read_at_start_) {
  job_.rows_written_ = job_.rows_committed_.load();
}

Job::Attempt::~Attempt() {
  const std::lock_guard lock(job_.mutex_);
  job_.history_ = job_.HistorySoFar();
  job_.flow_ = nullptr;
  job_.sink_ = nullptr;
  job_.stage_.reset();
}

Duration Job::Attempt::interval() const { return target_ ? spec_.settings.commit_interval : kQueryUpdateInterval; }

Status Job::Attempt::Run() {
  ARROW_RETURN_NOT_OK(OpenSources());
  if (job_.stopping()) return all_or_nothing() ? Interrupted(spec_) : Status::OK();
  ARROW_RETURN_NOT_OK(OpenSink());
  ARROW_RETURN_NOT_OK(Resume());
  rounds_.emplace(*flow_);
  ARROW_ASSIGN_OR_RAISE(const bool loaded, spec_.fleet ? LoadOnFleet() : false);
  if (loaded) return sink_->Finish(job_.stopping());
  DivideAmongThreads();
  while (!job_.stopping()) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Round> round, rounds_->Next());
    staged_ = !round || !round->of_bounded_source;
    caught_up_ = staged_ && (!round || round->kind == StageKind::kLive);
    if (!round || (caught_up_ && spec_.until_caught_up && !bounded())) break;
    ARROW_RETURN_NOT_OK(RunRound(*std::move(round)));
  }
  if (all_or_nothing() && job_.stopping()) return Interrupted(spec_);
  if (bounded() || staged_) ARROW_RETURN_NOT_OK(Commit(/*last=*/true));
  return sink_->Finish(job_.stopping());
}

Status Job::Attempt::OpenSources() {
  Settings settings = spec_.settings;
  // A query that goes on is shown soon, so a source without a natural backlog gets a short one.
  if (!target_ && !spec_.until_caught_up) settings.commit_interval = kQueryUpdateInterval / 2;
  const auto open_folder = [this]() -> Result<std::shared_ptr<Storage>> {
    if (!checkpoint_) return nullptr;
    return OpenStateFolder(target_->table, checkpoint_->name());
  };
  const SourceOpener open = [this, open_folder](const ScanRequest& request) {
    auto source = spec_.open_source(request);
    if (!rounds_ && source.ok()) divisible_ = dynamic_cast<DivisibleSource*>(source->get());
    if (auto* keeper = source.ok() ? dynamic_cast<FolderKeeper*>(source->get()) : nullptr)
      keeper->KeepFilesIn(open_folder);
    return source;
  };
  ARROW_ASSIGN_OR_RAISE(auto flow, Dataflow::Make(spec_.plan, settings, open));
  const std::lock_guard lock(job_.mutex_);
  flow_.swap(flow);
  job_.flow_ = flow_.get();
  job_.bounded_ = bounded();
  return Status::OK();
}

Status Job::Attempt::OpenSink() {
  WriteRequest request{.table = {.columns = spec_.plan.query.columns},
                       .bounded = bounded(),
                       .retracts = flow_->retracts,
                       .runtime = flow_->sink_runtime};
  if (target_) {
    request.table = target_->table;
    request.overwrite = target_->overwrite;
    request.static_partition = target_->static_partition;
    request.system_of_record = flow_->system_of_record;
    request.source_key = flow_->unique_key;
  }
  ARROW_ASSIGN_OR_RAISE(sink_, spec_.open_sink(request));
  const std::lock_guard lock(job_.mutex_);
  job_.sink_ = sink_.get();
  return Status::OK();
}

Status Job::Attempt::Resume() {
  if (!keeps_position()) {
    for (const Dataflow::Input& input : flow_->inputs) {
      if (!input.source->traits().bounded) ARROW_RETURN_NOT_OK(input.source->Resume({}));
    }
    return Status::OK();
  }
  for (std::string name;; name = checkpoint_->name()) {
    ARROW_ASSIGN_OR_RAISE(const bool resumed,
                          checkpoint_.emplace(spec_.plan, *flow_).ResumeSources(sink_->positions(), name));
    if (resumed) break;
    ARROW_RETURN_NOT_OK(OpenSources());
  }
  if (spec_.claim_position) ARROW_RETURN_NOT_OK(spec_.claim_position(checkpoint_->name()));
  if (!checkpoint_->found()) ARROW_RETURN_NOT_OK(CheckSiblings());
  stored_at_ = spec_.settings.runtime.clock->Now();
  if (!checkpoint_->stateful()) return Status::OK();

  ARROW_ASSIGN_OR_RAISE(auto folder, OpenStateFolder(target_->table, checkpoint_->name()));
  if (!folder) return Status::OK();
  Status restored = checkpoint_->RestoreState(std::move(folder), spec_.settings.runtime.threads);
  if (restored.ok() || IsOutage(restored)) return restored;
  return Status::IOError("the query's saved state cannot be read: ", restored.message(), ". If it is lost, ",
                         kStartAgain);
}

Status Job::Attempt::CheckSiblings() const {
  std::vector<std::string> siblings = checkpoint_->Siblings(sink_->positions());
  if (spec_.is_claimed) std::erase_if(siblings, spec_.is_claimed);
  if (siblings.empty()) return Status::OK();
  if (!spec_.settings.ignore_unclaimed_state && std::ranges::any_of(siblings, [&](const std::string& name) {
        return Checkpoint::HasState(sink_->positions().at(name));
      })) {
    return Status::Invalid(
        "the table holds the state of another query over the same source, which does not fit this one. If the query "
        "was edited, ",
        kStartAgain, ". If both are to fill the table, SET 'execution.savepoint.ignore-unclaimed-state' = 'true'");
  }
  Log(LogLevel::kNotice, spec_.name +
                             ": the table's position in this source belongs to an INSERT with another WHERE or key, so "
                             "this one starts afresh");
  return Status::OK();
}

Status Job::Attempt::RunRound(Round round) {
  ARROW_RETURN_NOT_OK(BeginStage(round.kind, round.readers.size()));
  if (caught_up_ && !bounded()) {
    // The windows that the backlog has closed need not wait for an interval.
    if (!flow_->direct) ARROW_RETURN_NOT_OK(Commit(/*last=*/false));
    if (keeps_position()) job_.Settle();
  }
  // A bounded statement has a user waiting for it, and never more than one runs.
  const std::stop_token stop = job_.stop_.get_token();
  const Runtime& runtime = spec_.settings.runtime;
  job_.awaits_turn_ = round.kind == StageKind::kLoad && keeps_position();
  const Result<Turn> turn =
      job_.awaits_turn_ ? Turn::Await(Turn::For::kFirstLoad, 0, runtime, stop) : Result<Turn>(Turn());
  job_.awaits_turn_ = false;
  if (!turn.ok()) {
    staged_ = false;  // its readers have reached no barrier
    return Status::OK();
  }
  std::optional<HeapReserve> reserve;
  if (round.kind != StageKind::kLive && !flow_->direct) reserve.emplace();
  Pace pace(interval(), round.kind, job_.rows_read_);
  const auto consume = [&](int lane, ChangeBatch batch) -> Result<bool> {
    job_.rows_read_ += batch.size();
    const auto began = SteadyClock::now();
    ARROW_RETURN_NOT_OK(flow_->graph.Push(round.vertices[lane], std::move(batch), WriteTo(lane), round.in_order[lane]));
    pace.NoteStall(SteadyClock::now() - began);
    return flow_->graph.Wants(round.vertices[lane]);
  };
  // A query may be held up by whoever reads its rows, and must not hold up others then.
  Lanes lanes(std::move(round.readers), consume, runtime, /*take_turns=*/target_.has_value());

  const bool periodic = !round.of_bounded_source && (target_ || !spec_.until_caught_up);
  while (!lanes.WaitForEnd(periodic ? pace.Remaining(job_.rows_read_) : std::chrono::hours(1), stop) &&
         !job_.stopping()) {
    if (!periodic || !pace.BeginCommit(job_.rows_read_)) continue;
    ARROW_RETURN_NOT_OK(lanes.Pause());
    ARROW_RETURN_NOT_OK(bounded() ? Advance() : Commit(/*last=*/false));
    if (round.kind != StageKind::kLoad && rounds_->all_begun() && keeps_position()) job_.Settle();
    pace.EndCommit(job_.rows_read_);
    lanes.Resume();
  }
  if (all_or_nothing() && job_.stopping()) return Interrupted(spec_);
  if (bounded() || round.of_bounded_source) return lanes.failure();

  ARROW_RETURN_NOT_OK(lanes.Pause());
  Status failure = lanes.failure();
  if (!failure.ok() && (!target_ || job_.rows_read_ == rows_read_at_start_)) return failure;
  const bool last = job_.stopping() || !failure.ok();
  // A join is not shown before each of its sides has been read, if that is soon.
  if (!last && !rounds_->all_begun()) return Status::OK();
  const Status committed = Commit(last);
  ARROW_RETURN_NOT_OK(failure);
  ARROW_RETURN_NOT_OK(committed);
  if (keeps_position() && !job_.stopping()) job_.Settle();
  return Status::OK();
}

Status Job::Attempt::BeginStage(StageKind kind, size_t readers) {
  {
    const std::lock_guard lock(job_.mutex_);
    job_.stage_ = kind;
    job_.stage_began_ = SystemClock().Now();
  }
  begun_ = true;
  return sink_->BeginStage(flow_->direct ? kind : std::max(kind, StageKind::kBacklog),
                           std::max(1, static_cast<int>(readers)), checkpoint_ ? checkpoint_->name() : "");
}

Emit Job::Attempt::WriteTo(int lane) {
  return [this, lane](const ChangeBatch& batch) {
    job_.rows_written_ += batch.size();
    std::array<int64_t, 4> counts{batch.kinds.empty() ? batch.size() : 0};
    for (const RowKind kind : batch.kinds) ++counts[static_cast<int>(kind)];
    for (size_t kind = 0; kind < counts.size(); ++kind) {
      if (counts[kind] > 0) uncommitted_[kind] += counts[kind];
    }
    return sink_->Write(lane, batch);
  };
}

Status Job::Attempt::Advance() {
  if (!begun_) ARROW_RETURN_NOT_OK(BeginStage(bounded() ? StageKind::kLoad : StageKind::kBacklog, 1));
  return flow_->graph.Advance(spec_.settings.runtime.clock->Now(), caught_up_, WriteTo(0));
}

Status Job::Attempt::Commit(bool last) {
  const auto started = SteadyClock::now();
  ARROW_RETURN_NOT_OK(Advance());
  if (!target_) return Status::OK();

  const int64_t rows = job_.rows_written_ - job_.rows_committed_;
  const TimePoint now = spec_.settings.runtime.clock->Now();
  std::optional<NamedPosition> position;
  if (checkpoint_) {
    // The first position cannot wait: without it, a source that starts at its latest change would skip some next time.
    // Nor can state that no position would bring back.
    const bool moved = checkpoint_->Moved(*rounds_);
    const bool only_state = !moved && checkpoint_->stateful() && job_.rows_read_ != rows_read_at_commit_;
    const bool due = last || !checkpoint_->found() || std::chrono::abs(now - stored_at_) >= kIdlePositionInterval;
    if (rows == 0 && !(due && moved) && !only_state) {
      Record({.time = now});
      return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(position, checkpoint_->Prepare(*rounds_));
  }
  // The allocator's cache for a thread goes only with the thread, and encoding files leaves a megabyte in it.
  ARROW_ASSIGN_OR_RAISE(const CommitSummary summary,
                        std::async(std::launch::async, [&] { return sink_->Commit(position); }).get());
  committed_ = true;
  job_.rows_committed_ += rows;
  rows_read_at_commit_ = job_.rows_read_;
  if (checkpoint_) checkpoint_->Committed();
  stored_at_ = now;
  const Duration took = std::chrono::round<Duration>(SteadyClock::now() - started);
  Record({spec_.settings.runtime.clock->Now(), summary.instant, rows, summary.files, summary.bytes, took});
  if (!summary.instant.empty()) LogCommit(spec_, summary, rows, took);
  return Status::OK();
}

// One without an instant has left the table's rows as they were.
void Job::Attempt::Record(const CommitInfo& commit) {
  const std::lock_guard lock(job_.mutex_);
  JobHistory& history = job_.history_;
  history.checkpoint = commit.time;
  for (size_t kind = 0; kind < uncommitted_.size(); ++kind)
    history.rows_committed[kind] += uncommitted_[kind].exchange(0);
  if (commit.instant.empty()) return;
  ++history.commits;
  history.bytes_committed += commit.bytes;
  std::vector<CommitInfo>& recent = history.recent_commits;
  if (recent.size() == JobHistory::kRecentCommits) recent.erase(recent.begin());
  recent.push_back(commit);
}

}  // namespace aglet::exec
