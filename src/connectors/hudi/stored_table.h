// The table at a definition's path, for those who plan a write to it. The definition's references must be expanded.
#pragma once

#include <vector>

#include "base/result.h"
#include "base/source.h"
#include "base/table_definition.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

Result<std::shared_ptr<Storage>> OpenFolder(const TableDefinition& table);
// A KeyError if there is none.
Result<Table> OpenTable(const TableDefinition& table);

// All empty if there is no table.
struct StoredTable {
  std::vector<Column> columns;
  Positions positions;
  bool holds_rows = false;  // it may
  bool copy_on_write = false;
};

Result<StoredTable> ReadStoredTable(const TableDefinition& table);

// Adds the declared columns that the table lacks, and widens those that are declared wider, in a commit without rows.
Status EvolveStoredTable(const TableDefinition& table);

}  // namespace aglet::hudi
