// The operators that treat each row on its own.
#pragma once

#include <memory>
#include <span>

#include "exec/operator.h"
#include "sql/evaluate.h"
#include "sql/plan.h"

namespace aglet::exec {

class Transform : public Operator {
 public:
  virtual Status Apply(ChangeBatch batch, const Emit& emit) = 0;

  bool concurrent() const final { return true; }
  bool retracts() const final { return false; }
  bool passes_retractions() const final { return true; }
  Status Push(int /*input*/, ChangeBatch batch, const Emit& emit) final { return Apply(std::move(batch), emit); }
};

Result<std::unique_ptr<Transform>> MakeFilter(const sql::Filter& filter, const absl::TimeZone& context);
Result<std::unique_ptr<Transform>> MakeProjection(const sql::Project& project, std::span<const Column> columns,
                                                  const absl::TimeZone& context);
std::unique_ptr<Transform> MakeUnionAll(std::span<const Column> columns);
// Fails on a row that has NULL in a NOT NULL column of `table`, or with `drop` leaves it out.
std::unique_ptr<Transform> MakeNotNullEnforcer(const TableDefinition& table, bool drop);

}  // namespace aglet::exec
