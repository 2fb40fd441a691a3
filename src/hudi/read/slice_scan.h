#pragma once

#include <functional>
#include <span>

#include "hudi/read/slice_reader.h"

namespace aglet::hudi {

// Reads slices side by side, and visits their rows from several threads, with the index of their slice. `read` needs no
// memory or share. If `on_failure` is given, it gets the errors of reading, and the other slices are read on.
Status ScanSlices(const Table& table, const TableSchemaPtr& schema, std::span<const FileSlice> slices,
                  const SliceRead& read, const Runtime& runtime,
                  const std::function<Status(size_t slice, const RecordBatchPtr&)>& visit,
                  const std::function<Status(const Status&)>& on_failure = {});

}  // namespace aglet::hudi
