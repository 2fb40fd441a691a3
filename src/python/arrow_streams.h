// Rows to and from other libraries, through Arrow's C stream interface alone: they have their own copies of Arrow.
#pragma once

#include <arrow/type_fwd.h>
#include <nanobind/nanobind.h>

#include <memory>

#include "python/query.h"

namespace aglet::python {

struct ImportedTable {
  std::shared_ptr<arrow::Schema> schema;
  arrow::RecordBatchVector batches;
};

// Reads to its end the stream in what `__arrow_c_stream__` returned.
ImportedTable ImportStream(const nanobind::capsule& capsule);

// Each as the PyCapsule protocol wants it.
nanobind::capsule ExportStream(std::shared_ptr<Query> query);
nanobind::capsule ExportStream(const RecordBatchPtr& batch);
nanobind::capsule ExportSchema(const arrow::Schema& schema);

}  // namespace aglet::python
