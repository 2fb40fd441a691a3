#include "hudi/format/date_pattern.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace aglet::hudi {
namespace {

std::optional<int> ConsumeNumber(std::string_view& text, int min_digits, int max_digits) {
  int value = 0;
  int digits = 0;
  for (; digits < std::min(max_digits, 9) && !text.empty() && absl::ascii_isdigit(text[0]); ++digits) {
    value = value * 10 + (text[0] - '0');
    text.remove_prefix(1);
  }
  return digits >= min_digits ? std::optional(value) : std::nullopt;
}

// "+8", "+08:00" or "-0530", in seconds.
std::optional<int> ConsumeOffset(std::string_view& text) {
  const bool west = absl::ConsumePrefix(&text, "-");
  if (!west && !absl::ConsumePrefix(&text, "+")) return std::nullopt;
  const std::optional<int> hours = ConsumeNumber(text, 1, 2);
  if (!hours) return std::nullopt;
  absl::ConsumePrefix(&text, ":");
  return (*hours * 60 + *ConsumeNumber(text, 0, 2)) * (west ? -60 : 60);
}

}  // namespace

Result<DatePattern> DatePattern::Make(std::string_view pattern) {
  constexpr std::string_view kLetters = "yMdHmsShZ";  // by Field
  DatePattern made;
  unsigned present = 0;
  bool quoted = false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '\'' && !pattern.substr(i).starts_with("''")) {
      quoted = !quoted;
    } else if (quoted || !absl::ascii_isalpha(c)) {
      made.parts_.push_back({.literal = c});
      i += c == '\'';
    } else {
      const size_t letter = kLetters.find(c == 'Y' ? 'y' : c);
      Part part{.field = static_cast<Field>(std::min(letter, kLetters.size()))};
      for (; i + 1 < pattern.size() && pattern[i + 1] == c; ++i) ++part.width;
      if (part.field == kLiteral || ((part.field == kMonth || part.field == kOffset) && part.width > 2)) {
        return Status::NotImplemented("'", std::string(part.width, c), "' in the date format '", pattern,
                                      "' is not supported");
      }
      if (part.field != kYear || part.width != 2) present |= 1U << part.field;
      if (part.field != kOffset) made.finest_ = std::max(made.finest_, part.field == kClockHour ? kHour : part.field);
      made.parts_.push_back(part);
    }
  }
  made.names_periods_ = present == (2U << made.finest_) - 1;
  return made;
}

int64_t DatePattern::step_millis() const {
  constexpr std::array<int64_t, 7> kSteps = {kMillisPerDay, kMillisPerDay, kMillisPerDay, 3'600'000, 60'000, 1000, 1};
  return kSteps[finest_];
}

std::string DatePattern::Format(int64_t epoch_millis, absl::TimeZone zone) const {
  const absl::TimeZone::CivilInfo local = zone.At(absl::FromUnixMillis(epoch_millis));
  const absl::CivilSecond& time = local.cs;
  const std::array<int64_t, 6> values = {time.year(), time.month(),  time.day(),
                                         time.hour(), time.minute(), time.second()};
  std::string text;
  for (const auto& [field, width, literal] : parts_) {
    if (field == kLiteral) {
      text += literal;
    } else if (field == kOffset) {
      const int minutes = std::abs(local.offset) / 60;
      text +=
          fmt::format("{}{:02}{}{:02}", local.offset < 0 ? '-' : '+', minutes / 60, width > 1 ? ":" : "", minutes % 60);
    } else if (field == kFraction) {
      std::string digits = fmt::format("{:03}", absl::ToInt64Milliseconds(local.subsecond));
      digits.resize(width, '0');
      text += digits;
    } else {
      const int64_t value = field == kClockHour ? (time.hour() + 11) % 12 + 1 : values[field];
      text += fmt::format("{:0{}}", field == kYear && width == 2 ? value % 100 : value, width);
    }
  }
  return text;
}

std::optional<DatePattern::Period> DatePattern::Parse(std::string_view text, absl::TimeZone zone) const {
  std::array<int, 7> values = {1970, 1, 1};
  for (const auto& [field, width, literal] : parts_) {
    if (field == kLiteral) {
      if (!absl::ConsumePrefix(&text, {&literal, 1})) return std::nullopt;
    } else if (field == kOffset) {
      const std::optional<int> seconds = absl::ConsumePrefix(&text, "Z") ? 0 : ConsumeOffset(text);
      if (!seconds) return std::nullopt;
      zone = absl::FixedTimeZone(*seconds);
    } else {
      const int usual_width = field == kYear && width != 2 ? 4 : 2;
      const size_t before = text.size();
      std::optional<int> value = ConsumeNumber(text, 1, field == kFraction ? width : std::max(width, usual_width));
      if (!value) return std::nullopt;
      if (field == kFraction) {
        for (size_t digits = before - text.size(); digits < 9; ++digits) *value *= 10;
        *value /= 1'000'000;
      }
      if (field == kYear && width == 2) *value += *value < 70 ? 2000 : 1900;
      if (field == kClockHour) *value %= 12;
      values[field == kClockHour ? kHour : field] = *value;
    }
  }
  const auto civil = [&] {
    return absl::CivilSecond(values[0], values[1], values[2], values[3], values[4], values[5]);
  };
  const auto millis = [&] { return absl::ToUnixMillis(absl::FromCivil(civil(), zone)) + values[kFraction]; };
  if (!text.empty() || civil().month() != values[kMonth] || civil().day() != values[kDay]) return std::nullopt;
  const int64_t first = millis();
  ++values[finest_];
  return Period{first, millis() - 1};
}

Result<absl::TimeZone> FindJavaZone(const std::string& name) {
  if (name == "UTC" || name == "GMT") return absl::UTCTimeZone();
  if (std::string_view rest = name; absl::ConsumePrefix(&rest, "GMT")) {
    const std::optional<int> seconds = ConsumeOffset(rest);
    if (seconds && rest.empty()) return absl::FixedTimeZone(*seconds);
  }
  absl::TimeZone zone;
  // The library would take a path, too.
  if (name.starts_with('/') || name.find_first_of(".:") != std::string::npos || !absl::LoadTimeZone(name, &zone)) {
    return Status::Invalid("unknown time zone '", name, "'");
  }
  return zone;
}

}  // namespace aglet::hudi
