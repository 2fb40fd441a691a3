// The paths of JSON_VALUE and its kin, which Flink takes from the Jayway library.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace aglet::sql {

struct JsonPath {
  struct Step {
    enum class Kind { kKey, kIndices, kSlice, kAll, kFilter, kLength };

    Kind kind = Kind::kKey;
    bool descends = false;  // after "..", it applies at every depth
    std::string key;
    std::vector<int64_t> indices;  // of kSlice, the first and the end. A negative one counts from the end
    // kFilter keeps the items whose `key` exists, or compares as `comparison` says with the number or the text.
    std::string comparison;
    std::optional<double> number;
    std::string text;

    // Whether it gives at most one value.
    bool IsDefinite() const;
  };

  // Invalid for what Flink cannot read either, and NotImplemented for what only it can.
  static Result<JsonPath> Parse(std::string_view text);

  bool lax = false;
  std::vector<Step> steps;
};

}  // namespace aglet::sql
