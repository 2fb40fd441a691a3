#include "cli/watch_flags.h"

#include <algorithm>
#include <string>
#include <vector>

#include "cli/log_style.h"

namespace aglet::cli {

void AddHttpFlag(CLI::App& command, std::optional<monitor::Address>& address) {
  const auto set = [&address](const std::string& text) {
    const Result<monitor::Address> parsed = monitor::Address::Parse(text);
    if (!parsed.ok()) throw CLI::ValidationError("--http", parsed.status().message());
    address = *parsed;
  };
  command
      .add_option_function<std::string>("--http", set,
                                        "Serve a status page, /metrics and /healthz; without a host, on loopback")
      ->type_name("[HOST:]PORT");
}

void AddLogFlags(CLI::App& program) {
  static const std::vector<std::string> kLevels = {"info", "notice", "warning", "error"};
  const auto set_level = [](const std::string& name) {
    TheLogStyle().least_level = static_cast<LogLevel>(std::ranges::find(kLevels, name) - kLevels.begin());
  };
  const auto set_format = [](const std::string& name) { TheLogStyle().json = name == "json"; };
  std::vector<CLI::App*> commands = program.get_subcommands([](CLI::App*) { return true; });
  commands.push_back(&program);
  for (CLI::App* command : commands) {
    command
        ->add_option_function<std::string>("--log-level", set_level,
                                           "Log from this level up: info (the default), notice, warning or error")
        ->type_name("LEVEL")
        ->check(CLI::IsMember(kLevels));
    command
        ->add_option_function<std::string>("--log-format", set_format,
                                           "How to write the log: text (the default) or json")
        ->type_name("FORMAT")
        ->check(CLI::IsMember({"text", "json"}));
  }
}

}  // namespace aglet::cli
