#include "connectors/kafka/fetcher.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/change_batch.h"
#include "base/outage.h"
#include "base/quantity_text.h"
#include "connectors/kafka/position.h"

namespace aglet::kafka {
namespace {

constexpr int kWaitMs = 20;
constexpr size_t kMessagesAtOnce = 512;

// librdkafka goes on after these. After others it may have skipped messages.
constexpr rd_kafka_resp_err_t kPassingErrors[] = {RD_KAFKA_RESP_ERR__TRANSPORT,
                                                  RD_KAFKA_RESP_ERR__TIMED_OUT,
                                                  RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
                                                  RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC,
                                                  RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                                                  RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID,
                                                  RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                                                  RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT};

Status NoSuchOffset(const Partition& partition, int64_t offset) {
  return Status::Invalid("offset ", offset, " of ", partition.ToString(),
                         " is gone: it has expired, or the topic was cut short or made anew. ", WayPastLoss());
}

}  // namespace

Fetcher::Fetcher(Client& client, int64_t most_bytes, Duration stall_timeout)
    : client_(client),
      most_bytes_(most_bytes),
      stall_timeout_(stall_timeout),
      queue_(rd_kafka_queue_new(client.handle())) {}

void Fetcher::EndLeg() {
  endless_ = false;
  for (Split& split : splits_) Stop(split);
}

void Fetcher::Add(const Partition& partition, int64_t offset) {
  auto& topic = topics_[partition.topic];
  if (!topic) topic.reset(rd_kafka_topic_new(client_.handle(), partition.topic.c_str(), nullptr));
  indices_[{topic.get(), partition.number}] = static_cast<int32_t>(splits_.size());
  splits_.push_back({partition, topic.get(), offset});
}

void Fetcher::Stop(Split& split) {
  if (!std::exchange(split.fetching, false)) return;
  rd_kafka_consume_stop(split.topic, split.partition.number);
  --unfinished_;
}

Status Fetcher::BeginLeg(const Offsets* ends) {
  endless_ = ends == nullptr;
  progressed_ = SteadyClock::now();
  for (Split& split : splits_) {
    split.end = endless_ ? INT64_MAX : ends->contains(split.partition) ? ends->at(split.partition) : 0;
    if (split.next >= split.end) continue;
    if (split.topic == nullptr ||
        rd_kafka_consume_start_queue(split.topic, split.partition.number, split.next, queue_.get()) != 0) {
      return Status::IOError("cannot read ", split.partition.ToString(), ": ", rd_kafka_err2str(rd_kafka_last_error()));
    }
    split.fetching = true;
    split.at_end = false;
    ++unfinished_;
  }
  return Status::OK();
}

Status Fetcher::Take(Message message, std::vector<Fetched>& fetched) {
  const rd_kafka_resp_err_t error = message->err;
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR && std::ranges::count(kPassingErrors, error) > 0) return Status::OK();
  const auto found = indices_.find({message->rkt, message->partition});
  if (found == indices_.end()) return Status::IOError(rd_kafka_message_errstr(message.get()));
  const int32_t index = found->second;
  Split& split = splits_[index];
  if (!split.fetching) return Status::OK();

  split.at_end = error == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR && !split.at_end && error != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    return Status::IOError(split.partition.ToString(), ", offset ", split.next, ": ",
                           rd_kafka_message_errstr(message.get()));
  }
  if (error == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || message->offset < split.next) {
    return NoSuchOffset(split.partition, split.next);
  }
  if (split.at_end || message->offset >= split.end) {
    split.next = std::min(message->offset, split.end);
    message.reset();
  } else {
    split.next = message->offset + 1;
  }
  fetched.push_back({std::move(message), index, split.at_end, split.next});
  if (split.next >= split.end) Stop(split);
  return Status::OK();
}

Status Fetcher::CheckProgress() const {
  const std::string cause = client_.trouble();
  // librdkafka would ask for it again and again.
  if (absl::StrContains(cause, "receive.message.max.bytes")) return Status::Invalid("a message is too large: ", cause);
  if (endless_ || SteadyClock::now() - progressed_ < stall_timeout_) return Status::OK();
  const auto stalled =
      std::ranges::find_if(splits_, [](const Split& split) { return split.fetching && !split.at_end; });
  if (stalled == splits_.end()) return Status::OK();
  return Outage(stalled->partition.ToString(), " has not given offset ", stalled->next, " in ",
                DurationText(stall_timeout_), cause.empty() ? "" : ": ", cause);
}

Status Fetcher::Poll(std::vector<Fetched>& fetched) {
  std::array<rd_kafka_message_t*, kMessagesAtOnce> messages{};
  Status status;
  int64_t bytes = 0;
  for (int wait_ms = kWaitMs; status.ok() && !leg_done() && bytes < most_bytes_ && std::ssize(fetched) < kBatchRows;
       wait_ms = 0) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), wait_ms, messages.data(), messages.size());
    for (rd_kafka_message_t* taken : std::span(messages).first(std::max<ssize_t>(count, 0))) {
      Message message(taken);
      bytes += static_cast<int64_t>(message->len + message->key_len);
      if (status.ok()) status = Take(std::move(message), fetched);
    }
    if (count < std::ssize(messages)) break;
  }
  if (!fetched.empty()) progressed_ = SteadyClock::now();
  if (!fetched.empty() || !status.ok()) return status;
  rd_kafka_poll(client_.handle(), 0);
  return CheckProgress();
}

}  // namespace aglet::kafka
