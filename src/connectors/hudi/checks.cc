#include "connectors/hudi/checks.h"

#include <algorithm>

#include "connectors/hudi/option_names.h"
#include "connectors/hudi/settings.h"
#include "storage/storage.h"

namespace aglet::hudi {
namespace {

Result<Options> CheckedOptions(const TableDefinition& table) {
  std::vector<OptionNote> unlogged;
  ARROW_ASSIGN_OR_RAISE(Options options, NormalizeOptions(table.options, unlogged));
  ARROW_ASSIGN_OR_RAISE(const std::string path, options.Require("path"));
  // Other failures depend on the machine's files, and are left for the run.
  if (const Status opened = OpenStorage(path, table.options).status(); opened.IsNotImplemented()) return opened;
  return options;
}

}  // namespace

Result<SourceTraits> CheckSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Options options, CheckedOptions(request.table));
  ARROW_ASSIGN_OR_RAISE(const ReadSettings settings, ParseReadSettings(options));
  if (!settings.streaming || request.batch_mode) return SourceTraits{.bounded = true};
  return SourceTraits{.retracts = true, .keyed = !request.table.primary_key.empty()};
}

Status CheckSink(const WriteRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Options options, CheckedOptions(request.table));
  ARROW_RETURN_NOT_OK(CheckValues(request.table, options));
  ARROW_ASSIGN_OR_RAISE(const Overwrite overwrite, ParseOverwrite(options));
  if ((request.overwrite || overwrite != Overwrite::kNothing) && !request.bounded)
    return Status::Invalid("INSERT OVERWRITE needs a source that ends");
  return TableSchema::FromColumns(request.table.columns, false).status();
}

Result<bool> TakesUpserts(const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const Options options, CheckedOptions(table));
  ARROW_ASSIGN_OR_RAISE(const TableDeclaration declared, ParseDeclaration(table, options));
  // A row that may change its partition is found by its old values, and a changelog passes those on.
  const auto is_key = [&](const std::string& name) { return std::ranges::count(declared.key_fields, name) > 0; };
  return declared.operation == Operation::kUpsert && !declared.changelog &&
         std::ranges::all_of(declared.partition_fields, is_key);
}

}  // namespace aglet::hudi
