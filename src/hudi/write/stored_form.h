#pragma once

#include <string>
#include <vector>

#include "base/change_batch.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

// Turns a statement's rows into those that its table stores, and refuses what the table cannot take. Thread-safe.
class StoredForm {
 public:
  // The plan must outlive it.
  static Result<StoredForm> Make(const Table& table, const WritePlan& plan, Operation operation);

  Result<ChangeBatch> Of(const ChangeBatch& batch) const;

 private:
  StoredForm(Table table, const WritePlan& plan, Operation operation)
      : table_(std::move(table)), plan_(&plan), operation_(operation) {}

  Status CheckOrderingValues(const ChangeBatch& batch) const;

  Table table_;
  const WritePlan* plan_;
  Operation operation_;
  std::vector<std::string> ordering_fields_;
};

}  // namespace aglet::hudi
