#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace aglet::simulation {

// A stack of its own on the caller's thread. Simulated processes take turns at every storage call, and threads would
// wait for the kernel at each.
class Fiber {
 public:
  explicit Fiber(std::function<void()> body);
  // The body must have ended.
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  bool ended() const { return ended_; }
  // From outside: runs the body until it suspends or ends.
  void Resume();
  // From the body.
  void Suspend();

 private:
  // A place to switch to, with what the sanitizers must be told of it.
  struct Context {
    ucontext_t registers{};
    const void* stack = nullptr;
    size_t stack_bytes = 0;
    void* tsan = nullptr;
  };

  static void Enter();
  static void Switch(Context& from, Context& to, bool for_good);

  std::function<void()> body_;
  std::unique_ptr<char[]> stack_;
  Context inside_;
  Context outside_;
  bool ended_ = false;
};

}  // namespace aglet::simulation
