#include "hudi/read/slice_scan.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace aglet::hudi {

Status ScanSlices(const Table& table, const TableSchemaPtr& schema, std::span<const FileSlice> slices,
                  const SliceRead& read, const Runtime& runtime,
                  const std::function<Status(size_t, const RecordBatchPtr&)>& visit,
                  const std::function<Status(const Status&)>& on_failure) {
  std::vector<std::pair<size_t, int>> parts;
  int64_t largest_logs = 0;
  int64_t largest = 0;
  for (size_t slice = 0; slice < slices.size(); ++slice) {
    for (int part = 0; part < PartsOf(slices[slice]); ++part) parts.emplace_back(slice, part);
    largest_logs = std::max(largest_logs, LogBytes(slices[slice]));
    largest = std::max({largest, largest_logs, BaseBytes(slices[slice])});
  }
  const MergeBudget budget(runtime, largest_logs);
  return ParallelFor(budget.ThreadsOn(table.storage(), largest), parts.size(), [&](size_t index) {
    const size_t slice = parts[index].first;
    SliceRead share = read;
    share.memory_bytes = budget.bytes_each;
    share.part = parts[index].second;
    share.parts = PartsOf(slices[slice]);
    const auto rows = SliceReader::Open(table, schema, slices[slice], std::move(share));
    Status visited;
    const Status status =
        rows.ok() ? ForEachBatch(**rows, [&](const RecordBatchPtr& batch) { return visited = visit(slice, batch); })
                  : rows.status();
    return !status.ok() && visited.ok() && on_failure ? on_failure(status) : status;
  });
}

}  // namespace aglet::hudi
