#include "cli/signals.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <utility>

#include "cli/exit_status.h"

namespace aglet::cli {

SignalWatcher::SignalWatcher(std::function<bool(int)> on_signal, std::function<void()> on_tick) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::jthread([this, signals, on_signal = std::move(on_signal), on_tick = std::move(on_tick)] {
    constexpr timespec kTick{.tv_nsec = 200'000'000};
    // timeout(1) signals the process and then its group. That is one request, not an impatient second.
    constexpr std::chrono::milliseconds kEcho(50);
    std::chrono::steady_clock::time_point stopped_at;
    int stopped_by = 0;
    while (true) {
      const int signal = sigtimedwait(&signals, nullptr, &kTick);
      if (done_) return;
      if (signal <= 0) {
        on_tick();
      } else if (stopped_by == 0) {
        if (on_signal(signal)) stopped_by = signal;
        stopped_at = std::chrono::steady_clock::now();
      } else if (signal != stopped_by || std::chrono::steady_clock::now() - stopped_at > kEcho) {
        _exit(ExitStatusFor(signal));
      }
    }
  });
}

SignalWatcher::~SignalWatcher() {
  done_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
}

bool StopOnSignal::OnSignal(int signal) {
  signal_ = signal;
  return stop_.request_stop();
}

}  // namespace aglet::cli
