#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/exit_status.h"
#include "cli/log_style.h"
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

}  // namespace

int TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

Console::Console()
    : can_redraw_(CanRedraw()),
      output_is_terminal_(isatty(STDOUT_FILENO) == 1),
      shows_status_(can_redraw_ && !TheLogStyle().json) {
  SetLogHandler([this](const LogEntry& entry) {
    if (entry.level != LogLevel::kInfo || !shows_status_) Show(entry);
  });
  SetPrintHandler([this](std::FILE* stream, std::string_view text) { return Write(stream, text); });
}

Console::~Console() {
  SetPrintHandler(Print);
  SetLogHandler({});
  EraseStatus();
}

Status Console::Write(std::FILE* stream, std::string_view text) {
  // A pipe may block for as long as its reader likes, and must not hold up messages.
  if (stream == stdout && !output_is_terminal_) return Print(stream, text);
  const std::lock_guard lock(mutex_);
  EraseStatus();
  Prompt* const prompt = can_redraw_ ? prompt_ : nullptr;
  if (prompt != nullptr) prompt->Hide();
  Status status = Print(stream, text);
  if (prompt != nullptr) prompt->Show();
  return status;
}

void Console::Show(const LogEntry& entry) {
  if (const std::string line = TheLogStyle().Format(entry); !line.empty()) ARROW_UNUSED(Write(stderr, line));
}

int Console::Conclude(const Status& outcome, int signal) {
  if (!outcome.ok() && !outcome.IsCancelled()) Message(LogLevel::kError, outcome.message());
  return ExitStatusFor(outcome, signal);
}

void Console::AnnounceStop() {
  EndStatus();
  Message(LogLevel::kInfo, "Stopping. Another signal ends Aglet at once.");
}

void Console::SetStatus(std::string_view status) {
  // Not worth waiting for: the caller also takes the signals.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (status.empty() || !shows_status_ || prompt_ != nullptr) return EraseStatus();
  // A line that wrapped could not be erased, so there must be room for a ^C too.
  PrintError(fmt::format("{}{}", kEraseLine, sql::FirstColumns(status, TerminalWidth() - 3)));
  status_shown_ = true;
}

void Console::AfterEcho() {
  const std::lock_guard lock(mutex_);
  status_shown_ = can_redraw_ && prompt_ == nullptr;
}

void Console::BeginPrompt(Prompt& prompt) {
  mutex_.lock();
  EraseStatus();
  prompt_ = &prompt;
}

void Console::EndPrompt() {
  prompt_ = nullptr;
  mutex_.unlock();
}

void Console::WhileIdle(const std::function<void()>& work) {
  mutex_.unlock();
  work();
  mutex_.lock();
}

void Console::EraseStatus() {
  if (status_shown_) PrintError(kEraseLine);
  status_shown_ = false;
}

}  // namespace aglet::cli
