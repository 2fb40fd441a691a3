// The options of a kafka or upsert-kafka table, checked as far as that can be done without a broker.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.h"

namespace aglet::kafka {

constexpr std::string_view kSkipLostOption = "aglet.skip-lost-messages";

// A place in each partition, at which to start or before which to stop.
struct Mark {
  enum class Kind { kGroup, kEarliest, kLatest, kTimestamp, kSpecific };

  Kind kind = Kind::kGroup;
  int64_t timestamp_ms = 0;
  std::map<int32_t, int64_t> offsets;  // by partition
};

// Which columns a message's key or value holds, and how.
struct PartSettings {
  std::string format;
  std::string option_prefix;
  std::vector<int> columns;  // of the table
  std::string name_prefix;   // that the columns have, but not their fields
};

struct Settings {
  static Result<Settings> From(const ScanRequest& request);

  bool upserts = false;
  std::vector<std::string> topics;  // sorted. None if there is a pattern
  std::string pattern;
  std::string group;  // may be empty
  Mark start;
  std::optional<Mark::Kind> start_without_group_offset;  // auto.offset.reset
  std::optional<Mark> end;
  Duration discovery_interval{};  // zero for none
  Duration stall_timeout{};
  bool skip_lost = false;
  std::optional<PartSettings> key;
  PartSettings value;
};

// The name of the format of the table's values. Empty if it has none.
std::string ValueFormatOf(const TableDefinition& table);

}  // namespace aglet::kafka
