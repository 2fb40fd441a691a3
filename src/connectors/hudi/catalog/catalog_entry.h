// A table's definition, to and from the properties that Hudi's Flink catalogs keep for it.
#pragma once

#include <optional>
#include <string>

#include "base/table_definition.h"
#include "connectors/hudi/catalog/stored_definition.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

// What a catalog holds under a name, whichever engine put it there.
struct CatalogEntry {
  std::string location;
  Properties properties;
  bool read_optimized = false;  // if the table is merge-on-read, the name stands for its base files
};

// The options that may be stored, and those that give away a secret.
Options PublicOptions(const Options& options);
Options SecretOptions(const Options& options);

// Sets the properties that stand for `definition`, whose files are `table`. No secret is among them.
void WriteEntry(const TableDefinition& definition, const Table& table, Properties& properties);

// The options that an entry gives, and in `inherited` those that it gives but that are not to be shown.
TableDefinition ReadEntryOptions(const CatalogEntry& entry, const std::optional<StoredDefinition>& stored);

// Completes `definition`, which holds what was declared if anything was, with what the table's files say: the columns
// that other engines have added or widened, and the settings of a table that was not declared in Flink SQL.
Status ReadFromTable(const CatalogEntry& entry, const Table& table, TableDefinition& definition);

// Whether `declared` says nothing that differs from `found`, which Flink or Spark made.
Result<bool> AgreesWithForeign(const TableDefinition& declared, const TableDefinition& found);

}  // namespace aglet::hudi
