// The options of a 'jdbc' table.
#pragma once

#include <string>

#include "base/lookup.h"
#include "base/options.h"
#include "base/result.h"
#include "base/runtime.h"
#include "connectors/mysql/settings.h"

namespace aglet::jdbc {

struct Settings {
  mysql::Settings mysql;
  std::string scan_condition;  // the bounds of 'scan.partition.*' as SQL; may be empty
  Lookup::Policy lookup;
};

Result<Settings> ParseSettings(const Options& options, const Runtime& runtime);

}  // namespace aglet::jdbc
