// The steps between a source and a sink.
#pragma once

#include <absl/time/time.h>

#include <memory>

#include "base/change_batch.h"
#include "sql/plan.h"

namespace aglet::exec {

class Operator {
 public:
  virtual ~Operator() = default;

  // Called from every lane at once, with a batch that has rows.
  virtual Result<ChangeBatch> Apply(ChangeBatch batch) = 0;

  // What it has held back. Called while no Apply runs.
  virtual Result<ChangeBatch> Flush() { return ChangeBatch{}; }

  // Whether it will let no more rows through.
  virtual bool satisfied() const { return false; }
};

// For a node that has an input.
Result<std::unique_ptr<Operator>> MakeOperator(const sql::PlanNode& node, const absl::TimeZone& zone);

// Fails on a row that has NULL in a NOT NULL column of `table`, or with `drop` leaves it out.
std::unique_ptr<Operator> MakeNotNullEnforcer(const TableDefinition& table, bool drop);

}  // namespace aglet::exec
