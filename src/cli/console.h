#pragma once

#include <mutex>
#include <string>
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

  bool is_terminal() const { return terminal_; }

  // Whole lines. Cancelled if nobody reads the pipe any more.
  Status Output(std::string_view text);
  // "[LABEL] message"
  void Message(std::string_view label, std::string_view message);
  // Empty removes the line.
  void SetStatus(std::string_view status);

 private:
  void EraseStatus();

  const bool terminal_;
  const bool output_is_terminal_;
  std::mutex mutex_;
  bool status_shown_ = false;
};

}  // namespace aglet::cli
