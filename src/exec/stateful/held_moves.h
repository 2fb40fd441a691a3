#pragma once

#include <absl/container/btree_map.h>

#include <string>

#include "exec/stateful/output.h"
#include "exec/stateful/sorted_map.h"

namespace aglet::exec {

// How inserts have changed the best rows of a funnel's part, without the rows that came and were pushed out again.
class HeldMoves {
 public:
  void Enter(const SortedMap::Entry& row) { entered_.emplace(row.key, row.value); }

  void Leave(const SortedMap::Entry& row) {
    if (entered_.erase(row.key) == 0) left_.Add(row.value);
  }

  void Give(Output& output) {
    for (const auto& [place, row] : entered_) output.Add(RowKind::kInsert, row);
    for (size_t i = 0; i < left_.size(); ++i) output.Add(RowKind::kDelete, left_[i]);
    entered_.clear();
    left_.Clear();
  }

 private:
  absl::btree_map<std::string, std::string> entered_;  // by place
  RowList left_;
};

}  // namespace aglet::exec
