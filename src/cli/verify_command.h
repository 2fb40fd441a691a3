#pragma once

#include <cstddef>
#include <string>

#include "cli/script_command.h"

namespace aglet::cli {

struct VerifyArguments {
  std::string path;
  Options overrides;      // of SET keys
  std::string unique_in;  // table, partition or none; empty to tell from the table
  bool repair = false;
  size_t limit = 100;
};

// Returns the exit status: 0 if the table is sound, 1 if it is not, and 2 if that could not be told.
int VerifyTable(const VerifyArguments& arguments, const ScriptArguments& script);

}  // namespace aglet::cli
