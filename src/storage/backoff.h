#pragma once

#include <chrono>
#include <stop_token>

#include "base/clock.h"

namespace aglet {

// How long to keep trying a server. One that has never answered is most likely misnamed, which the user should hear at
// once; one that has is most likely restarting.
constexpr Duration kFirstContactPatience = std::chrono::seconds(1);
constexpr Duration kOutagePatience = std::chrono::minutes(2);

// The pauses between the attempts at one request: random, and doubling up to a few seconds.
//   for (Backoff backoff(patience);;) { ...; if (done || !backoff.Wait()) return outcome; }
class Backoff {
 public:
  explicit Backoff(Duration patience, std::stop_token stop = {});

  // Pauses. Returns false, at once, when `patience` has passed since construction or a stop is requested.
  bool Wait();

 private:
  std::chrono::steady_clock::time_point deadline_;
  std::stop_token stop_;
  Duration pause_{50};
};

}  // namespace aglet
