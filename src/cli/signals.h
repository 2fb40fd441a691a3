#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace aglet::cli {

// Takes SIGINT and SIGTERM on a thread of its own, so that they interrupt no system call elsewhere. Make it before any
// other thread: threads inherit the blocking of these signals.
class SignalWatcher {
 public:
  // `on_signal` returns whether the process is now stopping; from then on, another signal ends it at once.
  // `on_tick` is called a few times a second. Both are called on the watcher's thread.
  SignalWatcher(std::function<bool(int signal)> on_signal, std::function<void()> on_tick);
  ~SignalWatcher();
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;

 private:
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

// The exit status of a process that this signal ended.
constexpr int ExitStatusFor(int signal) { return 128 + signal; }

}  // namespace aglet::cli
