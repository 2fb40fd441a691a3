#pragma once

#include <string>

#include "cli/script_command.h"

namespace aglet::cli {

struct PipelineArguments {
  std::string reload;
  bool prints_sql = false;
};

// Of `script`, it takes the file, the keys, until_caught_up and http. Returns the exit status.
int RunPipeline(const ScriptArguments& script, const PipelineArguments& arguments);

}  // namespace aglet::cli
