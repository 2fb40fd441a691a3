#include "base/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>
#include <vector>

namespace aglet {
namespace {

struct Unit {
  std::string_view spellings;
  int64_t factor;
};

constexpr Unit kDurationUnits[] = {{",ms,milli,millis,millisecond,milliseconds", 1},
                                   {"s,sec,secs,second,seconds", 1'000},
                                   {"m,min,mins,minute,minutes", 60'000},
                                   {"h,hour,hours", 3'600'000},
                                   {"d,day,days", 86'400'000}};
constexpr Unit kSizeUnits[] = {{",b,bytes", 1},
                               {"k,kb,kib,kibibytes", int64_t{1} << 10},
                               {"m,mb,mib,mebibytes", int64_t{1} << 20},
                               {"g,gb,gib,gibibytes", int64_t{1} << 30},
                               {"t,tb,tib,tebibytes", int64_t{1} << 40}};

Status BadValue(std::string_view key, std::string_view value, std::string_view expected) {
  return Status::Invalid("option '", key, "' must be ", expected, ", not '", value, "'");
}

std::optional<int64_t> ParseQuantity(std::string_view text, std::span<const Unit> units) {
  text = absl::StripAsciiWhitespace(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  int64_t count = 0;
  if (!absl::SimpleAtoi(text.substr(0, digits), &count)) return std::nullopt;
  const std::string_view unit_name = absl::StripAsciiWhitespace(text.substr(digits));
  for (const Unit& unit : units) {
    for (const std::string_view spelling : absl::StrSplit(unit.spellings, ',')) {
      if (absl::EqualsIgnoreCase(spelling, unit_name) && count <= INT64_MAX / unit.factor) return count * unit.factor;
    }
  }
  return std::nullopt;
}

Result<std::string> ReadEnvironment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) return Status::Invalid("the environment variable ", name, " is not set");
  return value;
}

Result<std::string> ReadSecretFile(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return Status::Invalid("cannot read the file ", path);
  std::ostringstream content;
  content << file.rdbuf();
  std::string text = std::move(content).str();
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

Result<std::string> Expand(std::string_view text) {
  std::string expanded;
  while (true) {
    const size_t start = std::min(text.find("${env:"), text.find("${file:"));
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos) return expanded.append(text);
    const size_t name_start = text.find(':', start) + 1;
    const std::string name(text.substr(name_start, end - name_start));
    ARROW_ASSIGN_OR_RAISE(const std::string value,
                          text.substr(start).starts_with("${env:") ? ReadEnvironment(name) : ReadSecretFile(name));
    expanded.append(text.substr(0, start)).append(value);
    text.remove_prefix(end + 1);
  }
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> Options::Find(std::string_view key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

std::string Options::GetString(std::string_view key, std::string_view fallback) const {
  return Find(key).value_or(std::string(fallback));
}

Result<std::string> Options::Require(std::string_view key) const {
  if (auto value = Find(key)) return *std::move(value);
  return Status::Invalid("option '", key, "' is required");
}

Result<bool> Options::GetBool(std::string_view key, bool fallback) const {
  if (!entries_.contains(key)) return fallback;
  ARROW_ASSIGN_OR_RAISE(const int choice, GetChoice(key, {"true", "false"}));
  return choice == 0;
}

Result<int64_t> Options::GetInt(std::string_view key, int64_t fallback, int64_t min, int64_t max) const {
  const auto text = Find(key);
  if (!text) return fallback;
  int64_t value = 0;
  if (!absl::SimpleAtoi(*text, &value)) return BadValue(key, *text, "a whole number");
  if (value < min) return BadValue(key, *text, "at least " + std::to_string(min));
  if (value > max) return BadValue(key, *text, "at most " + std::to_string(max));
  return value;
}

Result<Duration> Options::GetDuration(std::string_view key, Duration fallback) const {
  const auto text = Find(key);
  if (!text) return fallback;
  if (const auto millis = ParseQuantity(*text, kDurationUnits)) return Duration(*millis);
  return BadValue(key, *text, "a duration such as 10s or 5min");
}

Result<int64_t> Options::GetBytes(std::string_view key, int64_t fallback) const {
  const auto text = Find(key);
  if (!text) return fallback;
  if (const auto bytes = ParseQuantity(*text, kSizeUnits)) return *bytes;
  return BadValue(key, *text, "a size such as 512mb or 2gb");
}

Result<int> Options::GetChoice(std::string_view key, std::initializer_list<std::string_view> choices) const {
  const auto text = Find(key);
  if (!text) return 0;
  const auto* const found = std::ranges::find_if(choices, [&](std::string_view choice) {
    return absl::EqualsIgnoreCase(choice, absl::StripAsciiWhitespace(*text));
  });
  if (found == choices.end()) return BadValue(key, *text, "one of " + absl::StrJoin(choices, ", "));
  return static_cast<int>(found - choices.begin());
}

Result<Options> Options::ExpandReferences() const {
  Options expanded;
  for (const auto& [key, text] : entries_) {
    ARROW_ASSIGN_OR_RAISE(std::string value, Annotate(Expand(text), "option '" + key + "'"));
    expanded.Set(key, std::move(value));
  }
  return expanded;
}

std::optional<std::string_view> NearestName(std::string_view name, std::span<const std::string_view> candidates) {
  std::optional<std::string_view> nearest;
  size_t least = std::max<size_t>(2, name.size() * 2 / 5) + 1;
  for (const std::string_view candidate : candidates) {
    if (const size_t distance = EditDistance(name, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace aglet
