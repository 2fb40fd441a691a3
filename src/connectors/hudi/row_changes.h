// UPDATE and DELETE. Either the changed rows are written by their keys, or the whole table is written anew.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/sink.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

// Whether writing by key would not do for a statement that sets the `assigned` columns, or with none deletes. Refuses
// one that neither way can carry out. Without `open`, it goes by the declaration alone.
Result<bool> MustRewrite(const TableDefinition& table, std::span<const std::string> assigned, bool open);

// Hints that override what a table's options say: to read its latest snapshot, and to write rows without merging them.
void ReadWholeTable(Options& hints);
void WriteEveryRow(Options& hints);

// Joins a statement's reading to its writing, so that a commit of another writer between the two is a conflict. Used
// by the job's thread alone.
class RowChange {
 public:
  RowChange(TableDefinition table, bool deletes) : table_(std::move(table)), deletes_(deletes) {}

  Status BeforeReading();
  Result<std::unique_ptr<Sink>> OpenSink(WriteRequest request);

 private:
  TableDefinition table_;
  bool deletes_;  // the rows that are written are to be removed
  std::optional<Table> read_from_;
};

}  // namespace aglet::hudi
