// Text options, as WITH and SET give them, read as typed values. Errors name the option.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "base/result.h"

namespace aglet {

class Options {
 public:
  using Map = std::map<std::string, std::string, std::less<>>;

  Options() = default;
  Options(std::initializer_list<Map::value_type> entries) : entries_(entries) {}

  void Set(std::string key, std::string value) { entries_.insert_or_assign(std::move(key), std::move(value)); }
  const Map& entries() const { return entries_; }
  bool operator==(const Options&) const = default;

  std::optional<std::string> Find(std::string_view key) const;
  std::string GetString(std::string_view key, std::string_view fallback) const;
  Result<std::string> Require(std::string_view key) const;
  Result<bool> GetBool(std::string_view key, bool fallback) const;
  Result<int64_t> GetInt(std::string_view key, int64_t fallback, int64_t min = INT64_MIN,
                         int64_t max = INT64_MAX) const;
  // Flink's spellings: "600sec", "10 s", "1min"; milliseconds without a unit.
  Result<Duration> GetDuration(std::string_view key, Duration fallback) const;
  // Flink's spellings: "256mb", "1 GiB"; bytes without a unit.
  Result<int64_t> GetBytes(std::string_view key, int64_t fallback) const;
  // The index of the value among `choices`, in any letter case. The first choice is the default.
  Result<int> GetChoice(std::string_view key, std::initializer_list<std::string_view> choices) const;

  // A copy in which every ${env:NAME} and ${file:PATH} is replaced by what it names.
  Result<Options> ExpandReferences() const;

 private:
  Map entries_;
};

// The candidate that `name` most likely misspells, if any is close.
std::optional<std::string_view> NearestName(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace aglet
