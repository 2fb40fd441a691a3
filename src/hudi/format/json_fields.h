// Reading the timeline's files once they are JSON values. Absent and null mean the same; a wrong type throws, and
// CatchDamage turns that into an error.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet::hudi {

using Json = nlohmann::json;

// Null if absent. Null has no elements and no items.
inline const Json& Member(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

template <typename T = std::string>
T Field(const Json& object, std::string_view key, const T& fallback = {}) {
  const Json& value = Member(object, key);
  return value.is_null() ? fallback : value.get<T>();
}

// Calls `read`, which returns a Result.
template <typename Read>
auto CatchDamage(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const Json::exception& error) {
    return Status::IOError("unexpected content (", error.what(), ")");
  }
}

}  // namespace aglet::hudi
