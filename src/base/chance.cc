#include "base/chance.h"

#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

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
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) task();
  });
}

void SimulateChance(Chance* chance) { simulated = chance; }

bool IsChanceSimulated() { return simulated != nullptr; }

}  // namespace aglet
