#pragma once

#include <memory>
#include <vector>

#include "base/source.h"
#include "exec/operators.h"
#include "exec/settings.h"

namespace aglet::exec {

// A plan's operators in a row. They run on the thread of the reader that made the batch, with no queue between them.
class Pipeline {
 public:
  // Refuses a plan that would need state to be right over such a source.
  static Result<Pipeline> Make(const sql::Plan& plan, const SourceTraits& source, const Settings& settings);

  // Of what comes out.
  bool bounded() const { return bounded_; }
  bool retracts() const { return retracts_; }

  // As in Operator.
  Result<ChangeBatch> Apply(ChangeBatch batch) const { return ApplyFrom(0, std::move(batch)); }
  Result<ChangeBatch> Flush() const;
  bool satisfied() const;

 private:
  Status Add(const sql::PlanNode& node, const Settings& settings, bool inserting);
  Result<ChangeBatch> ApplyFrom(size_t first, ChangeBatch batch) const;

  std::vector<std::unique_ptr<Operator>> operators_;
  bool bounded_ = false;
  bool retracts_ = false;
};

}  // namespace aglet::exec
