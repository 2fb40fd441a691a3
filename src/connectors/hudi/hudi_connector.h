// 'connector' = 'hudi'.
#pragma once

#include <memory>

#include "base/result.h"
#include "base/sink.h"
#include "base/source.h"
#include "storage/storage.h"

namespace aglet::hudi {

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);

// Creates the table if there is none.
Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request);

std::vector<Column> Metadata(const TableDefinition& table);

// Where the INSERT with that position keeps its operators' state.
Result<std::shared_ptr<Storage>> OpenStateFolder(const TableDefinition& table, std::string_view position_name);

}  // namespace aglet::hudi
