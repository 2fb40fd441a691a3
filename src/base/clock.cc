#include "base/clock.h"

#include <thread>

namespace aglet {
namespace {

class RealClock final : public Clock {
 public:
  TimePoint Now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
  void Sleep(Duration duration) override { std::this_thread::sleep_for(duration); }
};

}  // namespace

Clock& SystemClock() {
  static RealClock clock;
  return clock;
}

}  // namespace aglet
