// The public API of a machine in a Fleet.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet {

// Makes one attempt at a task, on so many threads, and gives its result. Nothing that it leaves is part of a table,
// however it ends, unless the driver gets this result.
Result<std::string> RunTask(std::string_view job, std::string_view task, int threads);

// One line that keeps an error's kind on its way through a scheduler's exceptions.
std::string DescribeFailure(const Status& failure);
// Finds that line in a scheduler's report. Without one, the report itself is the IOError.
Status FindFailure(std::string_view report);

}  // namespace aglet
