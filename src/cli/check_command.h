#pragma once

#include "cli/script_command.h"

namespace aglet::cli {

// `aglet check`. Returns the exit status: 1 if anything would be refused.
int CheckScript(const ScriptArguments& arguments);

}  // namespace aglet::cli
