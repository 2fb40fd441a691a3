#include "exec/bounded/query.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "exec/bounded/database.h"
#include "exec/bounded/functions.h"
#include "exec/bounded/input.h"
#include "exec/bounded/statement.h"
#include "exec/bounded/vectors.h"

namespace aglet::exec {
namespace bounded {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestWait = 50ms;
constexpr auto kInterruptInterval = 5ms;
constexpr size_t kQueuedChunks = 8;
// The rest is for batches in flight, and for what DuckDB holds without counting it.
constexpr int64_t kCountedPercent = 70;
// What a thread of DuckDB needs to join, group or sort by way of the disk.
constexpr int64_t kThreadBytes = int64_t{64} << 20;
// What a group that keeps some text is taken to need.
constexpr int64_t kGroupBytes = 200;

// The statement runs on a thread of its own, because DuckDB's calls do not return on time. Readers turn its chunks into
// batches.
class QuerySource final : public Source {
 public:
  QuerySource(const sql::PlanNode& query, Statement statement, const Runtime& runtime)
      : query_(query), schema_(ToArrowSchema(query.columns)), statement_(std::move(statement)), runtime_(runtime) {}

  ~QuerySource() override {
    if (!driver_.joinable()) return;
    failure_.Set(Status::Cancelled("the query was stopped"));
    std::unique_lock lock(mutex_);
    has_room_.notify_all();
    while (!ended_) {
      database_->Interrupt();
      has_chunks_.wait_for(lock, kInterruptInterval);
    }
    lock.unlock();
    driver_.join();
  }

  Status Open(const OpenInput& open_input) {
    for (const Statement::Function& function : statement_.functions) {
      ARROW_ASSIGN_OR_RAISE(bridges_.emplace_back(), Bridge::Make(function, runtime_, failure_));
    }
    for (const Statement::Input& input : statement_.inputs) {
      ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Source> source, open_input(*input.node));
      inputs_.push_back(std::make_unique<Input>(input, std::move(source), runtime_.threads, failure_));
    }
    return Status::OK();
  }

  SourceTraits traits() const override { return {.bounded = true}; }
  Result<std::string> Resume(const Positions&) override { return Status::Invalid("a bounded query has no position"); }
  std::string Position() const override { return {}; }

  SourceProgress Progress() const override {
    SourceProgress all;
    double sum = 0;
    int count = 0;
    for (const auto& input : inputs_) {
      const auto [fraction, lag, rejected] = input->Progress();
      all.rejected += rejected;
      sum += fraction.value_or(0);
      count += fraction ? 1 : 0;
    }
    if (count > 0) all.loaded_fraction = sum / count;
    return all;
  }

  Result<std::optional<Stage>> NextStage() override {
    if (database_) return std::nullopt;
    int64_t rows = 0;
    for (const auto& input : inputs_) {
      ARROW_RETURN_NOT_OK(input->Start());
      rows = std::max(rows, input->estimated_rows());
    }
    const int64_t memory_bytes = std::max(runtime_.memory_bytes * kCountedPercent / 100, kThreadBytes);
    if (rows > memory_bytes / kGroupBytes) {
      ARROW_ASSIGN_OR_RAISE(statement_, RenderStatement(query_, Grouping::kBySort, statement_.outside));
    }
    // Threads would gain nothing on single batches, and without them the rows always come in the same order.
    const int threads =
        rows <= kBatchRows ? 1 : static_cast<int>(std::min<int64_t>(runtime_.threads, memory_bytes / kThreadBytes));
    ARROW_ASSIGN_OR_RAISE(database_, Database::Open(threads, memory_bytes));
    ARROW_RETURN_NOT_OK(RegisterArithmetic(database_->connection()));
    for (const auto& bridge : bridges_) ARROW_RETURN_NOT_OK(bridge->Register(database_->connection()));
    for (const auto& input : inputs_) ARROW_RETURN_NOT_OK(input->Register(database_->connection()));
    Stage stage;
    const int readers = statement_.sorted ? 1 : threads;
    for (int i = 0; i < readers; ++i) stage.readers.push_back(std::make_unique<Reader>(*this));
    return std::optional(std::move(stage));
  }

 private:
  class Reader final : public SplitReader {
   public:
    explicit Reader(QuerySource& source) : source_(source) {}
    Result<Step> Next() override { return source_.NextBatch(); }

   private:
    QuerySource& source_;
  };

  void Drive() {
    failure_.Set(database_->Run(statement_.sql, [this](Chunk chunk) {
      std::unique_lock lock(mutex_);
      has_room_.wait(lock, [&] { return chunks_.size() < kQueuedChunks || !failure_.status().ok(); });
      chunks_.push_back(std::move(chunk));
      has_chunks_.notify_one();
      return failure_.status().ok();
    }));
    const std::lock_guard lock(mutex_);
    ended_ = true;
    has_chunks_.notify_all();
  }

  Result<SplitReader::Step> NextBatch() {
    const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
    BatchBuilder builder(schema_);
    SplitReader::Step step;
    while (builder.rows() + static_cast<int64_t>(Duck().vector_size()) <= kBatchRows && builder.bytes() < kBatchBytes) {
      std::unique_lock lock(mutex_);
      if (!driver_.joinable()) driver_ = std::thread([this] { Drive(); });
      has_chunks_.wait_until(lock, deadline, [&] { return !chunks_.empty() || ended_; });
      ARROW_RETURN_NOT_OK(failure_.status());
      if (chunks_.empty()) {
        step.finished = ended_;
        break;
      }
      const Chunk chunk = std::move(chunks_.front());
      chunks_.pop_front();
      lock.unlock();
      has_room_.notify_one();
      ARROW_RETURN_NOT_OK(builder.Append(chunk.get()));
    }
    if (builder.rows() > 0) {
      ARROW_ASSIGN_OR_RAISE(step.batch.rows, std::move(builder).Finish());
    }
    return step;
  }

  const sql::PlanNode& query_;
  const std::shared_ptr<arrow::Schema> schema_;
  Statement statement_;
  const Runtime runtime_;
  Failure failure_;
  std::vector<std::unique_ptr<Bridge>> bridges_;
  std::vector<std::unique_ptr<Input>> inputs_;
  std::unique_ptr<Database> database_;

  std::mutex mutex_;
  std::condition_variable has_chunks_;  // or has ended
  std::condition_variable has_room_;
  std::deque<Chunk> chunks_;
  bool ended_ = false;
  std::thread driver_;  // begun by the first reader to ask
};

}  // namespace
}  // namespace bounded

Result<std::unique_ptr<Source>> OpenBoundedQuery(const sql::PlanNode& query, const OpenInput& open_input,
                                                 const Runtime& runtime, std::vector<const sql::PlanNode*> outside) {
  ARROW_ASSIGN_OR_RAISE(bounded::Statement statement,
                        bounded::RenderStatement(query, bounded::Grouping::kByHash, std::move(outside)));
  auto source = std::make_unique<bounded::QuerySource>(query, std::move(statement), runtime);
  ARROW_RETURN_NOT_OK(source->Open(open_input));
  return source;
}

}  // namespace aglet::exec
