#include "cli/script_command.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "cli/console.h"
#include "cli/progress_line.h"
#include "cli/result_format.h"
#include "cli/signals.h"
#include "client/session.h"
#include "connectors/simple_sinks.h"
#include "sql/parser.h"

namespace aglet::cli {
namespace {

class ResultPrinter final : public ResultHandler {
 public:
  ResultPrinter(Console& console, std::string_view format)
      : console_(console),
        make_format_(format == "csv"    ? MakeCsvFormat
                     : format == "json" ? MakeJsonFormat
                                        : MakeTableauFormat) {}

  Status Begin(const ResultHeader& header) override {
    format_ = make_format_(header);
    format_->Begin(text_);
    return Flush();
  }

  Status Rows(const ChangeBatch& batch) override {
    format_->Rows(batch, text_);
    return Flush();
  }

  Status End() override {
    format_->End(text_);
    return Flush();
  }

  void Acknowledge(std::string_view message) override { console_.Message("INFO", message); }

 private:
  Status Flush() {
    Status status = text_.empty() ? Status::OK() : console_.Output(text_);
    text_.clear();
    return status;
  }

  Console& console_;
  std::unique_ptr<ResultFormat> (*make_format_)(const ResultHeader&);
  std::unique_ptr<ResultFormat> format_;
  std::string text_;
};

Status CannotRead(std::string_view name) {
  return Status::IOError("cannot read ", name, ": ", std::generic_category().message(errno));
}

// Appends what one read gives. False at the end.
Result<bool> ReadSome(int descriptor, std::string_view name, std::string& text) {
  char buffer[1 << 16];
  const ssize_t bytes = read(descriptor, buffer, sizeof buffer);
  if (bytes < 0) return CannotRead(name);
  text.append(buffer, bytes);
  return bytes > 0;
}

Result<std::string> ReadScript(const ScriptArguments& arguments) {
  if (arguments.sql) return *arguments.sql;
  const std::string name = arguments.file.value_or("standard input");
  const int descriptor = arguments.file ? open(name.c_str(), O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
  if (descriptor < 0) return CannotRead(name);
  std::string text;
  Result<bool> more = true;
  // The parser refuses what is longer.
  while (more.ValueOr(false) && text.size() <= sql::kMaxScriptBytes) more = ReadSome(descriptor, name, text);
  close(descriptor);
  ARROW_RETURN_NOT_OK(more);
  return text;
}

class ScriptCommand {
 public:
  ScriptCommand(const ScriptArguments& arguments, Console& console)
      : console_(console),
        printer_(console, arguments.format),
        until_caught_up_(arguments.until_caught_up),
        session_({until_caught_up_}) {}

  // With no script, takes statements from the terminal.
  int Run(const std::optional<std::string>& script) {
    const Status status = script ? session_.Execute(*script, printer_) : Converse();
    if (!status.ok()) session_.Stop();
    Report(status);
    const Status background = session_.Wait();
    if (background.message() != status.message()) Report(background);
    const Status& outcome = status.ok() ? background : status;
    if (outcome.IsCancelled()) return ExitStatusFor(signal_ != 0 ? signal_.load() : SIGPIPE);
    return outcome.ok() ? 0 : 1;
  }

 private:
  // Without a signal, what cancels is a closed pipe, and that ends quietly.
  void Report(const Status& status) {
    if (!status.ok() && (!status.IsCancelled() || signal_ != 0)) console_.Message("ERROR", status.message());
  }

  // Runs what has been typed whenever a line ends with a semicolon. The end of input stops the jobs.
  Status Converse() {
    std::string typed;
    for (bool more = true; more && !session_.stopped();) {
      prompting_ = true;
      console_.SetStatus({});
      ARROW_UNUSED(Print(stderr, typed.empty() ? "aglet> " : "     > "));
      pollfd input{STDIN_FILENO, POLLIN};
      while (poll(&input, 1, 100) == 0) {
        if (session_.stopped()) return Status::OK();
      }
      ARROW_ASSIGN_OR_RAISE(more, ReadSome(STDIN_FILENO, "standard input", typed));
      prompting_ = false;
      if (absl::StripAsciiWhitespace(typed).empty()) typed.clear();
      if (more && !absl::StripAsciiWhitespace(typed).ends_with(';')) continue;
      const Status status = session_.Execute(typed, printer_);
      if (session_.stopped()) return status;
      Report(status);
      typed.clear();
    }
    session_.Stop();
    return Status::OK();
  }

  bool OnSignal(int signal) {
    for (const JobInfo& job : session_.Jobs()) {
      if (signal == SIGINT && !until_caught_up_ && job.query && job.progress.bounded == false &&
          job.id != stopped_query_) {
        stopped_query_ = job.id;
        session_.StopJob(job.id);
        return false;
      }
    }
    signal_ = signal;
    console_.EndStatus();
    console_.Message("INFO", "Stopping. Another signal ends Aglet at once.");
    session_.Stop();
    return true;
  }

  void OnTick() {
    if (!console_.shows_status() || prompting_) return;
    console_.SetStatus(progress_.Update(session_.Jobs(), std::chrono::steady_clock::now()));
  }

  Console& console_;
  ResultPrinter printer_;
  const bool until_caught_up_;
  Session session_;
  ProgressLine progress_;
  std::atomic<int> signal_ = 0;  // that stopped the session
  std::atomic<bool> prompting_ = false;
  int stopped_query_ = 0;
  SignalWatcher watcher_{[this](int signal) { return OnSignal(signal); }, [this] { OnTick(); }};
};

}  // namespace

int RunScript(const ScriptArguments& arguments) {
  Console console;
  std::optional<std::string> script;
  if (arguments.file || arguments.sql || isatty(STDIN_FILENO) != 1) {
    Result<std::string> text = ReadScript(arguments);
    if (!text.ok()) {
      console.Message("ERROR", text.status().message());
      return 1;
    }
    script = *std::move(text);
  }
  return ScriptCommand(arguments, console).Run(script);
}

}  // namespace aglet::cli
