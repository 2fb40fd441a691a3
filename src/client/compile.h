#pragma once

#include <string_view>

#include "base/options.h"
#include "base/result.h"
#include "exec/job.h"

namespace aglet {

// The job that the script's last statement would start, in a new session with these SET keys. Nothing is run.
Result<exec::JobSpec> CompileScript(std::string_view text, const Options& keys);

}  // namespace aglet
