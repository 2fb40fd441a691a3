#include "cli/check_command.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/quantity_text.h"
#include "cli/console.h"
#include "cli/exit_status.h"
#include "cli/json_line.h"
#include "cli/script_files.h"
#include "client/check.h"

namespace aglet::cli {
namespace {

constexpr std::array kLabels = {"REFUSED", "WARNING", "DIFFERS"};

nlohmann::ordered_json ToJson(const ScriptFile& script, const Finding& finding) {
  return {{"file", script.name},
          {"line", finding.line},
          {"level", kLabels[static_cast<int>(finding.level)]},
          {"message", finding.message}};
}

Result<bool> Check(const ScriptArguments& arguments, Console& console) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<ScriptFile> scripts, ReadScripts(arguments, /*with_main=*/true));
  ARROW_ASSIGN_OR_RAISE(Checker checker, Checker::Make(arguments.keys));
  std::array<int64_t, kLabels.size()> counts{};
  for (const ScriptFile& script : scripts) {
    for (const Finding& finding : checker.Check(script.text)) {
      ++counts[static_cast<int>(finding.level)];
      ARROW_RETURN_NOT_OK(console.Output(
          arguments.format == "json" ? JsonLine(ToJson(script, finding))
                                     : fmt::format("[{}] {}{}\n", kLabels[static_cast<int>(finding.level)],
                                                   script.is_setup ? script.name + ": " : "", finding.message)));
    }
  }
  console.Message(LogLevel::kInfo,
                  fmt::format("{}: {}, {}, {} from Flink.",
                              counts[0] == 0 ? "Aglet can run this script" : "Aglet cannot run this script",
                              CountText(counts[0], "refusal"), CountText(counts[1], "warning"),
                              CountText(counts[2], "difference")));
  return counts[0] == 0;
}

}  // namespace

int CheckScript(const ScriptArguments& arguments) {
  Console console;
  const Result<bool> sound = Check(arguments, console);
  if (!sound.ok()) return console.Conclude(sound.status());
  return *sound ? 0 : kFailed;
}

}  // namespace aglet::cli
