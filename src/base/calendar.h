// The Gregorian calendar and time zones, quick enough to be used for every row.
#pragma once

#include <absl/time/time.h>

#include <cstdint>

namespace aglet {

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kMillisPerDay = 86'400'000;

// For a positive divisor.
constexpr int64_t FloorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t FloorModulo(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

struct Date {
  int64_t year = 1970;
  int64_t month = 1;
  int64_t day = 1;
};

// Days are counted from 1970-01-01. Both work in eras of 400 years, whose years start on 1 March.
constexpr Date DateOf(int64_t days) {
  const int64_t era = FloorDivide(days + 719'468, 146'097);
  const auto day_of_era = static_cast<uint32_t>(days + 719'468 - era * 146'097);
  const uint32_t year = (day_of_era - day_of_era / 1460 + day_of_era / 36'524 - day_of_era / 146'096) / 365;
  const uint32_t day_of_year = day_of_era - (365 * year + year / 4 - year / 100);
  const uint32_t month = (5 * day_of_year + 2) / 153;
  return {era * 400 + year + (month >= 10 ? 1 : 0), month < 10 ? month + 3 : month - 9,
          day_of_year - (153 * month + 2) / 5 + 1};
}

// A month or day out of its range runs over into the next.
constexpr int64_t DaysOf(Date date) {
  const int64_t months = date.year * 12 + date.month - 3;
  const int64_t era = FloorDivide(months, 4800);
  const int64_t year = (months - era * 4800) / 12;
  const int64_t month = (months - era * 4800) % 12;
  return era * 146'097 + year * 365 + year / 4 - year / 100 + (153 * month + 2) / 5 + date.day - 1 - 719'468;
}

constexpr int64_t DaysInMonth(int64_t year, int64_t month) {
  return DaysOf({year, month + 1, 1}) - DaysOf({year, month, 1});
}
constexpr int64_t DayOfYear(int64_t days) { return days - DaysOf({DateOf(days).year, 1, 0}); }
constexpr int64_t DaysSinceSunday(int64_t days) { return FloorModulo(days + 4, 7); }
constexpr int64_t DaysSinceMonday(int64_t days) { return FloorModulo(days + 3, 7); }

// A zone that remembers the stretch of time in which its last answer holds. For one thread. Times are in seconds.
class ZoneOffsets {
 public:
  explicit ZoneOffsets(absl::TimeZone zone) : zone_(zone) {}

  int32_t At(int64_t instant) {
    if (instant < begin_ || instant >= end_) Seek(instant);
    return offset_;
  }

  // A wall-clock time that was skipped is moved on by the gap. One that was repeated is the first, unless `later`.
  int64_t InstantOf(int64_t local, bool later = false) {
    const int64_t guess = local - offset_;
    return guess >= begin_ + kSecondsPerDay && guess < end_ - kSecondsPerDay ? guess : Find(local, later);
  }

  const char* AbbreviationAt(int64_t instant) const { return zone_.At(absl::FromUnixSeconds(instant)).zone_abbr; }

 private:
  void Seek(int64_t instant);
  int64_t Find(int64_t local, bool later);

  absl::TimeZone zone_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  int32_t offset_ = 0;
};

}  // namespace aglet
