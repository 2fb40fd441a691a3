#include "connectors/mysql/load_reader.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "connectors/mysql/backoff.h"
#include "connectors/mysql/binlog/window.h"
#include "connectors/mysql/chunk.h"
#include "connectors/mysql/key_cut.h"
#include "connectors/mysql/schema/follow.h"

namespace aglet::mysql {
namespace {

// A snapshot holds back InnoDB's purge and any ALTER TABLE, so each is kept only this long.
constexpr std::chrono::duration<double> kChunkTime{0.5};
// One that lasts this many times too long, because its rows have grown large, is given up where it has got to.
constexpr int kLongestOverrun = 8;
constexpr int64_t kFirstChunkBytes = int64_t{8} << 20;
constexpr int64_t kMinChunkRows = 16;
constexpr int64_t kMaxChunkRows = 4'000'000;
constexpr int64_t kMinSharedRows = 50'000;

// A reader that rests in a chunk keeps an ALTER TABLE waiting, and with it every later use of the table. So another
// reader must not wait there too, or the pause would never end, and the server may drop one that rests for long.
constexpr std::string_view kShortTimeouts = "SET lock_wait_timeout = 1, net_write_timeout = 60, wait_timeout = 60";

class LoadReader final : public SplitReader {
 public:
  LoadReader(const Table& table, LoadPlan& plan)
      : table_(table),
        plan_(plan),
        order_(table),
        backoff_(table.settings.endpoint.timeout),
        chunk_rows_(table.settings.chunk_rows.value_or(
            std::max(kMinChunkRows, kFirstChunkBytes / std::max<int64_t>(table.estimated_row_bytes, 64)))) {}

  Result<Step> Next() override {
    if (!backoff_.Wait()) return Step{};
    Result<Step> step = Read();
    if (step.ok() || table_.key.empty()) return step;  // without a key, there is no going on from the last row
    // A query outside a chunk may have met a column that has just been renamed.
    if (step.status().IsInvalid() && !chunk_ && connection_) ARROW_RETURN_NOT_OK(CheckColumns(table_, *connection_));
    chunk_.reset();
    connection_.reset();
    window_.reset();
    ARROW_RETURN_NOT_OK(backoff_.Absorb(step.status()));
    return Step{};
  }

 private:
  Result<Step> Read() {
    if (!region_) {
      region_ = plan_.Claim();
      if (!region_) return Step{.finished = plan_.complete()};
      divisible_ = !table_.key.empty();
    }
    if (!chunk_) ARROW_RETURN_NOT_OK(OpenChunk());
    if (!chunk_) return Step{};

    ARROW_ASSIGN_OR_RAISE(Chunk::Piece piece, chunk_->Next());
    Step step{.batch = {.rows = std::move(piece.rows)}};
    ARROW_RETURN_NOT_OK(table_.metadata.AddTo(step.batch));
    if (piece.last || piece.exhausts_bounds) {
      plan_.Advance(*region_, std::move(piece.last), chunk_->watermark(), step.batch.size());
      backoff_.Reset();
      if (!first_rows_) first_rows_ = SteadyNow();
    }
    if (piece.exhausts_bounds) region_.reset();
    const bool adapts = region_ && first_rows_ && !table_.key.empty() && !table_.settings.chunk_rows;
    if (chunk_->ended()) {
      chunk_.reset();
      if (adapts) ResizeChunks();
    } else if (adapts && SteadyNow() - *first_rows_ > kLongestOverrun * WantedTime()) {
      chunk_rows_ = chunk_->rows_read();
      chunk_.reset();
      connection_.reset();
      divisible_ = true;
      ResizeChunks();
    }
    return step;
  }

  // Leaves no chunk if it has to wait for commits.
  Status OpenChunk() {
    if (!connection_) {
      ARROW_ASSIGN_OR_RAISE(connection_, table_.Connect());
      if (!table_.key.empty()) ARROW_RETURN_NOT_OK(connection_->Query(kShortTimeouts));
    }
    while (divisible_ && plan_.IdleReaders() > 0) {
      const int64_t least_rows = std::min(kMinSharedRows, chunk_rows_);
      const int64_t likely_rows = std::max(table_.estimated_rows - plan_.rows(), chunk_rows_ * 4);
      ARROW_ASSIGN_OR_RAISE(std::optional<Key> cut,
                            FindCut(table_, *connection_, plan_.Bounds(*region_), least_rows, likely_rows));
      divisible_ = cut.has_value();
      if (cut) plan_.Share(*region_, *std::move(cut));
    }
    if (!table_.bounded()) {
      if (!window_) window_ = std::make_unique<Window>(table_);
      ARROW_ASSIGN_OR_RAISE(const bool open, window_->Open(*connection_, SteadyNow() + kStepTime));
      if (!open) return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(
        chunk_, Chunk::Open(table_, *connection_, order_, plan_.Bounds(*region_), chunk_rows_, window_.get()));
    chunk_opened_ = SteadyNow();
    first_rows_.reset();
    return Status::OK();
  }

  // A key that MySQL cannot seek in, such as a prefix, delays each chunk's first rows, and calls for larger chunks.
  std::chrono::duration<double> WantedTime() const {
    return std::max<std::chrono::duration<double>>(kChunkTime, *first_rows_ - chunk_opened_);
  }

  void ResizeChunks() {
    const double factor = std::min(WantedTime() / (SteadyNow() - *first_rows_), 8.0);
    chunk_rows_ =
        std::clamp(static_cast<int64_t>(static_cast<double>(chunk_rows_) * factor), kMinChunkRows, kMaxChunkRows);
  }

  const Table& table_;
  LoadPlan& plan_;
  KeyOrder order_;
  Backoff backoff_;
  std::unique_ptr<Window> window_;
  std::unique_ptr<Connection> connection_;
  std::optional<LoadPlan::Region> region_;
  bool divisible_ = false;
  std::unique_ptr<Chunk> chunk_;
  SteadyTime chunk_opened_;
  std::optional<SteadyTime> first_rows_;
  int64_t chunk_rows_;
};

}  // namespace

std::unique_ptr<SplitReader> MakeLoadReader(const Table& table, LoadPlan& plan) {
  return std::make_unique<LoadReader>(table, plan);
}

}  // namespace aglet::mysql
