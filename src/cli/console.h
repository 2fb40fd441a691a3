#pragma once

#include <atomic>
#include <cstdio>
#include <functional>
#include <mutex>
#include <string_view>

#include "base/log.h"
#include "base/result.h"

namespace aglet::cli {

// Standard output for results, and standard error for all else. On a terminal it keeps a status line or a prompt below
// them, in place of routine log lines. It takes the log and the rows of print tables while it lives. Safe from any
// thread.
class Console {
 public:
  // A line that is being typed.
  class Prompt {
   public:
    virtual ~Prompt() = default;
    virtual void Hide() = 0;
    virtual void Show() = 0;
  };

  Console();
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  bool can_redraw() const { return can_redraw_; }
  bool shows_status() const { return shows_status_; }
  // From now on, log lines on a terminal too.
  void EndStatus() { shows_status_ = false; }

  // Whole lines. Cancelled if nobody reads the pipe any more.
  Status Output(std::string_view text) { return Write(stdout, text); }
  // A line of the log that no status line takes the place of.
  void Message(LogLevel level, std::string_view message) { Show({level, message}); }
  // Logs a failure, and returns the exit status. `signal` is the one that stopped the work, if any.
  int Conclude(const Status& outcome, int signal = 0);
  // A signal has come.
  void AnnounceStop();
  // Empty removes the line.
  void SetStatus(std::string_view status);
  // The terminal has shown a ^C, which what comes next is to overwrite.
  void AfterEcho();

  // Between these two the calling thread has the terminal to itself, except while it runs WhileIdle's `work`.
  void BeginPrompt(Prompt& prompt);
  void EndPrompt();
  void WhileIdle(const std::function<void()>& work);

 private:
  void Show(const LogEntry& entry);
  Status Write(std::FILE* stream, std::string_view text);
  void EraseStatus();

  const bool can_redraw_;
  const bool output_is_terminal_;
  std::atomic<bool> shows_status_;
  std::mutex mutex_;
  bool status_shown_ = false;
  Prompt* prompt_ = nullptr;
};

int TerminalWidth();

}  // namespace aglet::cli
