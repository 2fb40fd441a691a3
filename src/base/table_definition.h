#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "base/types.h"

namespace aglet {

// What CREATE TABLE declared. Connectors get it with the references in its options already expanded.
struct TableDefinition {
  std::string name;  // without catalog and database
  std::vector<Column> columns;
  std::vector<std::string> primary_key;
  std::vector<std::string> partition_keys;
  Options options;

  bool operator==(const TableDefinition&) const = default;
};

}  // namespace aglet
