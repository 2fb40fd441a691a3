#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "connectors/simple_sinks.h"
#include "sql/unicode.h"

namespace aglet::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

// With standard error gone, there is nowhere left to complain.
void PrintError(std::string_view text) { ARROW_UNUSED(Print(stderr, text)); }

bool CanRedraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 120;
}

}  // namespace

Console::Console() : shows_status_(CanRedraw()), output_is_terminal_(isatty(STDOUT_FILENO) == 1) {
  SetLogHandler([this](LogLevel level, std::string_view message) {
    if (level == LogLevel::kInfo && shows_status_) return;
    Message(level == LogLevel::kInfo ? "INFO" : level == LogLevel::kNotice ? "NOTICE" : "WARNING", message);
  });
}

Console::~Console() {
  SetLogHandler({});
  EraseStatus();
}

Status Console::Output(std::string_view text) {
  // A pipe may block for as long as its reader likes, and must not hold up messages.
  if (!output_is_terminal_) return Print(stdout, text);
  const std::lock_guard lock(mutex_);
  EraseStatus();
  return Print(stdout, text);
}

void Console::Message(std::string_view label, std::string_view message) {
  const std::lock_guard lock(mutex_);
  EraseStatus();
  PrintError(fmt::format("[{}] {}\n", label, message));
}

void Console::SetStatus(std::string_view status) {
  const std::lock_guard lock(mutex_);
  if (status.empty() || !shows_status_) return EraseStatus();
  // A line that wrapped could not be erased.
  PrintError(fmt::format("{}{}", kEraseLine, sql::FirstColumns(status, TerminalWidth() - 1)));
  status_shown_ = true;
}

void Console::EraseStatus() {
  if (status_shown_) PrintError(kEraseLine);
  status_shown_ = false;
}

}  // namespace aglet::cli
