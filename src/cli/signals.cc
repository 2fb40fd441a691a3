#include "cli/signals.h"

#include <pthread.h>

#include <chrono>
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
    // timeout(1) signals the process and then its group. That is one request, not an impatient second.
    constexpr std::chrono::milliseconds kEcho(50);
    int last_signal = 0;
    std::chrono::steady_clock::time_point last_time;
    while (true) {
      const int signal = sigtimedwait(&signals, nullptr, &kTick);
      if (done_) return;
      if (signal <= 0) {
        on_tick();
      } else if (signal != last_signal || std::chrono::steady_clock::now() - last_time > kEcho) {
        on_signal(last_signal = signal);
        last_time = std::chrono::steady_clock::now();
      }
    }
  });
}

SignalWatcher::~SignalWatcher() {
  done_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
}

}  // namespace aglet::cli
