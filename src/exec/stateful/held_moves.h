#pragma once

#include <absl/container/btree_map.h>

#include <string>

#include "exec/stateful/output.h"
#include "exec/stateful/sorted_map.h"

namespace aglet::exec {

// How inserts have changed the best rows of a funnel's part, without the rows that came and were pushed out again.
class HeldMoves {
 public:
  void Enter(const SortedMap::Entry& row) {
    entered_.emplace(row.key, row.value);
    entered_bytes_ += row.value.size();
  }

  void Leave(const SortedMap::Entry& row) {
    if (entered_.erase(row.key) == 0) return left_.Add(row.value);
    entered_bytes_ -= row.value.size();
  }

  bool full() const { return entered_bytes_ + left_.bytes() >= kFullBytes; }

  void Give(Output& output) {
    for (const auto& [place, row] : entered_) output.Add(RowKind::kInsert, row);
    for (size_t i = 0; i < left_.size(); ++i) output.Add(RowKind::kDelete, left_[i]);
    entered_.clear();
    entered_bytes_ = 0;
    left_.Clear();
  }

 private:
  static constexpr size_t kFullBytes = 1 << 20;

  absl::btree_map<std::string, std::string> entered_;  // by place
  size_t entered_bytes_ = 0;
  RowList left_;
};

}  // namespace aglet::exec
