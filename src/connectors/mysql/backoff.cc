#include "connectors/mysql/backoff.h"

#include <algorithm>
#include <thread>

#include "base/log.h"

namespace aglet::mysql {

Status Backoff::Absorb(const Status& error) {
  if (!error.IsIOError() || IsConflict(error)) return error;
  const SteadyTime now = SteadyNow();
  if (!failing_since_) {
    failing_since_ = now;
    Log(LogLevel::kNotice, error.message() + "; trying again");
  }
  if (now - *failing_since_ > patience_) return AsOutage(error);
  outage_.Set(error);
  next_attempt_ =
      now + std::clamp<SteadyTime::duration>((now - *failing_since_) / 2, kStepTime, std::chrono::seconds(5));
  return Status::OK();
}

bool Backoff::Wait() const {
  std::this_thread::sleep_until(std::min(next_attempt_, SteadyNow() + kStepTime));
  return SteadyNow() >= next_attempt_;
}

}  // namespace aglet::mysql
