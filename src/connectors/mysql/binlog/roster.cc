#include "connectors/mysql/binlog/roster.h"

#include <algorithm>
#include <utility>

namespace aglet::mysql {
namespace {

// How long the stream stays where it is while others wait elsewhere.
constexpr Duration kTurn{2'000};
constexpr Duration kBriefTurn{200};
// Between the start of one job of a series and the opening of the next.
constexpr Duration kSeriesGap{150};
// A gap that is quicker to read than to jump.
constexpr uint64_t kNearBytes = uint64_t{16} << 20;

void KeepEarliest(const Subscriber*& earliest, const Subscriber& subscriber) {
  if (earliest == nullptr || subscriber.next < earliest->next) earliest = &subscriber;
}

void KeepEarliest(std::optional<BinlogPosition>& earliest, const BinlogPosition& position) {
  if (!earliest || position < *earliest) earliest = position;
}

}  // namespace

Roster::Roster(Router& router, const Mark& head, int64_t memory_bytes)
    : router_(router), head_(head), room_bytes_(std::max(memory_bytes / 128, 4 * Spool::kBlockBytes)) {}

// A few are not worth a delay.
void Roster::Add(std::shared_ptr<Subscriber> subscriber) {
  constexpr int kLeastSeries = 3;
  if (!subscriber->brief) {
    const auto lasting = [](const auto& it) { return !it->brief && !it->closed; };
    const auto opening = [&](const auto& it) { return lasting(it) && !it->start; };
    in_series_ = std::ranges::count_if(subscribers_, lasting) >= kLeastSeries &&
                 (SteadyNow() - last_start_ < kSeriesGap || std::ranges::any_of(subscribers_, opening));
  }
  subscribers_.push_back(std::move(subscriber));
}

uint32_t Roster::FileCreated(const std::string& name) const {
  const auto found = files_.find(name);
  return found == files_.end() ? 0 : found->second;
}

bool Roster::WantsTurn(const Subscriber& subscriber) const {
  return subscriber.started && !subscriber.following && subscriber.failure.ok() && IsHungry(subscriber);
}

void Roster::Update() {
  std::erase_if(subscribers_, [&](const std::shared_ptr<Subscriber>& subscriber) {
    if (subscriber->closed && subscriber->routed) router_.Remove(*subscriber);
    return subscriber->closed;
  });
  for (const auto& subscriber : subscribers_) {
    if (!std::exchange(subscriber->routed, true)) router_.Add(*subscriber);
    if (subscriber->start && !subscriber->started) Start(*subscriber);
  }
}

bool Roster::TryStartAtOnce(Subscriber& subscriber) {
  if (!subscriber.brief) last_start_ = SteadyNow();
  const BinlogPosition& start = *subscriber.start;
  subscriber.started = subscriber.following && subscriber.starts_between && subscriber.collected_since <= start &&
                       start <= head_.position &&
                       (subscriber.next_file_created == 0 || subscriber.next_file_created == FileCreated(start.file));
  return subscriber.started;
}

void Roster::Start(Subscriber& subscriber) {
  if (TryStartAtOnce(subscriber)) return subscriber.ready.notify_one();
  subscriber.started = true;
  subscriber.next = *subscriber.start;
  subscriber.following = false;
  subscriber.queue.Clear();
}

bool Roster::CheckFile(Subscriber& subscriber) {
  const BinlogPosition& position = subscriber.next;
  if (subscriber.next_file_created == 0 || subscriber.next_file_created == FileCreated(position.file)) return true;
  subscriber.failure = Gone(endpoint, position.ToString(), subscriber.subject);
  subscriber.ready.notify_one();
  return false;
}

void Roster::Admit(const BinlogPosition& quiet_since) {
  next_turn_.reset();
  for (const auto& subscriber : subscribers_) {
    if (!subscriber->started && !subscriber->following) {
      subscriber->collected_since = head_.position;
      subscriber->following = true;
    }
    if (!WantsTurn(*subscriber) || subscriber->next < quiet_since) continue;
    if (subscriber->next > head_.position) {
      KeepEarliest(next_turn_, subscriber->next);
    } else if (CheckFile(*subscriber)) {
      Join(*subscriber);
    }
  }
}

void Roster::Join(Subscriber& subscriber) {
  subscriber.following = true;
  subscriber.parked_since.reset();
  if (subscriber.next == subscriber.start) subscriber.following_since = router_.transactions();
  if (subscriber.awaited != nullptr) subscriber.ready.notify_one();
}

void Roster::Park(Subscriber& subscriber) {
  subscriber.following = false;
  if (!subscriber.started) return subscriber.queue.Clear();
  subscriber.parked_at = head_;
  subscriber.parked_at->at_end = false;
  subscriber.next = head_.position;
  subscriber.next_file_created = head_.file_created;
}

void Roster::ParkAll(bool live) {
  for (const auto& subscriber : subscribers_) {
    if (!subscriber->following) continue;
    subscriber->was_live |= live && subscriber->started;
    Park(*subscriber);
  }
}

bool Roster::AnyStartedFollower() const {
  return std::ranges::any_of(subscribers_, [](const auto& it) { return it->started && it->following; });
}

Status Roster::Deliver(Subscriber& subscriber, bool scratch_is_full) {
  ARROW_RETURN_NOT_OK(subscriber.queue.Append(subscriber.pending));
  if (subscriber.waiting && subscriber.queue.bytes() > Spool::kBlockBytes) {
    subscriber.waiting = false;
    subscriber.ready.notify_one();
  }
  if (scratch_is_full && !HasRoom(subscriber)) {
    subscriber.was_live = false;
    Park(subscriber);
  }
  return Status::OK();
}

// The stream sweeps forward from the earliest who waits, and picks up the others on its way. It leaves a sweep early
// only for those who would be harmed by waiting: an open snapshot, and a job that was live.
Roster::Course Roster::Steer(const std::optional<Pass>& pass) {
  const SteadyTime now = SteadyNow();
  bool wanted_here = false;
  bool others_are_opening = in_series_ && now - last_start_ < kSeriesGap;
  bool waited_enough = false;
  const Subscriber *earliest = nullptr, *ahead = nullptr, *overdue = nullptr;
  for (const auto& subscriber : subscribers_) {
    wanted_here |= subscriber->started && subscriber->following && HasRoom(*subscriber);
    others_are_opening |= !subscriber->started && !subscriber->brief && now - subscriber->made_at < kTurn;
  }
  for (const auto& subscriber : subscribers_) {
    if (!WantsTurn(*subscriber)) continue;
    if (!subscriber->parked_since) subscriber->parked_since = now;
    const auto waited = now - *subscriber->parked_since;
    const Duration turn = subscriber->brief ? kBriefTurn : kTurn;
    const bool had_turn = pass && now - pass->began >= turn;
    KeepEarliest(earliest, *subscriber);
    if (pass && subscriber->next > head_.position) {
      KeepEarliest(ahead, *subscriber);
      if ((subscriber->brief || subscriber->was_live) && had_turn && waited >= turn) KeepEarliest(overdue, *subscriber);
    } else {
      waited_enough |= waited >= kTurn;
      if (subscriber->brief && (had_turn || !wanted_here)) KeepEarliest(overdue, *subscriber);
    }
  }
  if (pass && pass->looking_back) return {.read = wanted_here || earliest != nullptr};
  if (overdue != nullptr) return {.move_to = overdue->next};
  const bool read = wanted_here || ahead != nullptr;
  if (earliest != ahead && (waited_enough || !others_are_opening) &&
      (!read || pass->caught_up || now - pass->began >= kTurn)) {
    return {.move_to = earliest->next};
  }
  if (!wanted_here && ahead != nullptr &&
      (ahead->next.file != head_.position.file || ahead->next.offset > head_.position.offset + kNearBytes)) {
    return {.move_to = ahead->next};
  }
  return {.read = read};
}

void Roster::Await(const BinlogPosition& position) { KeepEarliest(first_awaited_, position); }

void Roster::WakeArrived() {
  if (!first_awaited_ || head_.position < *first_awaited_) return;
  first_awaited_.reset();
  for (const auto& subscriber : subscribers_) {
    if (subscriber->awaited == nullptr) continue;
    *subscriber->awaited <= head_.position ? subscriber->ready.notify_one() : Await(*subscriber->awaited);
  }
}

void Roster::Fail(const BinlogPosition* position, const std::function<Status(const Subscriber&)>& error,
                  bool server_replaced) {
  for (const auto& subscriber : subscribers_) {
    if (!subscriber->started || !subscriber->failure.ok()) continue;
    if (position != nullptr && subscriber->next != *position) continue;
    subscriber->failure = error(*subscriber);
    subscriber->server_replaced = server_replaced;
    subscriber->ready.notify_one();
  }
}

}  // namespace aglet::mysql
