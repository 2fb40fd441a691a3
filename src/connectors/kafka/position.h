// How far a table has read its topics, as a commit stores it. docs/on-disk.md gives the layout.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.h"
#include "connectors/kafka/partition.h"
#include "connectors/kafka/settings.h"

namespace aglet::kafka {

struct Position {
  struct TopicPlace {
    std::string id;
    std::vector<int64_t> offsets;  // of the next message of each partition
  };

  static Result<Position> FromJson(std::string_view text);
  std::string ToJson() const;

  std::string cluster;
  std::string servers;
  // A topic that is no longer read stays, so that it is not read twice if it comes back.
  std::map<std::string, TopicPlace> topics;
};

struct Resumed {
  std::string name;
  std::optional<Position> position;
};

// Finds the position of a table that reads these topics, which survives edits of their list or pattern. Fails if it
// belongs to another cluster at the same address.
Result<Resumed> FindPosition(const Positions& stored, const Settings& settings, const Survey& survey,
                             std::string_view servers);

// How to go on when messages that were not read are gone.
std::string WayPastLoss();

}  // namespace aglet::kafka
