#pragma once

#include <chrono>
#include <deque>
#include <vector>

#include "connectors/files/file_reader.h"

namespace aglet::files {

// Finds what there is to read in each listing of a monitored folder.
class Monitor {
 public:
  Monitor(Duration settle_time, const Ledger& ledger) : settle_time_(settle_time), ledger_(ledger) {}

  // `now` is by the store's clock. What the last call gave must all have been read.
  std::deque<FileTask> Compare(std::vector<ListedFile> listed, TimePoint now);

 private:
  struct Sighting {
    int64_t size;
    TimePoint modified;
    std::chrono::steady_clock::time_point since;
  };

  void FindRenamed(const absl::flat_hash_set<uint64_t>& present, std::deque<FileTask>& tasks) const;

  Duration settle_time_;
  const Ledger& ledger_;
  absl::flat_hash_map<uint64_t, Sighting> unsettled_;  // a file's time may lie in the future
};

}  // namespace aglet::files
