#include "connectors/hudi/catalog/table_files.h"

#include <algorithm>
#include <utility>

#include "hudi/format/file_names.h"
#include "hudi/format/own_folders.h"
#include "hudi/write/table_setup.h"
#include "hudi/write/transaction.h"

namespace aglet::hudi {
namespace {

// A declaration may name meta columns, to read them.
void DropMetaColumns(TableDeclaration& declared) {
  std::erase_if(declared.columns, [](const Column& column) { return IsMetaColumn(column.name); });
}

Result<TableSchemaPtr> SchemaWith(const Table& table, const TableDeclaration& declared) {
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr stored, table.Schema());
  const bool is_empty = table.timeline().CompletedWrites().empty();
  if (!stored) return TableSchema::FromColumns(declared.columns, declared.changelog);
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr evolved, stored->Evolve(declared.columns));
  // Only data files show whether a table has the operation column.
  return is_empty ? TableSchema::FromAvro(evolved->avro(), declared.changelog) : evolved;
}

// As Spark does it, with a commit that writes no file.
Status CommitSchema(Committer& committer, const TableSchemaPtr& schema) {
  const Action action = committer.table().merge_on_read() ? Action::kDeltaCommit : Action::kCommit;
  std::unique_ptr<Transaction> transaction;
  ARROW_RETURN_NOT_OK(committer.Locked(
      [&] { return Transaction::Begin(committer, action, "ALTER_SCHEMA", schema).Value(&transaction); }));
  return transaction->Commit({}).status();
}

}  // namespace

Result<TableFiles> MakeOrAdoptTable(const std::shared_ptr<Storage>& storage, TableDeclaration declared) {
  ARROW_ASSIGN_OR_RAISE(const auto contents, storage->List(""));
  const bool holds_more =
      std::ranges::any_of(contents, [](const FileEntry& entry) { return entry.name != kMetaFolder; });
  Result<Table> table = contents.empty() ? Status::KeyError("") : Table::Open(storage);
  if (table.status().IsKeyError()) {
    ARROW_ASSIGN_OR_RAISE(const WritableTable made, SetUpTable(storage, declared, Runtime()));
    return TableFiles{made.committer.table(), made.plan.schema, true, !holds_more};
  }
  ARROW_RETURN_NOT_OK(table);
  DropMetaColumns(declared);
  const std::string context = "the Hudi table at " + storage->location();
  ARROW_RETURN_NOT_OK(Annotate(CheckAgreement(declared, table->config()), context));
  ARROW_ASSIGN_OR_RAISE(TableSchemaPtr schema, Annotate(SchemaWith(*table, declared), context));
  // What an earlier attempt at this statement left.
  const bool own_folder = !holds_more && table->timeline().instants().empty() && table->config().name == declared.name;
  return TableFiles{*std::move(table), std::move(schema), false, own_folder};
}

Result<TableFiles> AlterTableFiles(const std::shared_ptr<Storage>& storage, TableDeclaration declared, bool rename) {
  DropMetaColumns(declared);
  ARROW_ASSIGN_OR_RAISE(Table table, Table::Open(storage));
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr stored, table.Schema());
  ARROW_ASSIGN_OR_RAISE(TableSchemaPtr schema, SchemaWith(table, declared));
  const bool evolves = !stored || stored->avro() != schema->avro();
  if (!evolves && !rename) return TableFiles{std::move(table), std::move(schema)};

  ARROW_ASSIGN_OR_RAISE(Committer committer, OpenForWriting(storage, Runtime()));
  bool is_empty = false;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    is_empty = committer.table().timeline().CompletedWrites().empty();
    if (!is_empty && !rename) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(TableConfig config, LoadTableConfig(*storage));
    if (rename) config.name = declared.name;
    if (is_empty) config.create_schema = schema->avro();
    return UpdateTableConfig(*storage, config);
  }));
  if (evolves && !is_empty) ARROW_RETURN_NOT_OK(CommitSchema(committer, schema));
  return TableFiles{committer.table(), std::move(schema)};
}

Status CheckHoldsOnlyOneTable(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(const auto contents, storage.List(""));
  if (!contents.empty() && !IsTableRoot(contents)) {
    return Status::Invalid(storage.location(), " has files, but is not a Hudi table's folder");
  }
  ARROW_ASSIGN_OR_RAISE(const auto other, FindTableWithin(storage));
  return other ? Status::Invalid(storage.location(), " holds another table, ", *other) : Status::OK();
}

Status DeleteTableFiles(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(const auto contents, storage.List(""));
  for (const FileEntry& entry : contents) {
    if (entry.name == kMetaFolder) continue;
    ARROW_RETURN_NOT_OK(entry.is_folder ? storage.DeleteFolder(entry.name)
                                        : storage.Delete(entry.name, Durability::kUnsynced));
  }
  // The root may be a link, of which this would remove only the link.
  ARROW_RETURN_NOT_OK(storage.DeleteFolder(kMetaFolder));
  return storage.DeleteFolder("");
}

}  // namespace aglet::hudi
