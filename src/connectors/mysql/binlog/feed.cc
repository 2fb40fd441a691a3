#include "connectors/mysql/binlog/feed.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "base/chance.h"
#include "connectors/mysql/backoff.h"
#include "connectors/mysql/binlog/roster.h"
#include "connectors/mysql/binlog/status.h"
#include "connectors/mysql/binlog/stream.h"

namespace aglet::mysql {
namespace {

// How soon the stream notices what subscribers want.
constexpr Duration kSteerInterval{10};

// A way of logging in to a server. It outlives its feeds, so that each new one makes the server drop what is left of
// the last at once, and not only when a heartbeat fails.
struct Login {
  Endpoint endpoint;
  std::string server_name;
  uint64_t reader_id = RandomBits();
  std::mutex in_use;
  std::weak_ptr<Feed> feed;
};

}  // namespace

class Feed {
 public:
  static std::shared_ptr<Feed> For(const FeedSettings& settings);

  Feed(const FeedSettings& settings, Login& login)
      : settings_(settings),
        login_(login),
        store_(settings.memory_bytes / 40),
        router_(store_, head_.gtids),
        roster_(router_, head_, settings.memory_bytes),
        backoff_(settings.endpoint.timeout) {
    roster_.endpoint = settings.endpoint;
    thread_ = std::jthread([this] { Run(); });
  }

  ~Feed() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
  }

 private:
  friend class Subscription;
  friend Result<uint32_t> FileCreated(const FeedSettings&, const BinlogPosition&, std::string);

  void Run();
  // Waits until there is something to do. None if the stream is to be read on.
  std::optional<BinlogPosition> AwaitCourse();
  Status Connect(const BinlogPosition& from);
  // Reads until it is time to steer.
  Status Pump();
  Status OnBoundary(const Event& event, Router::Outcome outcome);
  Status Publish(const Event& event);
  Status OnUnknownXa();
  void Disconnect();
  void OnError(const Status& error);
  // With the lock held.
  void Tell() {
    has_news_ = true;
    changed_.notify_one();
  }

  const FeedSettings settings_;
  Login& login_;
  BlockStore store_;

  std::mutex mutex_;  // guards head_, which only the feed's thread changes, and roster_
  std::condition_variable changed_;
  std::atomic<bool> has_news_ = false;
  std::atomic<bool> stopping_ = false;
  Mark head_;
  Router router_;
  Roster roster_;

  // The rest is the thread's own.
  Backoff backoff_;
  std::unique_ptr<BinlogStream> stream_;
  std::optional<Roster::Pass> pass_;  // once the stream has named its file
  std::set<BinlogFile> files_;
  const BinlogFile* file_ = nullptr;  // none from a rotation until the next file's first event
  TransactionEnd boundary_;
  std::vector<Gtid> unpublished_;
  BinlogPosition quiet_since_;     // the end of the last transaction
  BinlogPosition unbroken_since_;  // prepared work is known from here on
  BinlogPosition end_at_connection_;
  std::optional<GtidSet> gtids_at_connection_;
  std::optional<BinlogPosition> look_back_from_;
  std::optional<BinlogPosition> look_back_until_;
  bool server_replaced_ = false;
  std::jthread thread_;
};

std::shared_ptr<Feed> Feed::For(const FeedSettings& settings) {
  static std::mutex mutex;
  static auto& logins = *new std::deque<Login>();
  Endpoint endpoint = settings.endpoint;
  endpoint.timeout = {};
  if (endpoint.tls != TlsMode::kVerifyIdentity) endpoint.host = endpoint.Place();
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find_if(
      logins, [&](const Login& it) { return it.endpoint == endpoint && it.server_name == settings.server_name; });
  Login& login = found != logins.end() ? *found : logins.emplace_back(endpoint, settings.server_name);
  std::shared_ptr<Feed> feed = login.feed.lock();
  if (!feed) login.feed = feed = std::make_shared<Feed>(settings, login);
  return feed;
}

void Feed::Run() {
  const std::lock_guard turn(login_.in_use);
  while (!stopping_) {
    const std::optional<BinlogPosition> target = look_back_from_ ? std::exchange(look_back_from_, {}) : AwaitCourse();
    if (stopping_ || (target && !backoff_.Wait())) continue;
    Status status = target ? Connect(*target) : Status::OK();
    if (status.ok()) status = Pump();
    if (!status.ok()) OnError(status);
  }
  stream_.reset();
}

std::optional<BinlogPosition> Feed::AwaitCourse() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    has_news_ = false;
    roster_.Update();
    if (pass_) {
      roster_.Admit(quiet_since_);
      pass_->looking_back = look_back_until_ && head_.position <= *look_back_until_;
    }
    Roster::Course course = roster_.Steer(pass_);
    if (course.move_to) look_back_until_.reset();
    if (course.move_to || course.read) return std::move(course.move_to);
    changed_.wait_for(lock, kStepTime, [&] { return has_news_ || stopping_; });
  }
  return std::nullopt;
}

void Feed::Disconnect() {
  const std::lock_guard lock(mutex_);
  roster_.ParkAll(pass_ && pass_->caught_up);
  stream_.reset();
  pass_.reset();
  file_ = nullptr;
  unpublished_.clear();
  router_.Restart(/*same_place=*/true);
}

Status Feed::Connect(const BinlogPosition& from) {
  Disconnect();
  if (from != head_.position) {
    router_.Restart(/*same_place=*/false);
    unbroken_since_ = from;
  }
  quiet_since_ = from;
  {
    const std::lock_guard lock(mutex_);
    head_ = {.position = from};
  }
  ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(settings_.endpoint));
  server_replaced_ = connection->server_name() != settings_.server_name;
  if (server_replaced_) return Outage("another MySQL server now answers at ", settings_.endpoint.Address());
  ARROW_ASSIGN_OR_RAISE(const auto visible,
                        VisiblePosition().Await(*connection, SteadyNow() + std::chrono::seconds(1)));
  gtids_at_connection_ = visible ? visible->gtids : std::nullopt;
  ARROW_ASSIGN_OR_RAISE(end_at_connection_, BinlogEnd(*connection));
  return BinlogStream::Open(std::move(connection), from, login_.reader_id, settings_.server_id,
                            settings_.endpoint.timeout)
      .Value(&stream_);
}

Status Feed::Pump() {
  const SteadyTime deadline = SteadyNow() + kSteerInterval;
  bool between = pass_.has_value();
  Event event;
  while (!stopping_) {
    ARROW_ASSIGN_OR_RAISE(const bool found, stream_->Next(kSteerInterval, event));
    if (!found || event.is_heartbeat()) {
      if (found) backoff_.Reset();
      if (!between) continue;
      const std::lock_guard lock(mutex_);
      head_.at_end = pass_->caught_up;
      break;
    }
    // One who subscribed while the stream waited must not miss this transaction.
    if (between && has_news_) {
      const std::lock_guard lock(mutex_);
      roster_.Update();
      roster_.Admit(quiet_since_);
    }
    ARROW_ASSIGN_OR_RAISE(const Router::Outcome outcome,
                          router_.OnEvent(event, stream_->decoder().origin_server(), boundary_));
    between = false;
    if (outcome == Router::Outcome::kInside) continue;
    ARROW_RETURN_NOT_OK(OnBoundary(event, outcome));
    if (!stream_) break;
    between = file_ != nullptr && boundary_.offset <= UINT32_MAX;
    if (between && (has_news_ || SteadyNow() >= deadline)) break;
  }
  return Status::OK();
}

Status Feed::OnBoundary(const Event& event, Router::Outcome outcome) {
  const BinlogPosition& position = stream_->decoder().position();
  if (outcome == Router::Outcome::kUnknownXa) ARROW_RETURN_NOT_OK(OnUnknownXa());
  if (!stream_) return Status::OK();
  if (event.type == EventType::kRotate) file_ = nullptr;
  if (event.type == EventType::kFormatDescription) file_ = &*files_.insert({position.file, event.unix_seconds}).first;
  if (file_ == nullptr) return Status::OK();
  boundary_ = {file_, position.offset};
  if (outcome != Router::Outcome::kBetween) {
    unpublished_.push_back(router_.gtid());
    quiet_since_ = position;
    backoff_.Reset();
  }
  // No stream can start past 4 GB, so what ends there is handed on once the next file has begun.
  return position.offset <= UINT32_MAX ? Publish(event) : Status::OK();
}

Status Feed::Publish(const Event& event) {
  const Event end{.type = EventType::kEnd, .body = {reinterpret_cast<const char*>(&boundary_), sizeof boundary_}};
  for (Router::Inbox* inbox : router_.touched()) ARROW_RETURN_NOT_OK(inbox->pending.Append(end));

  const std::lock_guard lock(mutex_);
  if (event.type == EventType::kFormatDescription) {
    head_.position.file = file_->name;
    head_.file_created = file_->created;
    roster_.NoteFile(*file_);
  }
  head_.position.offset = boundary_.offset;
  head_.unix_seconds = std::max(head_.unix_seconds, event.unix_seconds);
  head_.at_end = false;
  for (const Gtid& gtid : unpublished_) {
    if (gtid.source != nullptr) head_.gtids.Add(*gtid.source, gtid.number, gtid.number);
    head_.has_all_gtids &= gtid.source != nullptr;
  }
  unpublished_.clear();
  const bool is_first = !pass_;
  if (is_first) pass_ = {.began = SteadyNow()};
  if (!pass_->caught_up && head_.position >= end_at_connection_) {
    pass_->caught_up = true;
    head_.has_all_gtids = gtids_at_connection_.has_value();
    if (gtids_at_connection_) head_.gtids.Add(*gtids_at_connection_);
  }
  for (Router::Inbox* inbox : router_.touched()) {
    ARROW_RETURN_NOT_OK(
        roster_.Deliver(static_cast<Subscriber&>(*inbox), store_.spilled_bytes() > settings_.memory_bytes));
  }
  router_.touched().clear();
  if (is_first || roster_.IsExpected(head_.position)) roster_.Admit(quiet_since_);
  roster_.WakeArrived();
  return Status::OK();
}

// The work was prepared before the stream began. So the stream begins again further back, each time twice as far.
Status Feed::OnUnknownXa() {
  {
    const std::lock_guard lock(mutex_);
    if (!roster_.AnyStartedFollower()) {
      roster_.ParkAll(/*live=*/false);
      return Status::OK();
    }
  }
  ARROW_ASSIGN_OR_RAISE(const auto connection, Connection::Open(settings_.endpoint));
  ARROW_ASSIGN_OR_RAISE(const std::vector<BinlogPosition> files, ListBinlogs(*connection));
  const auto known = std::ranges::find(files, unbroken_since_.file, &BinlogPosition::file);
  const bool from_start = unbroken_since_.offset == kFirstEventOffset;
  if (known == files.end() || (from_start && known == files.begin())) return router_.PassOnUnknownXa();
  const auto further = from_start ? std::min(known - files.begin(), files.end() - known) : 0;
  look_back_from_ = {(known - further)->file, kFirstEventOffset};
  look_back_until_ = head_.position;
  Disconnect();
  return Status::OK();
}

void Feed::OnError(const Status& error) {
  const bool was_reading = pass_.has_value();
  const bool was_looking_back = look_back_until_ && head_.position < *look_back_until_;
  Disconnect();
  if (!server_replaced_ && backoff_.Absorb(error).ok()) return;
  backoff_.Reset();
  if (error.IsIOError() || error.IsCapacityError()) {
    const std::lock_guard lock(mutex_);
    return roster_.Fail(nullptr, [&](const Subscriber&) { return error; }, server_replaced_);
  }
  const BinlogPosition position = was_looking_back ? *look_back_until_ : head_.position;
  const auto connection = Connection::Open(settings_.endpoint);
  const bool gone = connection.ok() && !HasPosition(**connection, position).ValueOr(true);
  const std::lock_guard lock(mutex_);
  roster_.Fail(connection.ok() ? &position : nullptr, [&](const Subscriber& subscriber) {
    if (gone) return Gone(settings_.endpoint, position.ToString(), subscriber.subject);
    return was_reading ? Annotate(error, "binlog " + position.ToString()) : error;
  });
}

Subscription::Subscription(const FeedSettings& settings, TableFilter filter, std::string subject, Need need)
    : feed_(Feed::For(settings)), subscriber_(std::make_shared<Subscriber>(std::move(filter), feed_->store_)) {
  subscriber_->subject = std::move(subject);
  subscriber_->brief = need == Need::kBrief;
  const std::lock_guard lock(feed_->mutex_);
  feed_->roster_.Add(subscriber_);
  feed_->Tell();
}

Subscription::~Subscription() {
  const std::lock_guard lock(feed_->mutex_);
  subscriber_->closed = true;
  feed_->Tell();
}

void Subscription::Start(const BinlogPosition& position, uint32_t file_created, bool between) {
  const std::lock_guard lock(feed_->mutex_);
  subscriber_->start = position;
  subscriber_->next_file_created = file_created;
  subscriber_->starts_between = between;
  feed_->roster_.TryStartAtOnce(*subscriber_);
  feed_->Tell();
}

Status Subscription::Refill() {
  const std::lock_guard lock(feed_->mutex_);
  Subscriber& subscriber = *subscriber_;
  if (!subscriber.started) return Status::OK();
  if (subscriber.failure.IsCapacityError()) return subscriber.failure;  // its queue may have a hole
  const bool was_hungry = feed_->roster_.IsHungry(subscriber);
  std::string().swap(block_);
  ARROW_ASSIGN_OR_RAISE(block_, subscriber.queue.TakeFront());
  rest_ = block_;
  if (!was_hungry && feed_->roster_.IsHungry(subscriber)) feed_->Tell();
  if (!rest_.empty()) return Status::OK();
  if (subscriber.following) {
    mark_ = feed_->head_;
  } else {
    mark_ = subscriber.parked_at;
  }
  return subscriber.failure;
}

void Subscription::Wait(SteadyTime deadline, const BinlogPosition* position) {
  std::unique_lock lock(feed_->mutex_);
  Subscriber& subscriber = *subscriber_;
  subscriber.awaited = position;
  subscriber.waiting = true;
  if (position != nullptr) feed_->roster_.Await(*position);
  subscriber.ready.wait_until(lock, deadline, [&] {
    if (!subscriber.started) return false;
    const BinlogPosition& reached = subscriber.following ? feed_->head_.position : subscriber.next;
    return !subscriber.failure.ok() || subscriber.queue.bytes() > Spool::kBlockBytes ||
           (position != nullptr && (subscriber.following || subscriber.parked_at) && *position <= reached);
  });
  subscriber.awaited = nullptr;
  subscriber.waiting = false;
}

bool Subscription::server_replaced() const {
  const std::lock_guard lock(feed_->mutex_);
  return subscriber_->server_replaced;
}

Result<uint32_t> FileCreated(const FeedSettings& settings, const BinlogPosition& position, std::string subject) {
  Subscription probe(
      settings, [](std::string_view, std::string_view) { return false; }, std::move(subject),
      Subscription::Need::kBrief);
  const auto known = [&] {
    const std::lock_guard lock(probe.feed_->mutex_);
    return probe.feed_->roster_.FileCreated(position.file);
  };
  if (known() == 0) probe.Start(position, 0, /*between=*/false);
  for (Event event; known() == 0 && !probe.mark();) {
    probe.Wait(SteadyNow() + kStepTime, &position);
    ARROW_RETURN_NOT_OK(probe.Next(event));
  }
  return known();
}

Status Gone(const Endpoint& endpoint, std::string_view position, std::string_view subject) {
  return Status::Invalid("the binlog of MySQL at ", endpoint.Address(), " no longer has ", position, ", from where ",
                         subject, " is to be read: it was purged or reset. ", kWayOn);
}

}  // namespace aglet::mysql
