#include "connectors/hudi/stored_table.h"

#include <utility>

#include "connectors/hudi/catalog/table_files.h"
#include "connectors/hudi/option_names.h"
#include "connectors/hudi/settings.h"
#include "hudi/write/table_setup.h"

namespace aglet::hudi {

Result<std::shared_ptr<Storage>> OpenFolder(const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const std::string path, table.options.Require("path"));
  return OpenStorage(path, table.options);
}

Result<Table> OpenTable(const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(auto storage, OpenFolder(table));
  return Table::Open(std::move(storage));
}

Result<StoredTable> ReadStoredTable(const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenFolder(table));
  Result<Committer> committer = OpenForWriting(storage, Runtime());
  if (committer.status().IsKeyError()) return StoredTable{};
  ARROW_RETURN_NOT_OK(committer);
  // A commit that a dead writer had decided is published first, so that the columns go with the positions.
  ARROW_RETURN_NOT_OK(committer->Locked([] { return Status::OK(); }));
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr schema, committer->table().Schema());
  ARROW_ASSIGN_OR_RAISE(const bool is_empty, IsKnownEmpty(committer->table()));
  return StoredTable{schema ? schema->columns() : std::vector<Column>(), committer->ledger().positions, !is_empty,
                     !committer->table().merge_on_read()};
}

Status EvolveStoredTable(const TableDefinition& table) {
  std::vector<OptionNote> unlogged;
  ARROW_ASSIGN_OR_RAISE(const Options options, NormalizeOptions(table.options, unlogged));
  ARROW_ASSIGN_OR_RAISE(TableDeclaration declared, ParseDeclaration(table, options));
  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenFolder(table));
  return AlterTableFiles(storage, std::move(declared), /*rename=*/false).status();
}

}  // namespace aglet::hudi
