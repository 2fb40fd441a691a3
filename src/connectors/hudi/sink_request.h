#pragma once

#include <string>

#include "base/sink.h"
#include "hudi/services/service_options.h"

namespace aglet::hudi {

// What a statement asks of the table that it writes.
struct SinkRequest {
  Options options;  // normalized
  std::string path;
  TableDeclaration declared;
  ServiceOptions services;
  bool overwrite = false;  // these two are as in WriteOptions
  RecordBatchPtr static_partition;
};

// Touches no table.
Result<SinkRequest> ReadSinkRequest(const WriteRequest& request);

}  // namespace aglet::hudi
