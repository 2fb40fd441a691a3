#include "simulation/fiber.h"

#include <utility>
#include <vector>

// The sanitizers' runtimes define these. Without one, they are null.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* stack, size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_stack, size_t* old_bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, size_t bytes);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace aglet::simulation {
namespace {

constexpr size_t kStackBytes = 1 << 20;

// A new stack would cost its page faults again.
std::vector<std::unique_ptr<char[]>> spare_stacks;
Fiber* resumed = nullptr;

bool HasAsan() { return __sanitizer_start_switch_fiber != nullptr; }
bool HasTsan() { return __tsan_create_fiber != nullptr; }

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)) {
  if (spare_stacks.empty()) spare_stacks.push_back(std::make_unique_for_overwrite<char[]>(kStackBytes));
  stack_ = std::move(spare_stacks.back());
  spare_stacks.pop_back();
  if (HasAsan()) __asan_unpoison_memory_region(stack_.get(), kStackBytes);
  if (HasTsan()) inside_.tsan = __tsan_create_fiber(0);
  inside_.stack = stack_.get();
  inside_.stack_bytes = kStackBytes;
  getcontext(&inside_.registers);
  inside_.registers.uc_stack = {.ss_sp = stack_.get(), .ss_size = kStackBytes};
  makecontext(&inside_.registers, Enter, 0);
}

Fiber::~Fiber() {
  if (HasTsan()) __tsan_destroy_fiber(inside_.tsan);
  spare_stacks.push_back(std::move(stack_));
}

void Fiber::Enter() {
  Fiber& fiber = *resumed;
  if (HasAsan()) __sanitizer_finish_switch_fiber(nullptr, &fiber.outside_.stack, &fiber.outside_.stack_bytes);
  fiber.body_();
  fiber.ended_ = true;
  Switch(fiber.inside_, fiber.outside_, /*for_good=*/true);
}

void Fiber::Switch(Context& from, Context& to, bool for_good) {
  void* fake_stack = nullptr;
  if (HasAsan()) __sanitizer_start_switch_fiber(for_good ? nullptr : &fake_stack, to.stack, to.stack_bytes);
  if (HasTsan()) {
    from.tsan = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to.tsan, 0);
  }
  swapcontext(&from.registers, &to.registers);
  if (HasAsan()) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void Fiber::Resume() {
  resumed = this;
  Switch(outside_, inside_, /*for_good=*/false);
}

void Fiber::Suspend() { Switch(inside_, outside_, /*for_good=*/false); }

}  // namespace aglet::simulation
