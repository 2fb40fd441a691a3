#pragma once

#include <chrono>

namespace aglet {

using Duration = std::chrono::milliseconds;
using TimePoint = std::chrono::sys_time<Duration>;

// The wall clock, for everything whose time is stored or compared with a file's. It may be set back.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual TimePoint Now() const = 0;
  virtual void Sleep(Duration duration) = 0;
};

Clock& SystemClock();

}  // namespace aglet
