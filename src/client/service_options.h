// The options of a service that a person asks for, as opposed to one that a writer runs as it goes.
#pragma once

#include <string>

#include "base/options.h"

namespace aglet {

// Where they differ from a writer's. They are those of Hudi's own programs.
const Options& ServiceDefaults();

// The connector's options `given`, checked and with their references expanded, over those defaults and over what the
// SET keys say about access.
Result<Options> PrepareServiceOptions(const std::string& path, const Options& settings, const Options& given);

}  // namespace aglet
