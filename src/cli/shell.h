// `aglet` alone on a terminal.
#pragma once

#include <atomic>
#include <string>

#include "cli/console.h"
#include "cli/line_editor.h"
#include "client/session.h"

namespace aglet::cli {

class Shell {
 public:
  Shell(Console& console, Session& session, ResultHandler& results);

  // Runs statements as they are typed, until QUIT, the end of input or the session's stop. It carries on after errors.
  void Run();

  // Ends the statement that is running, or discards the one being typed. Safe from any thread.
  void Interrupt();

 private:
  void Execute();

  Console& console_;
  Session& session_;
  ResultHandler& results_;
  std::string typed_;  // the lines of the statement so far
  std::atomic<bool> executing_ = false;
  LineEditor editor_;
};

}  // namespace aglet::cli
