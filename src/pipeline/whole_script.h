#pragma once

#include <map>
#include <string>

#include "pipeline/definition.h"

namespace aglet::pipeline {

// The SQL of every target's job, as it would be planned now, with secrets masked.
Result<std::string> WholeScript(const Definition& definition, const std::map<TableName, Target>& targets);

}  // namespace aglet::pipeline
