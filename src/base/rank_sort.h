// Sorting rows by numbers that stand for their values, in time that grows with their count alone.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>

#include "base/gather.h"

namespace aglet {

struct RankedRow {
  uint64_t rank;
  RowRef row;
};

// `order_ties` gets each run of several rows with one rank, in the order that they had, on any of the team's threads.
void SortByRank(std::span<RankedRow> rows, absl::FunctionRef<void(std::span<RankedRow>)> order_ties);

}  // namespace aglet
