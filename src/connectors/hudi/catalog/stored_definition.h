// What Hudi's own catalogs cannot hold of a CREATE TABLE: exact types, computed and metadata columns, the watermark and
// column comments. It is kept among the entry's properties, as versioned JSON cut into aglet.definition.0, .1 and so
// on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/table_definition.h"
#include "hudi/format/properties.h"

namespace aglet::hudi {

struct StoredDefinition {
  TableDefinition table;  // without name, options and comment, which the entry has
  std::vector<std::string> option_keys;
  std::vector<std::string> withheld_keys;  // of the options that were secret, and so not stored
};

// Replaces any that the properties had.
void WriteDefinition(const StoredDefinition& definition, Properties& properties);
// Nothing if another engine made the entry.
Result<std::optional<StoredDefinition>> ReadDefinition(const Properties& properties);

}  // namespace aglet::hudi
