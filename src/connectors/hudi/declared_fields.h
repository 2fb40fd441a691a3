// The fields by which a declaration says that Hudi is to find, place and order rows. The table may not exist yet.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/table_definition.h"

namespace aglet::hudi {

// An option that lists fields.
std::vector<std::string> FieldList(const Options& options, std::string_view key);

// By the declaration's own clause, or else by `options`. Empty if neither names any.
std::vector<std::string> NamedKeyFields(const TableDefinition& table, const Options& options);
std::vector<std::string> NamedPartitionFields(const TableDefinition& table, const Options& options);

// These know Hudi's defaults, and give only columns that the table has.
std::vector<std::string> KeyColumns(const TableDefinition& table);
std::string OrderingColumn(const TableDefinition& table);

}  // namespace aglet::hudi
