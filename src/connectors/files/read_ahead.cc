#include "connectors/files/read_ahead.h"

#include <algorithm>
#include <utility>

#include "base/gather.h"
#include "base/team.h"

namespace aglet::files {
namespace {

// A thread's pieces, with what a remote file caches, may take about a quarter of this.
constexpr int64_t kBudgetBytesPerThread = 32 << 20;
// To work on the next row group beside this one, there must be room for one.
constexpr int64_t kPartOfBudget = 16;
constexpr size_t kMostWaitsCounted = 128;

int64_t BytesOf(const Piece& piece) {
  return (piece.batch.rows ? BatchBytes(*piece.batch.rows) : 0) + (piece.text ? piece.text->size() : 0);
}

}  // namespace

ReadAhead::ReadAhead(const Settings& settings, Storage& storage, const Runtime& runtime)
    : settings_(settings),
      storage_(storage),
      threads_(std::clamp<int64_t>(runtime.memory_bytes / kBudgetBytesPerThread, 1, storage.Threads(runtime.threads))),
      cores_(std::min<size_t>(threads_, runtime.threads)),
      most_bytes_(runtime.memory_bytes / kPartOfBudget) {}

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ReadAhead::Add(std::deque<FileTask> tasks) {
  if (tasks.empty()) return;
  files_left_ += tasks.size();
  {
    const std::lock_guard lock(mutex_);
    for (; !tasks.empty(); tasks.pop_front()) waiting_.push_back(std::move(tasks.front()));
  }
  has_work_.notify_all();
  while (workers_.size() < threads_) workers_.emplace_back([this] { Work(); });
}

Result<std::optional<ReadAhead::Ready>> ReadAhead::Take(Duration patience) {
  std::unique_lock lock(mutex_);
  const auto is_ready = [&] {
    return !jobs_.empty() && !jobs_.front().pieces.empty() && jobs_.front().pieces[0].has_value();
  };
  if (!is_ready() && cores_ > 1) {
    waits_ = std::min(waits_ + 1, kMostWaitsCounted);
    has_work_.notify_one();
  }
  if (!has_piece_.wait_for(lock, patience, is_ready)) return std::nullopt;
  Job& job = jobs_.front();
  ARROW_RETURN_NOT_OK(job.pieces[0]->status());
  Ready ready{job.task, job.pieces[0]->MoveValueUnsafe()};
  job.pieces.pop_front();
  --pieces_;
  ready_bytes_ -= BytesOf(ready.piece);
  if (ready.piece.last || ready.piece.hands_over) jobs_.pop_front();
  if (ready.piece.last) --files_left_;
  has_work_.notify_one();
  return ready;
}

bool ReadAhead::HasRoomAhead() const { return pieces_ < threads_ + 2 + (ready_bytes_ < most_bytes_ ? 2 * waits_ : 0); }

// The first file has room of its own, since the pieces of later ones cannot be taken before it ends.
std::list<ReadAhead::Job>::iterator ReadAhead::Pick() {
  for (auto job = jobs_.begin(); job != jobs_.end(); ++job) {
    const bool has_room = job == jobs_.begin() ? job->pieces.size() < cores_ + 2 : HasRoomAhead();
    if (has_room && !job->cutting && !job->exhausted) return job;
  }
  if (waiting_.empty() || !HasRoomAhead()) return jobs_.end();
  jobs_.emplace_back().task = std::make_shared<const FileTask>(std::move(waiting_.front()));
  waiting_.pop_front();
  return std::prev(jobs_.end());
}

Result<Piece> ReadAhead::Cut(Job& job, std::unique_ptr<formats::Decoder>& decoder) const {
  if (settings_.format && !decoder) {
    ARROW_ASSIGN_OR_RAISE(decoder, settings_.format->MakeDecoder());
  }
  if (!job.reader) {
    ARROW_ASSIGN_OR_RAISE(job.reader, FileReader::Open(settings_, storage_, *job.task, decoder.get()));
  }
  Result<Piece> piece = job.reader->Next();
  if (!piece.ok() || piece->last || piece->hands_over) job.reader.reset();
  return piece;
}

// A deque or list leaves its elements in place, and neither a job nor a piece's place is removed before it is filled.
void ReadAhead::Work() {
  std::unique_ptr<formats::Decoder> decoder;
  std::unique_lock lock(mutex_);
  while (true) {
    auto job = jobs_.end();
    has_work_.wait(lock, [&] { return stopping_ || (job = Pick()) != jobs_.end(); });
    if (job == jobs_.end()) return;
    job->cutting = true;
    std::optional<Result<Piece>>& place = job->pieces.emplace_back();
    ++pieces_;
    has_work_.notify_one();
    Team team(static_cast<int>(cores_ / (jobs_.size() + waiting_.size())), 1);
    lock.unlock();
    const Team::Worker worker(team);
    Result<Piece> piece = Cut(*job, decoder);

    lock.lock();
    job->cutting = false;
    job->exhausted = !job->reader;
    if (piece.ok() && piece->rest) jobs_.insert(std::next(job), {job->task, std::move(piece->rest)});
    has_work_.notify_one();
    lock.unlock();
    if (piece.ok()) {
      const Status decoded = DecodePiece(settings_, storage_, job->task->file, decoder.get(), *piece);
      if (!decoded.ok()) piece = decoded;
    }

    lock.lock();
    if (piece.ok()) ready_bytes_ += BytesOf(*piece);
    place = std::move(piece);
    has_piece_.notify_one();
  }
}

}  // namespace aglet::files
