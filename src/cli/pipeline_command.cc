#include "cli/pipeline_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/quantity_text.h"
#include "cli/console.h"
#include "cli/script_files.h"
#include "cli/signals.h"
#include "cli/status_page.h"
#include "pipeline/pipeline.h"

namespace aglet::cli {
namespace {

std::string StatusLine(const StatusSnapshot& snapshot) {
  int64_t rows = 0;
  int64_t loading = 0;
  Duration lag{};
  for (const exec::JobStatus& job : snapshot.jobs) {
    rows += job.history.rows_read;
    loading += job.phase <= exec::Phase::kLoading ? 1 : 0;
    lag = std::max(lag, job.lag.value_or(lag));
  }
  return fmt::format("{}: {} to load, {} halted; {} read, lag {}", CountText(std::ssize(snapshot.jobs), "table"),
                     loading, std::ranges::count(snapshot.jobs, exec::Phase::kHalted, &exec::JobStatus::phase),
                     CountText(rows, "row"), DurationText(lag));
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
        console.AnnounceStop();
        pipeline->Stop();
        return true;
      },
      [&] {
        if (console.shows_status()) console.SetStatus(StatusLine(pipeline->Snapshot()));
      });
  ARROW_ASSIGN_OR_RAISE(const auto page, ServeStatus(script.http, [&] { return pipeline->Snapshot(); }));
  return pipeline->Run();
}

}  // namespace

int RunPipeline(const ScriptArguments& script, const PipelineArguments& arguments) {
  Console console;
  std::atomic<int> stopped_by = 0;
  const Status status = Run(script, arguments, console, stopped_by);
  return console.Conclude(status, stopped_by);
}

}  // namespace aglet::cli
