// The partitions in which a service may have work: those that it left some in, and those written since it last looked.
// With it, planning beside a job costs what the job has changed, whatever the size of the table. docs/on-disk.md gives
// the file.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

class Backlog {
 public:
  // It is the whole table unless `only_changed`, and whenever what was saved is missing or of no use.
  Backlog(Table table, std::string_view service, bool only_changed);

  Result<std::vector<PartitionListing>> List(int threads) const;
  Result<std::vector<FileSlice>> Snapshot(int threads) const;

  // The partition must be looked at next time, even if nothing is written to it.
  void Keep(const std::string& partition) { kept_.insert(partition); }
  Status Save() const;

 private:
  Result<std::set<std::string>> Load();

  Table table_;
  std::string path_;
  std::string saved_;
  std::optional<std::set<std::string>> partitions_;  // none for all
  std::set<std::string> kept_;
};

}  // namespace aglet::hudi
