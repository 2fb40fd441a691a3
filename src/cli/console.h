#pragma once

#include <atomic>
#include <mutex>
#include <string_view>

#include "base/log.h"
#include "base/result.h"

namespace aglet::cli {

// Standard output for results, and standard error for all else. On a terminal it keeps a status line below the
// messages, in place of routine log lines. It is the log's handler while it lives. Safe from any thread.
class Console {
 public:
  Console();
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  bool shows_status() const { return shows_status_; }
  // From now on, log lines on a terminal too.
  void EndStatus() { shows_status_ = false; }

  // Whole lines. Cancelled if nobody reads the pipe any more.
  Status Output(std::string_view text);
  // "[LABEL] message"
  void Message(std::string_view label, std::string_view message);
  // Empty removes the line.
  void SetStatus(std::string_view status);

 private:
  void EraseStatus();

  std::atomic<bool> shows_status_;
  const bool output_is_terminal_;
  std::mutex mutex_;
  bool status_shown_ = false;
};

}  // namespace aglet::cli
