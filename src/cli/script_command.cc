#include "cli/script_command.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/quantity_text.h"
#include "cli/console.h"
#include "cli/exit_status.h"
#include "cli/progress_line.h"
#include "cli/result_format.h"
#include "cli/script_files.h"
#include "cli/shell.h"
#include "cli/signals.h"
#include "cli/status_page.h"
#include "client/session.h"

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

  void Acknowledge(std::string_view message) override { console_.Message(LogLevel::kInfo, message); }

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

class ScriptCommand {
 public:
  // With `converses`, takes statements from the terminal after the scripts.
  ScriptCommand(const ScriptArguments& arguments, Console& console, bool converses)
      : console_(console),
        printer_(console, arguments.format),
        arguments_(arguments),
        session_({arguments.until_caught_up,
                  converses ? std::function([this](const Status& failure) { Report(failure); }) : nullptr}),
        shell_(converses ? std::make_unique<Shell>(console, session_, printer_) : nullptr) {}

  int Run(const std::vector<ScriptFile>& scripts) {
    const auto page = ServeStatus(arguments_.http, [this] { return session_.Snapshot(); });
    if (!page.ok()) return console_.Conclude(page.status());
    Status status = session_.SetDefaults(arguments_.keys);
    for (const ScriptFile& script : scripts) {
      if (!status.ok() || session_.stopped()) break;
      status = session_.Execute(script.text, printer_);
      if (script.is_setup) status = Annotate(status, script.name);
    }
    if (status.ok() && shell_) Converse();
    if (!status.ok()) session_.Stop();
    Report(status);
    const Status background = session_.Wait();
    if (!status.message().ends_with(background.message()) || status.ok()) Report(background);
    return ExitStatusFor(status.ok() ? background : status, signal_);
  }

 private:
  // Without a signal, what cancels is a closed pipe, and that ends quietly.
  void Report(const Status& status) {
    if (!status.ok() && (!status.IsCancelled() || signal_ != 0)) console_.Message(LogLevel::kError, status.message());
  }

  void Converse() {
    conversing_ = true;
    shell_->Run();
    conversing_ = false;
    console_.EndStatus();
    if (const auto jobs = session_.Jobs(); !jobs.empty())
      console_.Message(LogLevel::kInfo, "Waiting for " + CountText(std::ssize(jobs), "job") + " to commit and stop.");
    session_.Stop();
  }

  // Returns whether the process is now stopping.
  bool OnSignal(int signal) {
    if (signal == SIGINT && conversing_) {
      shell_->Interrupt();
      return false;
    }
    for (const JobInfo& job : session_.Jobs()) {
      if (signal == SIGINT && !arguments_.until_caught_up && job.query && job.progress.bounded == false &&
          job.id != stopped_query_) {
        stopped_query_ = job.id;
        session_.StopJob(job.id);
        return false;
      }
    }
    signal_ = signal;
    console_.AnnounceStop();
    session_.Stop();
    if (shell_) shell_->Interrupt();
    return true;
  }

  void OnTick() {
    if (console_.shows_status())
      console_.SetStatus(progress_.Update(session_.Jobs(), std::chrono::steady_clock::now()));
  }

  Console& console_;
  ResultPrinter printer_;
  const ScriptArguments& arguments_;
  std::atomic<int> signal_ = 0;  // that stopped the session
  Session session_;
  const std::unique_ptr<Shell> shell_;
  ProgressLine progress_;
  std::atomic<bool> conversing_ = false;
  int stopped_query_ = 0;
  SignalWatcher watcher_{[this](int signal) { return OnSignal(signal); }, [this] { OnTick(); }};
};

}  // namespace

int RunScript(const ScriptArguments& arguments) {
  Console console;
  const bool converses = !arguments.file && !arguments.sql && isatty(STDIN_FILENO) == 1;
  const Result<std::vector<ScriptFile>> scripts = ReadScripts(arguments, /*with_main=*/!converses);
  return scripts.ok() ? ScriptCommand(arguments, console, converses).Run(*scripts) : console.Conclude(scripts.status());
}

}  // namespace aglet::cli
