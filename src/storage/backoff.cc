#include "storage/backoff.h"

#include <algorithm>
#include <random>
#include <utility>

#include "base/pause.h"

namespace aglet {
namespace {

constexpr Duration kLongestPause = std::chrono::seconds(5);

}  // namespace

Backoff::Backoff(Duration patience, std::stop_token stop)
    : deadline_(std::chrono::steady_clock::now() + patience), stop_(std::move(stop)) {}

bool Backoff::Wait() {
  const auto now = std::chrono::steady_clock::now();
  if (now >= deadline_) return false;
  std::random_device random;
  const Duration pause(std::uniform_int_distribution(pause_.count() / 2, pause_.count())(random));
  pause_ = std::min(pause_ * 2, kLongestPause);
  return Pause(std::min(now + pause, deadline_) - now, stop_);
}

}  // namespace aglet
