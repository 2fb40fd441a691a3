#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"
#include "storage/storage.h"

namespace aglet::hudi {

// The partitions that one transaction makes. Spark looks no further into a folder that is a partition, and so silently
// misses any other inside it. Thread-safe.
class NewPartitions {
 public:
  // As EnsurePartition, but refuses a new one whose folder would lie inside another's, or hold one.
  Status Ensure(Storage& storage, const std::string& partition, std::string_view instant);

 private:
  Status Claim(const Storage& storage, const std::string& partition);

  std::mutex mutex_;
  std::set<std::string, std::less<>> claimed_;  // the storage may not show them yet
};

}  // namespace aglet::hudi
