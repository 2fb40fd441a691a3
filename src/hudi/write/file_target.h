#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "hudi/format/stored_rows.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

// Where a writer's files for a pending instant go: into the table, or on an executor, beside it. Thread-safe.
class FileTarget {
 public:
  virtual ~FileTarget() = default;

  virtual const std::string& instant() const = 0;
  virtual const Table& table() const = 0;
  virtual const TableSchemaPtr& schema() const = 0;
  virtual std::string BaseFileName(std::string_view file_id) const = 0;

  // Prepares for a file to be created, at the spec's path.
  virtual Result<DataFileSpec> AddFile(const std::string& partition, const std::string& file_id,
                                       const std::string& name) = 0;
  virtual void AddStat(WriteStat stat) = 0;
};

}  // namespace aglet::hudi
