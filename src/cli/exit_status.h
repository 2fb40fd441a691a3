// The exit statuses of docs/shell.md.
#pragma once

#include <sysexits.h>

#include <csignal>

#include "base/outage.h"

namespace aglet::cli {

constexpr int kFailed = 1;
constexpr int kUsageError = 2;

// That of a process which this signal ended.
constexpr int ExitStatusFor(int signal) { return 128 + signal; }

// `signal` is the one that stopped the work, or 0. Without a signal, what cancels is a closed pipe.
inline int ExitStatusFor(const Status& outcome, int signal = 0) {
  if (outcome.ok()) return 0;
  if (outcome.IsCancelled()) return ExitStatusFor(signal != 0 ? signal : SIGPIPE);
  return IsOutage(outcome) ? EX_TEMPFAIL : kFailed;
}

}  // namespace aglet::cli
