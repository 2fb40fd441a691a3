#include "cli/verify_command.h"

#include <map>
#include <utility>

#include "cli/console.h"
#include "cli/exit_status.h"
#include "cli/script_files.h"
#include "cli/signals.h"
#include "cli/verify_report.h"

namespace aglet::cli {
namespace {

constexpr int kUnsound = 1;
constexpr int kUnchecked = 2;

verify::Report Run(const VerifyArguments& arguments, const ScriptArguments& script, std::stop_token stop) {
  using hudi::KeyScopeRule;
  verify::Request request{.path = arguments.path,
                          .settings = script.keys,
                          .overrides = arguments.overrides,
                          .repair = arguments.repair,
                          .most_listed = arguments.limit,
                          .stop = std::move(stop)};
  const std::map<std::string, KeyScopeRule> rules{
      {"table", KeyScopeRule::kTable}, {"partition", KeyScopeRule::kPartition}, {"none", KeyScopeRule::kNowhere}};
  if (!arguments.unique_in.empty()) request.unique = rules.at(arguments.unique_in);
  const Result<std::vector<ScriptFile>> files = ReadScripts(script, script.file.has_value());
  if (!files.ok()) return {.failure = files.status()};
  for (const ScriptFile& file : *files) request.scripts.push_back(file.text);
  return Verify(request);
}

}  // namespace

int VerifyTable(const VerifyArguments& arguments, const ScriptArguments& script) {
  Console console;
  StopOnSignal stop;
  const verify::Report report = Run(arguments, script, stop.token());
  if (report.failure.IsCancelled()) return ExitStatusFor(stop.signal());
  std::ignore = console.Output(script.format == "json" ? ReportAsJson(report) : ReportAsText(report));
  if (!report.failure.ok()) console.Message(LogLevel::kError, report.failure.message());
  return report.unsound() ? kUnsound : report.failure.ok() ? 0 : kUnchecked;
}

}  // namespace aglet::cli
