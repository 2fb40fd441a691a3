#include "base/calendar.h"

#include <algorithm>

namespace aglet {

void ZoneOffsets::Seek(int64_t instant) {
  // Abseil lists transitions only up to about the year 2400.
  constexpr int64_t kHorizon = DaysOf({2300, 1, 1}) * kSecondsPerDay;
  const absl::Time time = absl::FromUnixSeconds(instant);
  offset_ = zone_.At(time).offset;
  begin_ = end_ = instant;
  if (instant >= kHorizon || instant < -kHorizon) return;
  absl::TimeZone::CivilTransition change;
  const auto when = [&] { return absl::ToUnixSeconds(zone_.At(change.to).trans); };
  begin_ = zone_.PrevTransition(time + absl::Seconds(1), &change) ? when() : -kHorizon;
  end_ = zone_.NextTransition(time, &change) ? std::min(when(), kHorizon) : kHorizon;
}

int64_t ZoneOffsets::Find(int64_t local, bool later) {
  const absl::TimeZone::TimeInfo found = zone_.At(absl::CivilSecond(1970) + local);
  const int64_t instant = absl::ToUnixSeconds(later ? std::max(found.pre, found.post) : found.pre);
  At(instant);
  return instant;
}

}  // namespace aglet
