// Waiting out a server that is away.
#pragma once

#include <optional>

#include "base/outage.h"
#include "base/result.h"
#include "connectors/mysql/connection.h"

namespace aglet::mysql {

// Decides whether, and when, to try again after an error.
class Backoff {
 public:
  explicit Backoff(Duration patience) : patience_(patience) {}

  // Swallows an error that may pass, until errors have gone on for longer than the patience.
  Status Absorb(const Status& error);
  // Sleeps for up to a step. True once it is time to try again.
  bool Wait() const;
  void Reset() {
    failing_since_.reset();
    outage_.Clear();
  }

 private:
  Duration patience_;
  std::optional<SteadyTime> failing_since_;
  SteadyTime next_attempt_;
  OutageNote outage_;
};

// Tries until it succeeds, fails for good, or the patience has run out.
template <typename Attempt>
auto Persist(Duration patience, Attempt attempt) -> decltype(attempt()) {
  for (Backoff backoff(patience);;) {
    if (!backoff.Wait()) continue;
    auto result = attempt();
    if (result.ok()) return result;
    ARROW_RETURN_NOT_OK(backoff.Absorb(result.status()));
  }
}

}  // namespace aglet::mysql
