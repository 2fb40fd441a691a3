// Making or opening the table that a script declares.
#pragma once

#include <memory>

#include "base/result.h"
#include "base/runtime.h"
#include "hudi/write/committer.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

struct WritableTable {
  Committer committer;
  WritePlan plan;
};

// Creates the table if there is none, and rolls back what dead writers left. A declaration that contradicts the table,
// or that Aglet cannot honour, is refused before anything is written.
Result<WritableTable> SetUpTable(const std::shared_ptr<Storage>& storage, const TableDeclaration& declared,
                                 const Runtime& runtime);

// How rows are written under a declaration, and two parts of that. These change nothing. Buckets that do not fit the
// sample are refused.
Result<WritePlan> MakePlan(const TableDeclaration& declared, const Table& table);
Result<KeyGenerator> KeysOf(const TableDeclaration& declared, const Table& table, const TableSchema& schema,
                            const std::optional<Table::Sample>& sample);
Result<std::optional<BucketIndex>> BucketsOf(const TableDeclaration& declared, const TableConfig& config,
                                             const std::optional<Table::Sample>& sample);

// Refuses a declaration whose type, key or partitions are not the table's.
Status CheckAgreement(const TableDeclaration& declared, const TableConfig& config);

// Whether it has never been written, or its latest write removed every row.
Result<bool> IsKnownEmpty(const Table& table);

// Opens a table for a service that rewrites it, refusing one that Aglet cannot write.
Result<Committer> OpenForWriting(const std::shared_ptr<Storage>& storage, const Runtime& runtime);

// Records that the table has no ordering field and that the latest change wins. That goes for the logs that it has,
// too. Call under the table lock, and open the table anew afterwards.
Status FollowArrivalOrder(Storage& storage);

}  // namespace aglet::hudi
