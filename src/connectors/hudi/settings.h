// The Hudi connector's options as typed settings. All take options that NormalizeOptions gave.
#pragma once

#include <string>

#include "base/table_definition.h"
#include "hudi/services/service_options.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

struct ReadSettings {
  bool streaming = false;
  bool read_optimized = false;
  // Inclusive instant times. An incremental or streaming read with no start begins at the latest commit.
  bool incremental = false;
  std::string start;
  std::string end;
  Duration check_interval;
  bool skip_lost_history = false;
};

Result<ReadSettings> ParseReadSettings(const Options& options);
Result<TableDeclaration> ParseDeclaration(const TableDefinition& table, const Options& options);

// What 'write.operation' makes a plain INSERT replace. The partitions are those that get rows.
enum class Overwrite { kNothing, kPartitions, kTable };
Result<Overwrite> ParseOverwrite(const Options& options);

Result<ServiceOptions> ParseServiceOptions(const Options& options);

// Refuses a value that reading, writing or syncing the table would refuse. It touches no file or server.
Status CheckValues(const TableDefinition& table, const Options& options);

}  // namespace aglet::hudi
