// What CREATE, ALTER and DROP do to the files of a catalog's table.
#pragma once

#include <memory>
#include <string>

#include "base/table_definition.h"
#include "hudi/read/table.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

struct TableFiles {
  Table table;
  TableSchemaPtr schema;  // with the declared columns
  bool is_new = false;
  // The folder held nothing of anyone else's, so DROP may delete it.
  bool own_folder = false;
};

// Makes the table, so that it can be read while it is empty, or checks the declaration against the one that is there.
Result<TableFiles> MakeOrAdoptTable(const std::shared_ptr<Storage>& storage, TableDeclaration declared);

// Adds the declared columns that the table lacks, and gives it the declared name if `rename`.
Result<TableFiles> AlterTableFiles(const std::shared_ptr<Storage>& storage, TableDeclaration declared, bool rename);

// Invalid if deleting the folder would take more than a table with it.
Status CheckHoldsOnlyOneTable(Storage& storage);

// Deletes .hoodie last: data files without it would pass for committed ones of the next table in that folder.
Status DeleteTableFiles(Storage& storage);

}  // namespace aglet::hudi
