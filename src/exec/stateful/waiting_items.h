#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/stateful/allowance.h"
#include "exec/stateful/row_codec.h"

namespace aglet::exec {

// Items on their way into the large SortedMaps of some keys. Put in one by one, each would fetch and rewrite a page;
// here they wait until a map is read, and then go in sorted. Not thread-safe.
class WaitingItems {
 public:
  // Each key has so many lists.
  using Lists = std::span<const RowList>;

  // The items of all operators in the process get a part of `memory_bytes`.
  WaitingItems(size_t lists, int64_t memory_bytes, ShardPlace place)
      : lists_(lists), most_bytes_(memory_bytes / 4), place_(std::move(place)) {}
  ~WaitingItems();
  WaitingItems(const WaitingItems&) = delete;
  WaitingItems& operator=(const WaitingItems&) = delete;

  // Valid until the next call.
  std::span<RowList> For(std::string_view key);
  // Adds to one of the lists that For gave.
  void Add(RowList& list, std::string_view item);

  // Call it after each batch. The shards of an operator become full together, so that each thread can empty one while
  // the others do, and does not wait for them.
  bool Full();
  // These give what waits, and forget it.
  void Take(std::string_view key, absl::FunctionRef<void(Lists)> put);
  void TakeAll(absl::FunctionRef<void(std::string_view key, Lists)> put);

 private:
  size_t lists_;
  int64_t most_bytes_;
  ShardPlace place_;
  int64_t emptied_in_ = 0;  // the round
  absl::flat_hash_map<std::string, std::vector<RowList>> by_key_;
  int64_t bytes_ = 0;          // since the last TakeAll
  int64_t counted_bytes_ = 0;  // in the total of the process
};

}  // namespace aglet::exec
