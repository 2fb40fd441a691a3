#include "exec/computed_columns.h"

#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/distribute.h"
#include "base/team.h"

namespace aglet::exec {
namespace {

// What Team counts as a byte's worth of work, allowing for the copy that joins the slices.
constexpr double kNanosecondsPerByte = 2;
constexpr int64_t kLeastSliceRows = 64;

}  // namespace

Status ComputedColumns::Add(const sql::Expression& expression, const absl::TimeZone& zone, std::string subject) {
  ARROW_ASSIGN_OR_RAISE(sql::Evaluator evaluate, sql::Compile(expression, zone));
  // A seeded RAND goes by the order of the rows.
  const bool is_divisible = !expression.operands.empty() && sql::IsDeterministic(expression);
  columns_.push_back({std::move(evaluate), std::move(subject), is_divisible});
  return Status::OK();
}

Result<arrow::ArrayVector> ComputedColumns::Compute(const arrow::RecordBatch& batch) {
  arrow::ArrayVector arrays(columns_.size());
  ARROW_RETURN_NOT_OK(Fill(batch, /*divisible=*/false, arrays));
  const auto bytes = static_cast<int64_t>(nanoseconds_per_row_ / kNanosecondsPerByte * batch.num_rows());
  const int threads = std::min<int64_t>(Team::ThreadsFor(bytes), batch.num_rows() / kLeastSliceRows);
  if (threads <= 1) {
    ARROW_RETURN_NOT_OK(FillDivisible(batch, arrays));
    return arrays;
  }

  std::vector<arrow::ArrayVector> slices(threads, arrow::ArrayVector(columns_.size()));
  std::vector<Status> statuses(threads);
  ForEachInParallel(threads, threads, [&](int64_t slice) {
    const int64_t begin = batch.num_rows() * slice / threads;
    statuses[slice] =
        FillDivisible(*batch.Slice(begin, batch.num_rows() * (slice + 1) / threads - begin), slices[slice]);
  });
  for (const Status& status : statuses) ARROW_RETURN_NOT_OK(status);
  ARROW_RETURN_NOT_OK(ComputeInParallel(threads, columns_.size(), [&](size_t column) {
    if (!columns_[column].is_divisible) return Status::OK();
    arrow::ArrayVector parts;
    for (const arrow::ArrayVector& slice : slices) parts.push_back(slice[column]);
    return arrow::Concatenate(parts).Value(&arrays[column]);
  }));
  return arrays;
}

Status ComputedColumns::Fill(const arrow::RecordBatch& batch, bool divisible, arrow::ArrayVector& arrays) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto& [evaluate, subject, is_divisible] = columns_[i];
    if (is_divisible != divisible) continue;
    const Status status = evaluate(batch).Value(&arrays[i]);
    if (!status.ok()) return subject.empty() ? status : Annotate(status, subject);
  }
  return Status::OK();
}

Status ComputedColumns::FillDivisible(const arrow::RecordBatch& batch, arrow::ArrayVector& arrays) {
  const auto began = std::chrono::steady_clock::now();
  ARROW_RETURN_NOT_OK(Fill(batch, /*divisible=*/true, arrays));
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - began;
  // A few rows show mostly the cost of a call.
  if (batch.num_rows() >= kLeastSliceRows) nanoseconds_per_row_ = took.count() / batch.num_rows();
  return Status::OK();
}

}  // namespace aglet::exec
