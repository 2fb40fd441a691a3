#include "cli/signals.h"

#include <pthread.h>

#include <csignal>
#include <utility>

namespace aglet::cli {

SignalWatcher::SignalWatcher(std::function<void(int)> on_signal, std::function<void()> on_tick) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::jthread([this, signals, on_signal = std::move(on_signal), on_tick = std::move(on_tick)] {
    constexpr timespec kTick{.tv_nsec = 200'000'000};
    while (true) {
      const int signal = sigtimedwait(&signals, nullptr, &kTick);
      if (done_) return;
      signal > 0 ? on_signal(signal) : on_tick();
    }
  });
}

SignalWatcher::~SignalWatcher() {
  done_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
}

}  // namespace aglet::cli
