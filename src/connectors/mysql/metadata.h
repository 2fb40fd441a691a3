// The METADATA columns of a mysql-cdc table.
#pragma once

#include <cstdint>
#include <span>

#include "base/change_batch.h"
#include "base/result.h"
#include "base/source.h"

namespace aglet::mysql {

// Each named by its key.
std::vector<Column> Metadata(const TableDefinition& table);

// Puts a scan's metadata columns among the stored ones, in the order of its request, which has them in those types.
class MetadataColumns {
 public:
  MetadataColumns() = default;
  MetadataColumns(const ScanRequest& request, std::string database, std::string table);

  // `seconds` has the binlog's time for each change, or is empty for rows of the first load, whose op_ts is 0.
  Status AddTo(ChangeBatch& batch, std::span<const uint32_t> seconds = {}) const;

 private:
  Result<std::shared_ptr<arrow::Array>> Make(const MetadataColumn& column, const ChangeBatch& batch,
                                             std::span<const uint32_t> seconds) const;

  std::vector<MetadataColumn> columns_;  // each with its position in the output
  std::string database_;
  std::string table_;
};

}  // namespace aglet::mysql
