#include "exec/lookup_cache.h"

#include <utility>

namespace aglet::exec {

const LookupCache::Rows* LookupCache::Find(std::string_view key, Time now) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  const auto entry = found->second;
  const auto expired = [&](Time since, std::optional<Duration> expiry) {
    return expiry && std::chrono::floor<Duration>(now - since) >= *expiry;
  };
  if (expired(entry->written, policy_.expiry_after_write) || expired(entry->used, policy_.expiry_after_access)) {
    Remove(entry);
    return nullptr;
  }
  entry->used = now;
  entries_.splice(entries_.end(), entries_, entry);
  return &entry->rows;
}

void LookupCache::Put(std::string_view key, Rows rows, Time now) {
  if ((rows.empty() && !policy_.caches_missing_keys) || by_key_.contains(key)) return;
  int64_t bytes = BytesOf(key) + 2 * kOverheadBytes;
  for (const std::string& row : rows) bytes += BytesOf(row);
  const auto entry = entries_.insert(entries_.end(), {std::string(key), std::move(rows), bytes, now, now});
  by_key_[entry->key] = entry;
  rows_ += entry->weight();
  bytes_ += bytes;
  while (bytes_ > max_bytes_ || rows_ > policy_.max_cached_rows.value_or(INT64_MAX)) Remove(entries_.begin());
}

void LookupCache::Remove(std::list<Entry>::iterator entry) {
  rows_ -= entry->weight();
  bytes_ -= entry->bytes;
  by_key_.erase(entry->key);
  entries_.erase(entry);
}

}  // namespace aglet::exec
