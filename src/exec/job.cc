#include "exec/job.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <random>
#include <utility>

#include "base/log.h"
#include "base/quantity_text.h"
#include "connectors/registry.h"
#include "exec/lanes.h"
#include "exec/pipeline.h"
#include "exec/values_source.h"
#include "sql/plan_analysis.h"

namespace aglet::exec {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr Duration kPollInterval{20};  // for a request to stop
constexpr Duration kQueryUpdateInterval{1'000};
// With no rows to commit, a position that has moved is stored this often, so that the source's log is not purged past
// it.
constexpr Duration kIdlePositionInterval{60'000};
constexpr int kBoundedTries = 20;
constexpr Duration kFirstBackOff{50};
constexpr Duration kLongestBackOff{2'000};

Status Interrupted(const JobSpec& spec) {
  return Status::Cancelled("interrupted before the end", spec.plan.target ? "; nothing was committed" : "");
}

// What the positions of an INSERT are kept under, in its table. Two INSERTs of different rows from one source differ in
// it, and an INSERT keeps it through edits that leave its rows the same.
std::string PositionPrefix(const sql::Plan& insert) {
  const TableDefinition& table = insert.target->table;
  std::vector<std::string> columns = SinkKey(table);
  columns.insert(columns.end(), table.partition_keys.begin(), table.partition_keys.end());
  const std::string rows = sql::DescribeRows(insert.query, columns);
  return fmt::format("{:016x}/", XXH64(rows.data(), rows.size(), 0));
}

}  // namespace

// One opening of the source and the sink. After a conflict, a new attempt starts from what the table then holds.
class Job::Attempt {
 public:
  explicit Attempt(Job& job) : job_(job), spec_(job.spec_), target_(job.spec_.plan.target) {
    job_.rows_written_ = job_.rows_committed_.load();
  }

  ~Attempt() {
    const std::lock_guard lock(job_.mutex_);
    job_.source_ = nullptr;
    job_.stage_.reset();
  }

  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  bool committed() const { return committed_; }

  Status Run() {
    ARROW_RETURN_NOT_OK(OpenSource());
    if (job_.stopping_) return all_or_nothing() ? Interrupted(spec_) : Status::OK();
    ARROW_RETURN_NOT_OK(OpenSink());
    while (!job_.stopping_ && !pipeline_->satisfied()) {
      ARROW_ASSIGN_OR_RAISE(std::optional<Stage> stage, source_->NextStage());
      staged_ = true;
      if (!stage || (stage->kind == StageKind::kLive && spec_.until_caught_up && !bounded())) break;
      ARROW_RETURN_NOT_OK(RunStage(*std::move(stage)));
    }
    if (all_or_nothing() && job_.stopping_) return Interrupted(spec_);
    if (bounded() || staged_) ARROW_RETURN_NOT_OK(Commit(/*last=*/true));
    return sink_->Finish(job_.stopping_);
  }

 private:
  bool bounded() const { return pipeline_->bounded(); }
  // A query that is to catch up and has not would pass a part of its answer for the whole.
  bool all_or_nothing() const { return bounded() || (!target_ && spec_.until_caught_up); }
  bool keeps_position() const { return target_ && !bounded(); }
  int64_t pending_rows() const { return job_.rows_written_ - job_.rows_committed_; }

  Status OpenSource() {
    const Settings& settings = spec_.settings;
    if (const auto* scan = spec_.plan.query.Find<sql::Scan>()) {
      ARROW_ASSIGN_OR_RAISE(source_, spec_.open_source({scan->table, scan->columns, scan->filters, settings.batch_mode,
                                                        settings.commit_interval, settings.runtime}));
    } else {
      source_ = MakeValuesSource(spec_.plan.query.Find<sql::Values>()->rows);
    }
    ARROW_ASSIGN_OR_RAISE(pipeline_, Pipeline::Make(spec_.plan, source_->traits(), settings));
    const std::lock_guard lock(job_.mutex_);
    job_.source_ = source_.get();
    job_.bounded_ = bounded();
    return Status::OK();
  }

  Status OpenSink() {
    WriteRequest request{.table = {.columns = spec_.plan.query.columns},
                         .bounded = bounded(),
                         .retracts = pipeline_->retracts(),
                         .runtime = spec_.settings.runtime};
    if (target_) {
      request.table = target_->table;
      request.overwrite = target_->overwrite;
      request.static_partition = target_->static_partition;
      request.system_of_record = source_->traits().system_of_record;
      if (source_->traits().keyed) request.source_key = sql::ColumnsCarryingSourceKey(spec_.plan.query);
    }
    ARROW_ASSIGN_OR_RAISE(sink_, spec_.open_sink(request));
    return source_->traits().bounded ? Status::OK() : ResumeSource();
  }

  Status ResumeSource() {
    if (!keeps_position()) return source_->Resume({}).status();
    const std::string prefix = PositionPrefix(spec_.plan);
    Positions own;
    for (const auto& [name, value] : sink_->positions()) {
      if (name.starts_with(prefix)) own.emplace(name.substr(prefix.size()), value);
    }
    ARROW_ASSIGN_OR_RAISE(const std::string name, source_->Resume(own));
    position_name_ = prefix + name;
    if (spec_.claim_position) ARROW_RETURN_NOT_OK(spec_.claim_position(position_name_));
    if (own.contains(name)) {
      stored_position_ = own[name];
    } else if (std::ranges::any_of(sink_->positions(),
                                   [&](const auto& entry) { return entry.first.ends_with("/" + name); })) {
      Log(LogLevel::kNotice, spec_.name +
                                 ": the table's position in this source belongs to an INSERT with another WHERE or "
                                 "key, so this one starts afresh");
    }
    stored_at_ = spec_.settings.runtime.clock->Now();
    return Status::OK();
  }

  Status RunStage(Stage stage) {
    ARROW_RETURN_NOT_OK(BeginStage(stage.kind, stage.readers.size()));
    if (stage.kind == StageKind::kLive && keeps_position()) job_.Settle();
    Lanes lanes(std::move(stage.readers),
                [this](int lane, ChangeBatch batch) { return Consume(lane, std::move(batch)); });

    const Duration interval = target_ ? spec_.settings.commit_interval : kQueryUpdateInterval;
    const bool periodic = !bounded() && (target_ || !spec_.until_caught_up);
    auto due = SteadyClock::now() + interval;
    while (!lanes.WaitForEnd(std::min(kPollInterval, interval)) && !job_.stopping_) {
      if (!periodic || SteadyClock::now() < due) continue;
      ARROW_RETURN_NOT_OK(lanes.Pause());
      ARROW_RETURN_NOT_OK(Commit(/*last=*/false));
      if (stage.kind != StageKind::kLoad && keeps_position()) job_.Settle();
      lanes.Resume();
      due = SteadyClock::now() + interval;
    }
    if (all_or_nothing() && job_.stopping_) return Interrupted(spec_);
    if (bounded()) return lanes.failure();

    ARROW_RETURN_NOT_OK(lanes.Pause());
    Status failure = lanes.failure();
    if (!failure.ok() && (!target_ || job_.rows_read_ == rows_read_at_start_)) return failure;
    const Status committed = Commit(/*last=*/job_.stopping_ || !failure.ok());
    ARROW_RETURN_NOT_OK(failure);
    ARROW_RETURN_NOT_OK(committed);
    if (keeps_position() && !job_.stopping_) job_.Settle();
    return Status::OK();
  }

  Status BeginStage(StageKind kind, size_t readers) {
    {
      const std::lock_guard lock(job_.mutex_);
      job_.stage_ = kind;
    }
    begun_ = true;
    return sink_->BeginStage(kind, std::max(1, static_cast<int>(readers)), position_name_);
  }

  Result<bool> Consume(int lane, ChangeBatch batch) {
    job_.rows_read_ += batch.size();
    ARROW_ASSIGN_OR_RAISE(batch, pipeline_->Apply(std::move(batch)));
    ARROW_RETURN_NOT_OK(Write(lane, batch));
    return !pipeline_->satisfied();
  }

  Status Write(int lane, const ChangeBatch& batch) {
    if (batch.size() == 0) return Status::OK();
    job_.rows_written_ += batch.size();
    return sink_->Write(lane, batch);
  }

  // Called while every reader rests at a barrier.
  Status Commit(bool last) {
    if (!begun_) ARROW_RETURN_NOT_OK(BeginStage(bounded() ? StageKind::kLoad : StageKind::kBacklog, 1));
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch held, pipeline_->Flush());
    ARROW_RETURN_NOT_OK(Write(0, held));
    if (!target_) return Status::OK();

    const int64_t rows = pending_rows();
    const TimePoint now = spec_.settings.runtime.clock->Now();
    std::optional<NamedPosition> position;
    if (keeps_position()) {
      position = {position_name_, source_->Position()};
      // The first position cannot wait: without it, a source that starts at its latest change would skip some next
      // time.
      const bool due = last || !stored_position_ || std::chrono::abs(now - stored_at_) >= kIdlePositionInterval;
      if (rows == 0 && (!due || position->value == stored_position_)) return Status::OK();
    }
    const auto started = SteadyClock::now();
    ARROW_ASSIGN_OR_RAISE(const CommitSummary summary, sink_->Commit(position));
    committed_ = true;
    job_.rows_committed_ += rows;
    if (position) stored_position_ = position->value;
    stored_at_ = now;
    if (!summary.instant.empty()) {
      Log(LogLevel::kInfo, fmt::format("{}: committed {} as {} ({}, {}) in {}", spec_.name, CountText(rows, "row"),
                                       summary.instant, CountText(summary.files, "file"), BytesText(summary.bytes),
                                       DurationText(SteadyClock::now() - started)));
    }
    return Status::OK();
  }

  Job& job_;
  const JobSpec& spec_;
  const std::optional<sql::InsertTarget>& target_;
  const int64_t rows_read_at_start_ = job_.rows_read_;
  std::unique_ptr<Source> source_;
  std::optional<Pipeline> pipeline_;
  std::unique_ptr<Sink> sink_;
  bool staged_ = false;  // the source has been asked for a stage, so it has a position
  bool begun_ = false;   // the sink has been told of one
  bool committed_ = false;
  std::string position_name_;
  std::optional<std::string> stored_position_;
  TimePoint stored_at_;
};

Job::Job(JobSpec spec) : spec_(std::move(spec)) {
  thread_ = std::jthread([this] {
    const Status result = RunAttempts();
    if (!result.ok() && spec_.on_failure) spec_.on_failure(result);
    const std::lock_guard lock(mutex_);
    result_ = result;
    changed_.notify_all();
  });
}

Job::~Job() { Stop(); }

Status Job::RunAttempts() {
  std::minstd_rand random(std::random_device{}());
  for (int tries = 1;; ++tries) {
    Status status;
    {
      Attempt attempt(*this);
      status = attempt.Run();
      if (attempt.committed()) tries = 1;
      // A bounded statement that has committed is done, whatever happened afterwards.
      if (!IsConflict(status) || (progress().bounded == true && (attempt.committed() || tries == kBoundedTries)))
        return status;
    }
    Log(LogLevel::kNotice, fmt::format("{}: {}; {}", spec_.name, status.message(),
                                       stopping_ ? "the next run will read these rows again" : "trying again"));
    if (stopping_) return progress().bounded == true ? Interrupted(spec_) : Status::OK();
    const Duration longest = std::min(kFirstBackOff * (1 << std::min(tries - 1, 10)), kLongestBackOff);
    spec_.settings.runtime.clock->Sleep(Duration(std::uniform_int_distribution<int64_t>(1, longest.count())(random)));
  }
}

void Job::Settle() {
  const std::lock_guard lock(mutex_);
  settled_ = true;
  changed_.notify_all();
}

JobProgress Job::progress() const {
  const std::lock_guard lock(mutex_);
  return {bounded_,           stage_,          rows_read_,
          rows_written_,      rows_committed_, source_ != nullptr ? source_->Progress() : SourceProgress{},
          result_.has_value()};
}

Status Job::Wait() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return result_.has_value(); });
  return *result_;
}

Status Job::WaitUntilSettled() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return settled_ || result_; });
  return result_.value_or(Status::OK());
}

}  // namespace aglet::exec
