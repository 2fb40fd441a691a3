#include "connectors/kafka/client.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <sasl/sasl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/java_regex.h"
#include "base/library_folder.h"
#include "base/outage.h"
#include "base/secrets.h"
#include "storage/backoff.h"

namespace aglet::kafka {
namespace {

using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

constexpr int kPollMs = 20;
constexpr Duration kRequestTimeout{12'000};  // longer than a connection may take
constexpr int kRoundsAtFirstContact = 3;     // of all the addresses

// Of the memory budget. A fetch is small because it is measured compressed, and each of its messages then takes some
// 400 bytes more. All partitions share one queue, so their number does not matter.
void SizeFetches(int64_t memory_bytes, std::map<std::string, std::string>& properties) {
  const std::string fetch_bytes = std::to_string(std::clamp<int64_t>(memory_bytes / 1024, 64 << 10, 16 << 20));
  properties["fetch.max.bytes"] = properties["max.partition.fetch.bytes"] = fetch_bytes;
  properties["message.max.bytes"] = fetch_bytes;  // only has to be no greater: a larger message is still fetched
  properties["queued.max.messages.kbytes"] = std::to_string(std::clamp<int64_t>(memory_bytes / 64 >> 10, 256, 1 << 18));
  properties["queued.min.messages"] = std::to_string(std::clamp<int64_t>(memory_bytes >> 15, 1024, 1 << 20));
}

constexpr std::pair<const char*, const char*> kFixedProperties[] = {
    {"auto.commit.enable", "false"},       {"auto.offset.reset", "error"},   {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"}, {"enable.metrics.push", "false"}, {"enable.partition.eof", "true"},
    {"fetch.error.backoff.ms", "100"},     {"fetch.queue.backoff.ms", "5"},  {"fetch.wait.max.ms", "50"},
    {"socket.keepalive.enable", "true"}};

Status StatusOf(rd_kafka_resp_err_t error, std::string_view subject) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return Status::OK();
  constexpr rd_kafka_resp_err_t kLasting[] = {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                                              RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
                                              RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED,
                                              RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION,
                                              RD_KAFKA_RESP_ERR_INVALID_GROUP_ID,
                                              RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID,
                                              RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE,
                                              RD_KAFKA_RESP_ERR__INVALID_ARG};
  const auto code = std::ranges::count(kLasting, error) > 0 ? arrow::StatusCode::Invalid : arrow::StatusCode::IOError;
  const char* cause =
      error == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ? "other consumers are its members" : rd_kafka_err2str(error);
  return AsOutage({code, absl::StrCat(subject, subject.empty() ? "" : ": ", cause)});
}

PartitionList ListOf(const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset = offset;
  }
  return list;
}

PartitionList ListOf(std::span<const Partition> partitions, int64_t offset) {
  Offsets offsets;
  for (const Partition& partition : partitions) offsets[partition] = offset;
  return ListOf(offsets);
}

// The array that one of librdkafka's accessors gives.
template <typename Item, typename Owner>
std::span<const Item*> ItemsOf(const Item** (*accessor)(const Owner*, size_t*), const Owner* owner) {
  size_t count = 0;
  const Item** items = accessor(owner, &count);
  return {items, count};
}

Result<Offsets> OffsetsOf(std::span<const rd_kafka_group_result_t*> groups) {
  Offsets offsets;
  for (const rd_kafka_group_result_t* group : groups) {
    ARROW_RETURN_NOT_OK(StatusOf(rd_kafka_error_code(rd_kafka_group_result_error(group)), ""));
    const rd_kafka_topic_partition_list_t* list = rd_kafka_group_result_partitions(group);
    for (const rd_kafka_topic_partition_t& item : std::span(list->elems, list->cnt)) {
      ARROW_RETURN_NOT_OK(StatusOf(item.err, ""));
      if (item.offset >= 0) offsets[{item.topic, item.partition}] = item.offset;
    }
  }
  return offsets;
}

// Kafka shows an id in the URL-safe alphabet.
std::string IdText(const rd_kafka_Uuid_t* id) {
  if (rd_kafka_Uuid_most_significant_bits(id) == 0 && rd_kafka_Uuid_least_significant_bits(id) == 0) return "";
  return absl::StrReplaceAll(rd_kafka_Uuid_base64str(id), {{"+", "-"}, {"/", "_"}});
}

}  // namespace

Result<std::unique_ptr<Client>> Client::Open(ClientSettings settings, int64_t memory_bytes) {
  static std::once_flag plugins;
  std::call_once(plugins, [] {
    sasl_set_path(SASL_PATH_TYPE_PLUGIN, (FolderOfLibrary(&sasl_set_path) / "sasl2").string().data());
  });
  SizeFetches(memory_bytes, settings.properties);
  settings.properties.insert(std::begin(kFixedProperties), std::end(kFixedProperties));
  if (settings.keytab_login) ARROW_RETURN_NOT_OK(LogInThisThread(*settings.keytab_login));
  std::unique_ptr<Client> client(new Client(std::move(settings)));

  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  std::array<char, 512> error{};
  for (const auto& [name, value] : client->settings_.properties) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size()) == RD_KAFKA_CONF_OK)
      continue;
    return Status::Invalid("the property ", name, " is wrong",
                           IsSecretKey(name) ? "" : absl::StrCat(": ", error.data()));
  }
  rd_kafka_conf_set_opaque(conf.get(), client.get());
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);
  rd_kafka_conf_set_error_cb(conf.get(), OnError);
  if (client->settings_.keytab_login) rd_kafka_conf_set_socket_cb(conf.get(), OnSocket);
  client->handle_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), error.data(), error.size()));
  if (!client->handle_) return Status::Invalid("the properties are wrong: ", error.data());
  std::ignore = conf.release();  // the handle has taken it
  return client;
}

void Client::OnError(rd_kafka_t* /*handle*/, int error, const char* reason, void* client) {
  Client& self = *static_cast<Client*>(client);
  const std::lock_guard lock(self.mutex_);
  if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    ++self.times_all_down_;
  } else if (!self.refused_ || self.surveyed_) {
    self.trouble_ = reason;
    self.refused_ = error == RD_KAFKA_RESP_ERR__AUTHENTICATION || error == RD_KAFKA_RESP_ERR__SSL;
  }
}

// Called on a broker's thread before each connection, whose login then finds fresh tickets, or fails for want of them.
int Client::OnSocket(int domain, int type, int protocol, void* client) {
  std::ignore = LogInThisThread(*static_cast<Client*>(client)->settings_.keytab_login);
  return socket(domain, type | SOCK_CLOEXEC, protocol);
}

std::string Client::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

Status Client::CheckFirstContact() const {
  const std::lock_guard lock(mutex_);
  if (surveyed_) return Status::OK();
  if (refused_) return Status::Invalid("cannot log in to Kafka at ", servers(), ": ", trouble_);
  if (times_all_down_ < kRoundsAtFirstContact) return Status::OK();
  return Outage("cannot reach Kafka at ", servers(), ": ", trouble_,
                "; check 'properties.bootstrap.servers' and 'properties.security.protocol'");
}

Status Client::Request(const Patience& patience, const Send& send, const Receive& receive) {
  for (Backoff backoff(patience.time, patience.stop);;) {
    const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue(rd_kafka_queue_new(handle()));
    const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
        rd_kafka_AdminOptions_new(handle(), RD_KAFKA_ADMIN_OP_ANY));
    const auto timeout_ms = static_cast<int>(std::min(patience.time, kRequestTimeout).count());
    rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout_ms, nullptr, 0);
    send(options.get(), queue.get());
    Owned<rd_kafka_event_t, rd_kafka_event_destroy> answer;
    while (!answer) {
      rd_kafka_poll(handle(), 0);
      ARROW_RETURN_NOT_OK(CheckFirstContact());
      if (patience.stop.stop_requested()) return Status::Cancelled("stopped");
      answer.reset(rd_kafka_queue_poll(queue.get(), kPollMs));
    }
    Status status = StatusOf(rd_kafka_event_error(answer.get()), "");
    if (status.ok()) status = receive(answer.get());
    if (!status.IsIOError()) return status;
    if (backoff.Wait()) continue;
    const std::string cause = trouble();
    return Outage("Kafka at ", servers(), " does not answer: ", status.message(), cause.empty() ? "" : "; ", cause);
  }
}

Result<std::vector<std::string>> Client::MatchingTopics(const std::string& pattern) {
  ARROW_ASSIGN_OR_RAISE(JavaRegex regex, JavaRegex::Make("^(?:" + pattern + ")$"));
  const rd_kafka_metadata_t* given = nullptr;
  const auto error = rd_kafka_metadata(handle(), /*all_topics=*/1, nullptr, &given, kRequestTimeout.count());
  ARROW_RETURN_NOT_OK(StatusOf(error, "listing the topics"));
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(given);
  std::vector<std::string> topics;
  for (const rd_kafka_metadata_topic_t& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    ARROW_ASSIGN_OR_RAISE(const bool matches, regex.Find(topic.topic));
    if (matches) topics.emplace_back(topic.topic);
  }
  return topics;
}

Result<Survey> Client::TakeSurvey(std::vector<std::string> topics, const std::string& pattern,
                                  const Patience& patience) {
  Survey survey;
  ARROW_RETURN_NOT_OK(Request(
      patience, [&](auto* options, auto* queue) { rd_kafka_DescribeCluster(handle(), options, queue); },
      [&](rd_kafka_event_t* answer) {
        const char* id = rd_kafka_DescribeCluster_result_cluster_id(answer);
        survey.cluster = id != nullptr ? id : "";
        return pattern.empty() ? Status::OK() : MatchingTopics(pattern).Value(&topics);
      }));
  surveyed_ = true;
  if (topics.empty()) return survey;

  std::vector<const char*> names(topics.size());
  std::ranges::transform(topics, names.begin(), &std::string::c_str);
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> collection(
      rd_kafka_TopicCollection_of_topic_names(names.data(), names.size()));
  ARROW_RETURN_NOT_OK(Request(
      patience,
      [&](auto* options, auto* queue) { rd_kafka_DescribeTopics(handle(), collection.get(), options, queue); },
      [&](rd_kafka_event_t* answer) {
        for (const auto* topic : ItemsOf(rd_kafka_DescribeTopics_result_topics, answer)) {
          const std::string name = rd_kafka_TopicDescription_name(topic);
          const auto error = rd_kafka_error_code(rd_kafka_TopicDescription_error(topic));
          if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
            if (pattern.empty()) return Status::Invalid("Kafka at ", servers(), " has no topic ", name);
            continue;
          }
          ARROW_RETURN_NOT_OK(StatusOf(error, "topic " + name));
          if (!pattern.empty() && rd_kafka_TopicDescription_is_internal(topic) != 0) continue;
          survey.topics[name] = {IdText(rd_kafka_TopicDescription_topic_id(topic)),
                                 static_cast<int32_t>(ItemsOf(rd_kafka_TopicDescription_partitions, topic).size())};
        }
        return Status::OK();
      }));
  return survey;
}

Result<Client::Found> Client::FindOffsets(std::span<const Partition> partitions, int64_t time_ms,
                                          const Patience& patience, bool with_open) {
  Found found;
  if (partitions.empty()) return found;
  const bool committed =
      !with_open && absl::EqualsIgnoreCase(settings_.properties.at("isolation.level"), "read_committed");
  const PartitionList list = ListOf(partitions, time_ms);
  ARROW_RETURN_NOT_OK(Request(
      patience,
      [&](auto* options, auto* queue) {
        rd_kafka_AdminOptions_set_isolation_level(
            options, committed ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED);
        rd_kafka_ListOffsets(handle(), list.get(), options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        for (const auto* info : ItemsOf(rd_kafka_ListOffsets_result_infos, answer)) {
          const rd_kafka_topic_partition_t& item = *rd_kafka_ListOffsetsResultInfo_topic_partition(info);
          const Partition partition{item.topic, item.partition};
          ARROW_RETURN_NOT_OK(StatusOf(item.err, partition.ToString()));
          if (item.offset < 0) continue;
          found.offsets[partition] = item.offset;
          found.timestamps[partition] = rd_kafka_ListOffsetsResultInfo_timestamp(info);
        }
        const bool whole = time_ms >= 0 || found.offsets.size() == partitions.size();
        return whole ? Status::OK() : Status::IOError("a partition has no leader");
      }));
  return found;
}

Result<Offsets> Client::GroupOffsets(const std::string& group, std::span<const Partition> partitions) {
  Offsets offsets;
  if (partitions.empty()) return offsets;
  const Owned<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> request(
      rd_kafka_ListConsumerGroupOffsets_new(group.c_str(), ListOf(partitions, RD_KAFKA_OFFSET_INVALID).get()));
  std::array requests{request.get()};
  const Status status = Request(
      {},
      [&](auto* options, auto* queue) {
        rd_kafka_ListConsumerGroupOffsets(handle(), requests.data(), 1, options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        return OffsetsOf(ItemsOf(rd_kafka_ListConsumerGroupOffsets_result_groups, answer)).Value(&offsets);
      });
  ARROW_RETURN_NOT_OK(Annotate(status, "group " + group));
  return offsets;
}

Status Client::SetGroupOffsets(const std::string& group, const Offsets& offsets, const Patience& patience) {
  const Owned<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> request(
      rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), ListOf(offsets).get()));
  std::array requests{request.get()};
  return Request(
      patience,
      [&](auto* options, auto* queue) {
        rd_kafka_AlterConsumerGroupOffsets(handle(), requests.data(), 1, options, queue);
      },
      [&](rd_kafka_event_t* answer) {
        return OffsetsOf(ItemsOf(rd_kafka_AlterConsumerGroupOffsets_result_groups, answer)).status();
      });
}

}  // namespace aglet::kafka
