#pragma once

#include <absl/time/time.h>
#include <arrow/type_fwd.h>

#include <atomic>
#include <string>
#include <vector>

#include "sql/evaluate.h"

namespace aglet::exec {

// The expressions of one step. A batch that is costly to compute is divided among the threads that its worker has to
// spare, as the one reader of a binlog does.
class ComputedColumns {
 public:
  // Before the first batch. An error is annotated with `subject`, if that is not empty.
  Status Add(const sql::Expression& expression, const absl::TimeZone& zone, std::string subject = {});

  // Safe from several threads.
  Result<arrow::ArrayVector> Compute(const arrow::RecordBatch& batch);

 private:
  struct Computed {
    sql::Evaluator evaluate;
    std::string subject;
    bool is_divisible;
  };

  // These fill in the columns that are, or are not, divisible.
  Status Fill(const arrow::RecordBatch& batch, bool divisible, arrow::ArrayVector& arrays) const;
  Status FillDivisible(const arrow::RecordBatch& batch, arrow::ArrayVector& arrays);

  std::vector<Computed> columns_;
  std::atomic<double> nanoseconds_per_row_ = 0;  // of the divisible ones, when last computed
};

}  // namespace aglet::exec
