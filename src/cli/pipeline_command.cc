#include "cli/pipeline_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "base/quantity_text.h"
#include "cli/console.h"
#include "cli/script_files.h"
#include "cli/signals.h"
#include "pipeline/pipeline.h"

namespace aglet::cli {
namespace {

std::string StatusLine(const pipeline::PipelineProgress& progress) {
  int64_t rows = 0;
  int64_t loading = progress.waiting;
  Duration lag{};
  for (const exec::JobProgress& job : progress.jobs) {
    rows += job.rows_read;
    loading += job.stage > StageKind::kLoad ? 0 : 1;
    lag = std::max(lag, job.source.lag.value_or(lag));
  }
  return fmt::format("{}: {} to load, {} halted; {} read, lag {}",
                     CountText(std::ssize(progress.jobs) + progress.waiting + progress.halted, "table"), loading,
                     progress.halted, CountText(rows, "row"), DurationText(lag));
}

Status Run(const ScriptArguments& script, const PipelineArguments& arguments, Console& console,
           std::atomic<int>& stopped_by) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<ScriptFile> files, ReadScripts(script, /*with_main=*/true));
  ARROW_ASSIGN_OR_RAISE(
      const auto pipeline,
      pipeline::Pipeline::Make(files[0].text, {files[0].name, script.keys, script.until_caught_up, arguments.reload}));
  if (arguments.prints_sql) {
    ARROW_ASSIGN_OR_RAISE(const std::string sql, pipeline->ToSql());
    return console.Output(sql);
  }
  const SignalWatcher watcher(
      [&](int signal) {
        stopped_by = signal;
        console.EndStatus();
        console.Message("INFO", "Stopping. Another signal ends Aglet at once.");
        pipeline->Stop();
        return true;
      },
      [&] {
        if (console.shows_status()) console.SetStatus(StatusLine(pipeline->Progress()));
      });
  return pipeline->Run();
}

}  // namespace

int RunPipeline(const ScriptArguments& script, const PipelineArguments& arguments) {
  Console console;
  std::atomic<int> stopped_by = SIGPIPE;
  const Status status = Run(script, arguments, console, stopped_by);
  if (status.IsCancelled()) return ExitStatusFor(stopped_by);
  if (!status.ok()) console.Message("ERROR", status.message());
  return status.ok() ? 0 : 1;
}

}  // namespace aglet::cli
