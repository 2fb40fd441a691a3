// What the base file's reader and writer share, and no one else needs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/parquet_errors.h"

namespace aglet::hudi {

constexpr const char* kAvroSchemaKey = "parquet.avro.schema";
constexpr const char* kMinRecordKeyKey = "hoodie_min_record_key";
constexpr const char* kMaxRecordKeyKey = "hoodie_max_record_key";
constexpr const char* kBloomFilterKey = "org.apache.hudi.bloomfilter";
constexpr const char* kBloomFilterTypeKey = "hoodie_bloom_filter_type_code";

// Java orders keys by UTF-16 units, which differs from byte order only from U+E000 up. A bound without such characters
// is the bound in both orders.
inline bool OrdersAlikeInJava(std::string_view key) {
  return std::ranges::none_of(key, [](char c) { return static_cast<uint8_t>(c) >= 0xee; });
}

}  // namespace aglet::hudi
