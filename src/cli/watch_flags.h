// The flags with which an operator watches a command.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>

#include "monitor/address.h"

namespace aglet::cli {

void AddHttpFlag(CLI::App& command, std::optional<monitor::Address>& address);

// Adds --log-level and --log-format to the program, and to each subcommand that it has by now.
void AddLogFlags(CLI::App& program);

}  // namespace aglet::cli
