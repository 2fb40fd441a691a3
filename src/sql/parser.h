#pragma once

#include <vector>

#include "sql/ast.h"
#include "sql/script.h"

namespace aglet::sql {

constexpr size_t kMaxScriptBytes = size_t{64} << 20;
constexpr size_t kMaxColumns = 10'000;

// Every statement of the script, or its first error. Flink SQL that Aglet does not run yet is NotImplemented.
Result<std::vector<ast::Statement>> Parse(const Script& script);

}  // namespace aglet::sql
