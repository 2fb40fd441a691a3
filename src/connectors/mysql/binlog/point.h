// Places in a binlog.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "connectors/mysql/binlog/gtid.h"

namespace aglet::mysql {

// The end of every error after which the stored position is of no more use.
constexpr std::string_view kWayOn =
    "To go on, load it afresh: into a new table, or into this one after `aglet reset PATH --empty`";

constexpr uint64_t kFirstEventOffset = 4;

struct BinlogPosition {
  std::string file;
  uint64_t offset = 0;

  bool operator==(const BinlogPosition&) const = default;
  // A file's number gains a digit after 999999.
  std::strong_ordering operator<=>(const BinlogPosition& other) const {
    if (file.size() != other.file.size()) return file.size() <=> other.file.size();
    return std::tie(file, offset) <=> std::tie(other.file, other.offset);
  }
  std::string ToString() const { return file + ":" + std::to_string(offset); }
};

// Numbers the servers that a source reads in one run: each failover begins a term. Positions compare only within one.
using Term = int;
constexpr Term kPastTerm = -1;

// A transaction.
struct Origin {
  Term term = 0;
  BinlogPosition start;
  Gtid gtid;
};

// A point between two transactions, which can be found again on a replica if the server has GTIDs.
// As it is made, it lies before all.
struct Point {
  Term term = 0;
  BinlogPosition position;
  // Of the transactions before it, at least those that matter to the source.
  std::optional<GtidSet> gtids;

  bool Covers(const Origin& origin) const {
    return term == origin.term ? origin.start < position : gtids && gtids->Contains(origin.gtid);
  }
  bool Covers(const Point& other) const {
    return term == other.term ? other.position <= position : !other.gtids || (gtids && gtids->Contains(*other.gtids));
  }
  bool operator==(const Point&) const = default;
};

}  // namespace aglet::mysql
