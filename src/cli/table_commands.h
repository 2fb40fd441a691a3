// The subcommands that act on a table: compact, cluster, clean, inspect and reset.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace aglet::cli {

// If the command line names one of them, parsing it sets `command`, which gives the exit status.
void AddTableCommands(CLI::App& app, std::function<int()>& command);

}  // namespace aglet::cli
