#include "hudi/format/bucket_index.h"

#include <arrow/array.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "base/java_hash.h"

namespace aglet::hudi {
namespace {

constexpr int64_t kMaxBuckets = 100'000'000;
constexpr size_t kNowhere = std::string_view::npos;

// List.hashCode.
struct ListHash {
  uint32_t value = 1;

  void Add(std::string_view text) { value = 31 * value + JavaHash(text); }
  // Null and the empty string hash alike.
  void AddDecoded(std::string_view text) { Add(text == "__null__" || text == "__empty__" ? "" : text); }
};

bool Contains(std::span<const std::string> fields, std::string_view name) {
  return std::ranges::find(fields, name) != fields.end();
}

// Calls `visit` for each part between commas, leaving out empty ones at the end as Java's split does.
template <typename Visit>
void ForEachPart(std::string_view key, Visit visit) {
  key = key.substr(0, key.find_last_not_of(',') + 1);
  for (size_t start = 0; start < key.size();) {
    const size_t end = std::min(key.find(',', start), key.size());
    visit(key.substr(start, end - start));
    start = end + 1;
  }
}

// Hudi 0.12 and 0.13: in the order of the hash fields, each value up to its first ":".
uint32_t HashVersion5(std::string_view key, std::span<const std::string> fields) {
  ListHash hash;
  for (const std::string& field : fields) {
    std::string_view value;
    ForEachPart(key, [&](std::string_view part) {
      const size_t colon = part.find(':');
      if (colon != kNowhere && part.substr(0, colon) == field) value = part.substr(colon + 1);
    });
    hash.Add(value.substr(0, value.find(':')));
  }
  return hash.value;
}

// Hudi 0.14 and 0.15: in the key's order, with what follows a "," in a value as a value of its own.
uint32_t HashVersion6(std::string_view key, std::span<const std::string> fields) {
  ListHash hash;
  ForEachPart(key, [&](std::string_view part) {
    const size_t colon = part.find(':');
    if (colon == kNowhere) {
      hash.Add(part);
    } else if (Contains(fields, part.substr(0, colon))) {
      hash.AddDecoded(part.substr(colon + 1));
    }
  });
  return hash.value;
}

// Hudi 1.x: in the key's order, each value up to the last "," before the next field's ":". Else the whole key.
uint32_t HashVersion8(std::string_view key, std::span<const std::string> fields) {
  ListHash hash;
  bool found = false;
  for (size_t start = key.find(',') == kNowhere ? key.size() : 0; start < key.size();) {
    const size_t colon = key.find(':', start);
    const size_t next_colon = key.find(':', key.find(',', colon));
    const size_t end = next_colon == kNowhere ? key.size() : key.rfind(',', next_colon);
    if (Contains(fields, key.substr(start, colon - start))) {
      hash.AddDecoded(key.substr(colon + 1, end - colon - 1));
      found = true;
    }
    start = end + 1;
  }
  if (!found) hash.Add(key);
  return hash.value;
}

}  // namespace

Result<BucketIndex> BucketIndex::Make(const std::vector<std::string>& key_fields, std::vector<std::string> hash_fields,
                                      int64_t bucket_count, int table_version) {
  if (bucket_count < 1 || bucket_count > kMaxBuckets) {
    return Status::Invalid("'hoodie.bucket.index.num.buckets' must be from 1 to ", kMaxBuckets, ", not ", bucket_count);
  }
  for (const std::string& field : hash_fields) {
    if (!Contains(key_fields, field)) {
      return Status::Invalid("'hoodie.bucket.index.hash.field' names `", field, "`, which is not in the record key");
    }
  }
  BucketIndex index;
  index.hash_fields_ = std::move(hash_fields);
  if (index.hash_fields_.empty()) index.hash_fields_ = key_fields;
  index.bucket_count_ = static_cast<int32_t>(bucket_count);
  index.table_version_ = table_version;
  return index;
}

std::vector<int32_t> BucketIndex::Buckets(const arrow::StringArray& record_keys) const {
  const auto hash_fields = table_version_ <= 5 ? HashVersion5 : table_version_ == 6 ? HashVersion6 : HashVersion8;
  std::vector<int32_t> buckets(record_keys.length());
  for (int64_t row = 0; row < record_keys.length(); ++row) {
    const std::string_view key = record_keys.GetView(row);
    const uint32_t hash = key.find(':') == kNowhere ? 31 + JavaHash(key) : hash_fields(key, hash_fields_);
    buckets[row] = static_cast<int32_t>(hash & INT32_MAX) % bucket_count_;
  }
  return buckets;
}

}  // namespace aglet::hudi
