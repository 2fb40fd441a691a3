#include "connectors/kafka/feed.h"

#include <algorithm>
#include <utility>

namespace aglet::kafka {
namespace {

constexpr Duration kLongestWait{20};
constexpr int kMostReaders = 16;
constexpr int64_t kChunksInMemory = 512;

}  // namespace

class Feed::Reader final : public SplitReader {
 public:
  Reader(Feed& feed, MessageDecoder decoder) : feed_(feed), decoder_(std::move(decoder)) {}

  ~Reader() override {
    const std::lock_guard lock(feed_.mutex_);
    feed_.Release(held_);
  }

  Result<Step> Next() override {
    // A failure lets what came before it be committed only if the reader has been seen at a barrier.
    if (!std::exchange(begun_, true)) return Step();
    return feed_.Next(decoder_, held_);
  }

 private:
  Feed& feed_;
  MessageDecoder decoder_;
  std::vector<int32_t> held_;
  bool begun_ = false;
};

Feed::Feed(Client& client, const Settings& settings, const MessageLayout& layout, formats::Rejects& rejects,
           const Runtime& runtime)
    : layout_(layout),
      rejects_(rejects),
      clock_(*runtime.clock),
      readers_(std::min(runtime.threads, kMostReaders)),
      fetcher_(client, std::min(runtime.memory_bytes / kChunksInMemory, kBatchBytes), settings.stall_timeout) {}

Result<Stage> Feed::MakeStage(StageKind kind) {
  Stage stage{kind};
  while (stage.readers.size() < readers_) {
    ARROW_ASSIGN_OR_RAISE(MessageDecoder decoder, MessageDecoder::Make(layout_));
    stage.readers.push_back(std::make_unique<Reader>(*this, std::move(decoder)));
  }
  return stage;
}

Result<Stage> Feed::Read(StageKind kind, Itinerary itinerary) {
  ARROW_ASSIGN_OR_RAISE(Stage stage, MakeStage(kind));
  const std::lock_guard lock(mutex_);
  for (const auto& [partition, end] : itinerary.legs.back()) {
    offsets_to_pass_ += std::max<int64_t>(end - itinerary.starts.at(partition), 0);
  }
  stage.estimated_rows = offsets_to_pass_;
  Adopt(std::move(itinerary));
  return stage;
}

Result<Stage> Feed::Follow() {
  ARROW_ASSIGN_OR_RAISE(Stage stage, MakeStage(StageKind::kLive));
  const std::lock_guard lock(mutex_);
  following_ = true;
  for (Split& split : splits_) split.at_end = true;
  return stage;
}

void Feed::Extend(Itinerary growth) {
  const std::lock_guard lock(mutex_);
  growth_.push_back(std::move(growth));
}

void Feed::Fail(const Status& failure) {
  const std::lock_guard lock(mutex_);
  if (failure_.ok()) failure_ = failure;
  changed_.notify_all();
}

void Feed::Adopt(Itinerary itinerary) {
  for (const auto& [partition, offset] : itinerary.starts) {
    fetcher_.Add(partition, offset);
    splits_.push_back({partition, offset});
  }
  std::ranges::move(itinerary.legs, std::back_inserter(legs_));
}

void Feed::Release(std::vector<int32_t>& held) {
  if (held.empty()) return;
  for (const int32_t split : held) splits_[split].held = false;
  held.clear();
  --holders_;
  changed_.notify_all();
}

bool Feed::CanDeliver() const {
  return !chunks_.empty() && chunks_.front().decoded &&
         std::ranges::none_of(chunks_.front().advances, [&](const Advance& it) { return splits_[it.split].held; });
}

Result<SplitReader::Step> Feed::Deliver(std::vector<int32_t>& held) {
  Chunk chunk = std::move(chunks_.front());
  chunks_.pop_front();
  changed_.notify_all();
  Decoded& decoded = *chunk.decoded;
  for (const auto& [place, content, cause] : decoded.rejects) failure_ &= rejects_.Add(place, content, cause);
  if (!decoded.rejects.empty()) failure_ &= rejects_.Sync();
  ARROW_RETURN_NOT_OK(failure_);

  for (const auto& [index, next, time_ms, at_end] : chunk.advances) {
    Split& split = splits_[index];
    offsets_passed_ += next - std::exchange(split.next, next);
    if (time_ms >= 0) split.time_ms = time_ms;
    split.at_end = at_end;
    split.held = true;
    held.push_back(index);
  }
  if (!held.empty()) ++holders_;
  failure_ = decoded.failure;
  return SplitReader::Step{std::move(decoded.batch)};
}

// Begins the next leg, once all of the last has been through the job.
Status Feed::Steer() {
  if (following_ && !growth_.empty() && (fetcher_.endless() || fetcher_.leg_done())) {
    for (Itinerary& growth : std::exchange(growth_, {})) Adopt(std::move(growth));
    fetcher_.EndLeg();
  }
  while (fetcher_.leg_done() && chunks_.empty() && holders_ == 0 && (following_ || !legs_.empty())) {
    ARROW_RETURN_NOT_OK(fetcher_.BeginLeg(legs_.empty() ? nullptr : &legs_.front()));
    if (!legs_.empty()) legs_.pop_front();
  }
  return Status::OK();
}

void Feed::FetchAndDecode(std::unique_lock<std::mutex>& lock, MessageDecoder& decoder) {
  // It stays where it is until it has been decoded.
  Chunk& chunk = chunks_.emplace_back();
  polling_ = true;
  lock.unlock();
  std::vector<Fetched> fetched;
  const Status polled = fetcher_.Poll(fetched);
  lock.lock();
  polling_ = false;
  changed_.notify_all();
  lock.unlock();

  Result<Decoded> result = decoder.Decode(fetched);
  Decoded decoded = result.ok() ? *std::move(result) : Decoded{.failure = result.status()};
  decoded.failure &= polled;
  std::vector<Advance> advances;
  for (size_t i = 0; i < decoded.covered; ++i) {
    const auto& [message, split, at_end, next] = fetched[i];
    if (i + 1 < decoded.covered && fetched[i + 1].split == split) continue;
    advances.push_back({split, next, message ? rd_kafka_message_timestamp(message.get(), nullptr) : -1, at_end});
  }
  fetched.clear();
  lock.lock();
  chunk = {std::move(decoded), std::move(advances)};
  changed_.notify_all();
}

Result<SplitReader::Step> Feed::Next(MessageDecoder& decoder, std::vector<int32_t>& held) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  std::unique_lock lock(mutex_);
  Release(held);
  for (bool worked = false;;) {
    if (!polling_ && failure_.ok()) failure_ = Steer();
    ARROW_RETURN_NOT_OK(failure_);
    if (CanDeliver()) return Deliver(held);
    if (worked) return SplitReader::Step();
    const bool leg_done = !polling_ && fetcher_.leg_done();
    if (leg_done && chunks_.empty() && legs_.empty() && !following_) return SplitReader::Step{.finished = true};
    if (!polling_ && !leg_done && chunks_.size() <= readers_) {
      FetchAndDecode(lock, decoder);
      worked = true;
    } else {
      worked = changed_.wait_until(lock, deadline) == std::cv_status::timeout;
    }
  }
}

Offsets Feed::offsets() const {
  const std::lock_guard lock(mutex_);
  Offsets offsets;
  for (const Split& split : splits_) offsets[split.partition] = split.next;
  return offsets;
}

std::vector<SplitSource::Split> Feed::splits() const {
  const std::lock_guard lock(mutex_);
  std::vector<SplitSource::Split> splits;
  splits.reserve(splits_.size());
  for (const Split& split : splits_) splits.push_back({split.partition.ToString(), split.at_end});
  return splits;
}

SourceProgress Feed::progress() const {
  const std::lock_guard lock(mutex_);
  SourceProgress progress{.lag = Duration(0), .rejected = rejects_.count()};
  if (offsets_passed_ < offsets_to_pass_) {
    progress.loaded_fraction = static_cast<double>(offsets_passed_) / static_cast<double>(offsets_to_pass_);
  }
  const TimePoint now = clock_.Now();
  for (const Split& split : splits_) {
    if (!split.at_end && split.time_ms >= 0)
      progress.lag = std::max(*progress.lag, now - TimePoint(Duration(split.time_ms)));
  }
  return progress;
}

}  // namespace aglet::kafka
