#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/lookup.h"

namespace aglet::exec {

// The encoded rows that encoded keys have found. When it is full, the key that was used longest ago goes.
class LookupCache {
 public:
  using Rows = std::vector<std::string>;
  using Time = std::chrono::steady_clock::time_point;

  LookupCache(const Lookup::Policy& policy, int64_t max_bytes) : policy_(policy), max_bytes_(max_bytes) {}

  // Null if the key is not known, or has expired. Valid until the next call.
  const Rows* Find(std::string_view key, Time now);
  void Put(std::string_view key, Rows rows, Time now);

  int64_t max_bytes() const { return max_bytes_; }
  static int64_t BytesOf(std::string_view row) { return std::ssize(row) + kOverheadBytes; }

 private:
  static constexpr int64_t kOverheadBytes = 64;

  struct Entry {
    std::string key;
    Rows rows;
    int64_t bytes = 0;
    Time written;
    Time used;

    int64_t weight() const { return rows.empty() ? 1 : std::ssize(rows); }
  };

  void Remove(std::list<Entry>::iterator entry);

  Lookup::Policy policy_;
  int64_t max_bytes_;
  std::list<Entry> entries_;  // in the order of use
  absl::flat_hash_map<std::string_view, std::list<Entry>::iterator> by_key_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace aglet::exec
