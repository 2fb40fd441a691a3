// What `aglet init` prints: a job that has passed the checks of its start, with the types that MySQL has now.
#pragma once

#include <string>

#include "base/options.h"
#include "base/result.h"

namespace aglet::pipeline {

struct DraftRequest {
  std::string database;
  std::string table;  // empty for all
  std::string path;   // the Hudi table's, or the folder of them all
  Options options;    // of mysql-cdc, of Hudi and of its store, in any mix; secrets as references
};

// A script for one table, or a pipeline file for a database. That excludes, with a warning for each, the tables that
// could not be followed. Nothing is written.
Result<std::string> DraftJob(const DraftRequest& request);

}  // namespace aglet::pipeline
