#pragma once

#include <optional>
#include <string>

#include "exec/job.h"
#include "pipeline/inventory.h"
#include "pipeline/table_plan.h"

namespace aglet::pipeline {

// Decides, from how a target's last job ended, what the next one is to be. For one thread at a time.
class TableRunner {
 public:
  struct Next {
    std::optional<exec::JobSpec> job;  // none if the target's MySQL tables are gone
    std::vector<Target::Input> inputs;
    bool reloads = false;
    std::string reload_reason;
  };

  TableRunner(const Definition& definition, Demands demands) : definition_(definition), demands_(std::move(demands)) {}

  void OnEnded(const Status& outcome, bool reloaded);

  const Status& failure() const { return failure_; }

  // An IOError is an outage. Any other error halts the target: it comes again until its MySQL tables change.
  Result<Next> Prepare(const Target& target);

 private:
  Status Digest(const DescribedTarget& now);
  Result<Next> Plan(const DescribedTarget& now);

  const Definition& definition_;
  Demands demands_;
  Status failure_;           // of the last job, or of planning
  std::string fingerprint_;  // of the MySQL tables then
  size_t inputs_ = 0;
  bool tried_again_ = false;
};

// The target's table as it is in the warehouse.
Result<hudi::StoredTable> ReadTarget(const Definition& definition, const Target& target);

}  // namespace aglet::pipeline
