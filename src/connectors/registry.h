// Finds a table's connector by its 'connector' option. References in the options are expanded here, as late as can be.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/sink.h"
#include "base/source.h"

namespace aglet {

Result<std::unique_ptr<Source>> OpenSource(ScanRequest request);
Result<std::unique_ptr<Sink>> OpenSink(WriteRequest request);

// The columns by which the table's sink tells one row from another. Empty if it has none.
std::vector<std::string> SinkKey(const TableDefinition& table);

}  // namespace aglet
