// Definitions as SQL that would make them again.
#pragma once

#include <string>
#include <string_view>

#include "catalog/catalogs.h"

namespace aglet::sql {

// In backticks, and in single quotes.
std::string QuoteName(std::string_view name);
std::string QuoteString(std::string_view text);

// With the NOT NULL of nested types, but not its own.
std::string TypeText(const SqlType& type);
// With its own too.
std::string FullTypeText(const SqlType& type);
// METADATA [FROM 'key'] [VIRTUAL]
std::string MetadataText(const MetadataColumn& column);

// Secrets are masked.
std::string CreateText(const TablePath& path, const TableDefinition& table, bool temporary);
std::string CreateText(const TableDefinition& table);  // in the current database
std::string CreateText(const TablePath& path, const ViewDefinition& view, bool temporary);

}  // namespace aglet::sql
