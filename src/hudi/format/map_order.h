// Java's upserts pass each row through Avro's hash maps, so a map is stored, and later printed, in their order.
#pragma once

#include "base/change_batch.h"
#include "base/result.h"

namespace aglet::hudi {

// The rows with the entries of every map in that order, at any depth. Keys are text. Rows without maps cost nothing.
// `from_log` asks for the order in which Java reads them back from a log.
Result<RecordBatchPtr> OrderMapsAsAvro(const RecordBatchPtr& rows, bool from_log);

}  // namespace aglet::hudi
