#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exec/settings.h"
#include "hudi/write/write_options.h"
#include "sql/plan.h"
#include "verify/verify.h"

namespace aglet::verify {

// The INSERT that fills a table, if each of its rows follows from one row of one source.
struct Mirror {
  std::string place;  // in its script, for messages
  sql::Plan plan;
  exec::Settings settings;
  std::shared_ptr<Storage> storage;
  hudi::TableDeclaration declared;
  hudi::FileOptions files;
  std::vector<std::string> volatile_columns;  // whose values depend on when a row was written
};

// Goes through the scripts without running them. Refuses an INSERT that cannot be compared, naming the reason.
Result<Mirror> FindMirror(const Request& request);

// The SET keys in `keys` and the request's overrides.
Result<exec::Settings> SettingsOf(const Request& request, const Options& keys);

}  // namespace aglet::verify
