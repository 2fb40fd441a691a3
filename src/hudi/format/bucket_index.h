// Hudi's simple bucket index: a key's hash picks the one file group, in each partition, that may hold it.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"

namespace aglet::hudi {

class BucketIndex {
 public:
  // `hash_fields` are among `key_fields`; none means all of them.
  static Result<BucketIndex> Make(const std::vector<std::string>& key_fields, std::vector<std::string> hash_fields,
                                  int64_t bucket_count, int table_version);

  int32_t bucket_count() const { return bucket_count_; }
  // Java parses the fields back out of the key, differently in each release where values hold ":" or ",". This
  // follows the releases that write the table's version.
  std::vector<int32_t> Buckets(const arrow::StringArray& record_keys) const;

 private:
  BucketIndex() = default;

  std::vector<std::string> hash_fields_;
  int32_t bucket_count_ = 1;
  int table_version_ = 0;
};

}  // namespace aglet::hudi
