// The kafka and upsert-kafka connectors, which can only be read. See docs/kafka.md.
#pragma once

#include <memory>
#include <vector>

#include "base/source.h"

namespace aglet::kafka {

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);
// What opening would refuse, as far as the declaration tells.
Result<SourceTraits> CheckSource(const ScanRequest& request);
// Each named by its key.
std::vector<Column> Metadata(const TableDefinition& table);

}  // namespace aglet::kafka
