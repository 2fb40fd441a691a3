// Global transaction ids, which name a transaction alike on a server and on its replicas.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aglet::mysql {

struct Gtid {
  // MySQL's "uuid" or "uuid:tag", or MariaDB's "domain-server". Null if the transaction has no id.
  const std::string* source = nullptr;
  uint64_t number = 0;
};

// MariaDB counts upwards within a domain, so there a GTID stands for all of its source up to it.
class GtidSet {
 public:
  // From "uuid:1-5:7:tag:1,uuid:3" or "0-1-5,1-2-9". None if it is neither.
  static std::optional<GtidSet> Parse(std::string_view text);
  std::string ToString() const;

  bool empty() const { return sources_.empty(); }
  bool Contains(const Gtid& gtid) const;
  bool Contains(const GtidSet& other) const { return other.Without(*this).empty(); }
  // Whether some source is in both, whatever its numbers.
  bool SharesSourceWith(const GtidSet& other) const;
  // The first number of the run that `gtid` would end.
  uint64_t RunBefore(const Gtid& gtid) const;

  void Add(std::string_view source, uint64_t first, uint64_t last);
  void Add(const GtidSet& other);
  GtidSet Without(const GtidSet& other) const;
  GtidSet WithoutSourcesOf(const GtidSet& other) const;
  // With what `history` has before these, since people name a place by its last transactions alone.
  GtidSet WithEarlier(const GtidSet& history) const;

  bool operator==(const GtidSet&) const = default;

 private:
  struct Run {
    uint64_t first = 0;
    uint64_t last = 0;

    bool operator==(const Run&) const = default;
  };

  const Run* Find(const Gtid& gtid) const;

  std::map<std::string, std::vector<Run>, std::less<>> sources_;  // the runs are in order, with gaps between them
};

}  // namespace aglet::mysql
