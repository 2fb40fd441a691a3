#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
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

// For work that a stop token ends.
class StopOnSignal {
 public:
  std::stop_token token() const { return stop_.get_token(); }
  int signal() const { return signal_; }  // 0 until there is one

 private:
  bool OnSignal(int signal);

  std::stop_source stop_;
  std::atomic<int> signal_ = 0;
  SignalWatcher watcher_{[this](int signal) { return OnSignal(signal); }, [] {}};
};

}  // namespace aglet::cli
