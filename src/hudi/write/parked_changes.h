#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/spill_file.h"

namespace aglet::hudi {

// Changes that wait on disk, in their order, while other jobs have the memory. Writing them to the table instead would
// leave it a file for each crumb of the budget.
class ParkedChanges {
 public:
  Status Add(const ChangeBatch& batch);
  // Gives them all back, and is then empty.
  Status Take(const std::function<Status(ChangeBatch)>& consume);

  bool empty() const { return tickets_.empty(); }
  // The most that they will take in a ChangeSet.
  int64_t bytes() const { return bytes_; }

 private:
  SpillFile file_;
  std::shared_ptr<arrow::Schema> schema_;  // of the rows, and then their kinds
  std::vector<SpillFile::Ticket> tickets_;
  int64_t bytes_ = 0;
};

}  // namespace aglet::hudi
