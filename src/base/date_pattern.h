// Java's date patterns, such as "yyyy-MM-dd HH:mm", with English names and weeks that start on Sunday.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/calendar.h"
#include "base/result.h"

namespace aglet {

class DatePattern {
 public:
  // Java has three libraries, which differ in a few letters and in how strictly they read.
  enum class Dialect {
    kJoda,      // Hudi's timestamp key generator. Only y, Y, M, d, H, h, m, s, S and Z, as numbers
    kJavaTime,  // DateTimeFormatter, for a time without a zone
    kSimple,    // SimpleDateFormat, which lets fields run over and ignores text after the last
  };

  static Result<DatePattern> Make(std::string_view pattern, Dialect dialect = Dialect::kJoda);

  // `instant` is in seconds.
  void Append(int64_t instant, int32_t nanos, ZoneOffsets& zone, std::string& out) const;
  std::string Format(int64_t epoch_millis, absl::TimeZone zone) const;

  struct Reading {
    Date date;
    int64_t second_of_day = 0;
    int32_t nanos = 0;
    std::optional<int32_t> offset;  // if the text has one

    int64_t local_seconds() const { return DaysOf(date) * kSecondsPerDay + second_of_day; }
  };
  std::optional<Reading> Read(std::string_view text) const;

  // The times from `first_millis` to `last_millis` are those that read as the text.
  struct Period {
    int64_t first_millis = 0;
    int64_t last_millis = 0;
  };
  // `zone` applies unless the text has an offset. The period is exact only if names_periods().
  std::optional<Period> Parse(std::string_view text, absl::TimeZone zone) const;

  bool has_zone() const;
  // Whether it has every field from a whole year down to its finest.
  bool names_periods() const { return names_periods_; }
  // In UTC, the text changes only at multiples of this, which is a day at most.
  int64_t step_millis() const;

 private:
  static constexpr char kLiteral = '\'';
  static constexpr std::string_view kPeriodLetters = "yMdHmsS";

  struct Part {
    char letter = kLiteral;
    int width = 1;
    char literal = 0;

    bool IsNumber() const;
  };
  class Reader;

  DatePattern() = default;
  Status AddField(char letter, int width);

  Dialect dialect_ = Dialect::kJoda;
  std::vector<Part> parts_;
  size_t max_bytes_ = 0;
  size_t finest_ = 0;  // in kPeriodLetters
  bool names_periods_ = false;
};

// A zone by Java's names: "UTC", "GMT+8:00" or "Asia/Shanghai".
Result<absl::TimeZone> FindJavaZone(const std::string& name);

}  // namespace aglet
