#include "base/chance.h"

#include <random>
#include <thread>
#include <utility>

#include "base/pause.h"

namespace aglet {
namespace {

Chance* simulated = nullptr;

}  // namespace

uint64_t RandomBits() {
  if (simulated != nullptr) return simulated->RandomBits();
  thread_local std::random_device device;
  return uint64_t{device()} << 32 | device();
}

std::shared_ptr<void> Repeat(Duration period, std::function<void()> task) {
  if (simulated != nullptr) return simulated->Repeat(period, std::move(task));
  return std::make_shared<std::jthread>([period, task = std::move(task)](const std::stop_token& stop) {
    while (Pause(period, stop)) task();
  });
}

void SimulateChance(Chance* chance) { simulated = chance; }

bool IsChanceSimulated() { return simulated != nullptr; }

}  // namespace aglet
