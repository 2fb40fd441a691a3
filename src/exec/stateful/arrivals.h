// Finds the number with which a row arrived, when it is retracted. `root` is that of a SortedMap, whose keys are a
// row's hash and that number.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "exec/stateful/state_store.h"

namespace aglet::exec {

std::string ArrivalKey(std::string_view row, int64_t number);
void NoteArrival(StateStore& store, std::string& root, std::string_view row, int64_t number);
// Takes out the earliest arrival of what is probably this row that `confirm` agrees to.
std::optional<int64_t> TakeArrival(StateStore& store, std::string& root, std::string_view row,
                                   absl::FunctionRef<bool(int64_t)> confirm);

}  // namespace aglet::exec
