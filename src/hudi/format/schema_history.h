// Hudi's schema on read (hoodie.schema.on.read.enable) numbers a table's columns, and keeps every version of the schema
// in .hoodie/.schema/<instant>.schemacommit. Data files keep the names that they were written with.
#pragma once

#include "base/result.h"
#include "storage/storage.h"

namespace aglet::hudi {

// Aglet matches columns by name, so it refuses a table in which one was renamed, or dropped and added again.
Status CheckColumnsKeptTheirNames(Storage& storage);

}  // namespace aglet::hudi
