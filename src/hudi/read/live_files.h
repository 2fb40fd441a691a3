#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "hudi/read/table.h"

namespace aglet::hudi {

// Spares a job that commits often from listing, again and again, the superseded files that wait for the cleaner. For a
// folder with many of them, it keeps the files of the latest slices, and adds what each later commit says it wrote.
// Whenever that might not be all, the folder is listed. Thread-safe.
class LiveFiles {
 public:
  // These give groups of which only the latest slices count.
  Result<std::vector<FileGroup>> GroupsOf(const Table& table, const std::set<std::string>& partitions);
  Result<std::vector<FileGroup>> AllGroups(const Table& table, int threads);

 private:
  struct Known {
    Timeline as_of;
    std::vector<FileEntry> files;
  };

  Result<std::optional<PartitionListing>> Recall(const Table& table, const std::string& key);
  // Builds the groups, and remembers their latest files if `keep`, or if that is worth it.
  Status AddGroups(const Table& table, const PartitionListing& listing, const std::string& key, bool keep,
                   std::vector<FileGroup>& groups);
  void ForgetOld(const Timeline& timeline);

  std::mutex mutex_;
  std::map<std::string, Known> known_;
};

// As for two Tables.
std::optional<std::vector<Instant>> WritesBetween(const Timeline& older, const Timeline& newer);

}  // namespace aglet::hudi
