#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>

namespace aglet::kafka {

struct Partition {
  std::string topic;
  int32_t number = 0;

  auto operator<=>(const Partition&) const = default;

  std::string ToString() const { return "topic " + topic + ", partition " + std::to_string(number); }
};

using Offsets = std::map<Partition, int64_t>;

struct Topic {
  std::string id;  // empty before Kafka 2.8
  int32_t partitions = 0;

  bool operator==(const Topic&) const = default;
};

// What a cluster says of itself and of the topics that a table reads.
struct Survey {
  std::string cluster;
  std::map<std::string, Topic> topics;

  bool operator==(const Survey&) const = default;
};

}  // namespace aglet::kafka
