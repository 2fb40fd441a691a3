#pragma once

#include <string>

#include "monitor/documents.h"

namespace aglet::monitor {

// A StatusDocument in Prometheus's text format. What is unknown has no sample.
std::string MetricsText(const Json& status);

}  // namespace aglet::monitor
