#pragma once

#include <string>
#include <vector>

#include "cli/script_command.h"

namespace aglet::cli {

struct ScriptFile {
  std::string name;
  std::string text;
  bool is_setup = false;  // given by -i
};

// The setup scripts, then the main one: that of -f or -e, or else standard input.
Result<std::vector<ScriptFile>> ReadScripts(const ScriptArguments& arguments, bool with_main);

}  // namespace aglet::cli
