// Where to cut a region of keys so that two readers share it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/key.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// The key of a row near the middle of the region, however its keys are spread. None if it has fewer than about
// `least_rows`. `likely_rows` is used only if the server has to walk there.
// A bad answer costs only balance: chunks are bounded by their rows, and whoever finishes early is given more.
Result<std::optional<Key>> FindCut(const Table& table, Connection& connection, const KeyBounds& region,
                                   int64_t least_rows, int64_t likely_rows);

// In order, up to `parts` - 1 keys that cut a region of so many rows into parts of about one size.
Result<std::vector<Key>> FindCuts(const Table& table, const KeyBounds& region, int64_t rows, int64_t parts);

struct QueryCost {
  int64_t rows = 0;  // that the server expects to look at; it may be wrong by a factor of two or three
  bool sorts = false;
};

// `clauses` start with FROM.
Result<QueryCost> Explain(Connection& connection, std::string_view clauses);

}  // namespace aglet::mysql
