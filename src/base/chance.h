// What the code that keeps tables leaves to chance: random names, and when background work runs. A simulation takes
// both over, so that a seed replays a run.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/clock.h"

namespace aglet {

uint64_t RandomBits();

// Runs `task` in the background after each period, until what is returned is destroyed, which waits for a run under
// way.
std::shared_ptr<void> Repeat(Duration period, std::function<void()> task);

class Chance {
 public:
  virtual ~Chance() = default;
  virtual uint64_t RandomBits() = 0;
  virtual std::shared_ptr<void> Repeat(Duration period, std::function<void()> task) = 0;
};

// Null gives chance back to the machine. Call it while no other thread runs.
void SimulateChance(Chance* chance);

// If so, work that would get threads of its own is done on the caller's.
bool IsChanceSimulated();

}  // namespace aglet
