#pragma once

#include <absl/time/time.h>

#include "base/calendar.h"
#include "base/result.h"
#include "base/value_text.h"
#include "sql/decimal.h"

namespace aglet::sql {

// Converts between the values of a DATE, TIME, TIMESTAMP or TIMESTAMP_LTZ and what a clock on the wall shows, counted
// as if it were UTC. A DATE is its midnight, and a TIME is on 1970-01-01. For one thread.
class WallClock {
 public:
  WallClock(const SqlType& type, absl::TimeZone zone) : type_(type), zone_(zone) {}

  Moment Read(int64_t value) {
    if (type_.kind == TypeKind::kDate) return {value * kSecondsPerDay};
    Moment moment = ToMoment(value, type_);
    if (type_.kind == TypeKind::kTimestampLtz) moment.seconds += zone_.At(moment.seconds);
    return moment;
  }

  // Cuts what the type does not hold.
  Result<int64_t> Write(Moment moment) {
    if (type_.kind == TypeKind::kDate) return FloorDivide(moment.seconds, kSecondsPerDay);
    if (type_.kind == TypeKind::kTime)
      return FloorModulo(moment.seconds, kSecondsPerDay) * 1000 + moment.nanos / 1'000'000;
    if (type_.kind == TypeKind::kTimestampLtz) moment.seconds = zone_.InstantOf(moment.seconds);
    const int32_t nanos = moment.nanos - moment.nanos % static_cast<int32_t>(kPowersOfTen[9 - type_.precision]);
    const int32_t fraction = type_.precision <= 3 ? nanos / 1'000'000 : type_.precision <= 6 ? nanos / 1000 : nanos;
    int64_t ticks = 0;
    if (__builtin_mul_overflow(moment.seconds, TicksPerSecond(type_), &ticks) ||
        __builtin_add_overflow(ticks, fraction, &ticks)) {
      return Status::Invalid("a ", type_.ToString(),
                             type_.precision > 6 ? " holds only the years 1678 to 2261; use a precision of 6 or less"
                                                 : " cannot hold this year");
    }
    return ticks;
  }

 private:
  const SqlType& type_;
  ZoneOffsets zone_;
};

}  // namespace aglet::sql
