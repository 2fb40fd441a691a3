// The Joda-Time patterns, such as "yyyy/MM/dd", with which Hudi's timestamp key generator names partitions.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace aglet::hudi {

constexpr int64_t kMillisPerDay = 86'400'000;

class DatePattern {
 public:
  // Takes the numeric fields y, Y, M, d, H, h, m, s and S, the offset Z, and literal text. Refuses other letters.
  static Result<DatePattern> Make(std::string_view pattern);

  std::string Format(int64_t epoch_millis, absl::TimeZone zone) const;

  // The times from `first_millis` to `last_millis` are those that read as the text.
  struct Period {
    int64_t first_millis = 0;
    int64_t last_millis = 0;
  };
  // `zone` applies unless the text has an offset. The period is exact only if names_periods().
  std::optional<Period> Parse(std::string_view text, absl::TimeZone zone) const;

  // Whether it has every field from a whole year down to its finest.
  bool names_periods() const { return names_periods_; }
  // In UTC, the text changes only at multiples of this, which is a day at most.
  int64_t step_millis() const;

 private:
  enum Field { kYear, kMonth, kDay, kHour, kMinute, kSecond, kFraction, kClockHour, kOffset, kLiteral };
  struct Part {
    Field field = kLiteral;
    int width = 1;
    char literal = 0;
  };

  DatePattern() = default;

  std::vector<Part> parts_;
  Field finest_ = kYear;
  bool names_periods_ = false;
};

// A zone by Java's names: "UTC", "GMT+8:00" or "Asia/Shanghai".
Result<absl::TimeZone> FindJavaZone(const std::string& name);

}  // namespace aglet::hudi
