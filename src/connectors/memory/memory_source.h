// Rows that the program which embeds Aglet holds in memory, as a bounded table.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "base/source.h"

namespace aglet::memory {

inline constexpr char kConnector[] = "memory";

// Its definition can be read for as long as it lives.
struct Table {
  TableDefinition definition;
  arrow::RecordBatchVector batches;  // as they were given
};

// Copies nothing. Refuses by name a column whose type has no SQL type; one with a value that its SQL type cannot hold
// fails the statement that reads it.
Result<std::shared_ptr<const Table>> MakeTable(std::string name, const arrow::Schema& schema,
                                               arrow::RecordBatchVector batches);

// Null if the definition is of another kind, or its table is gone.
std::shared_ptr<const Table> FindTable(const TableDefinition& definition);

// Gives the rows in their order, so that the later of two with one key wins.
Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request);

}  // namespace aglet::memory
