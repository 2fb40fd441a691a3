// What `aglet verify` prints.
#pragma once

#include <string>

#include "verify/verify.h"

namespace aglet::cli {

// Each is a line for each finding, note and error, and then a summary. Text leaves the error to standard error.
std::string ReportAsText(const verify::Report& report);
std::string ReportAsJson(const verify::Report& report);

}  // namespace aglet::cli
