// What `aglet` does without a subcommand: it runs SQL.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "monitor/address.h"

namespace aglet::cli {

struct ScriptArguments {
  std::optional<std::string> file;
  std::optional<std::string> sql;  // with neither, standard input
  std::vector<std::string> setup_files;
  Options keys;                    // to SET before anything runs
  std::string format = "tableau";  // or csv or json
  bool until_caught_up = false;
  std::optional<monitor::Address> http;
};

// Returns the exit status.
int RunScript(const ScriptArguments& arguments);

}  // namespace aglet::cli
