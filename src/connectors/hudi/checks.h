// What opening a Hudi source or sink would refuse, as far as its declaration tells.
#pragma once

#include "base/sink.h"
#include "base/source.h"

namespace aglet::hudi {

Result<SourceTraits> CheckSource(const ScanRequest& request);
Status CheckSink(const WriteRequest& request);

// As in registry.h.
Result<bool> TakesUpserts(const TableDefinition& table);

}  // namespace aglet::hudi
