// Finds a table's connector by its 'connector' option. References in the options are expanded here, as late as can be.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/sink.h"
#include "base/source.h"
#include "storage/storage.h"

namespace aglet {

// A source gives each metadata column in the type of its key, whatever was declared.
Result<std::unique_ptr<Source>> OpenSource(ScanRequest request);
// With those types, unless the table cannot be read.
std::vector<MetadataColumn> MetadataAsGiven(const TableDefinition& table);

Result<std::unique_ptr<Sink>> OpenSink(WriteRequest request);

// Where an INSERT keeps the state that goes with its position. Null for a sink that stores nothing.
Result<std::shared_ptr<Storage>> OpenStateFolder(TableDefinition table, std::string_view position_name);

// The name that it gives or inherits, or empty.
std::string ConnectorOf(const TableDefinition& table);

// With its references expanded, and with the options that it inherits.
Result<TableDefinition> PrepareTable(TableDefinition table);

// What opening would refuse, as far as the declaration tells. These touch no server and no table.
Result<SourceTraits> CheckSource(ScanRequest request);
Status CheckSink(WriteRequest request);
// For a table that may be meant for either.
Status CheckDeclaration(const TableDefinition& table);

struct OptionRemark {
  std::string key;
  std::string message;
  bool suspect = false;  // perhaps a mistake
};

// The options that are accepted without effect.
std::vector<OptionRemark> RemarkOnOptions(const TableDefinition& table);

// Whether the table's changes are messages that another program wrote, which may come twice.
bool ReadsMessages(const TableDefinition& table);

// Whether the table's sink does right with a key's new row alone, and with a delete that holds only the key.
bool TakesUpserts(const TableDefinition& table);

// The columns by which the table's sink tells one row from another. Empty if it has none.
std::vector<std::string> SinkKey(const TableDefinition& table);

}  // namespace aglet
