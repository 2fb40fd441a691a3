#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/change_batch.h"
#include "base/parallel.h"
#include "base/team.h"

namespace aglet {

// Calls `use` with each batch that `make` gives, until one tests false. If the worker has threads to spare for so many
// bytes in all, the next is made meanwhile, and both may divide their work further.
template <typename Make, typename Use>
Status MakeAhead(int64_t bytes, Make make, Use use) {
  ARROW_ASSIGN_OR_RAISE(auto next, make());
  while (next) {
    auto batch = std::exchange(next, {});
    const int threads = Team::ThreadsFor(std::min(bytes, kBatchBytes));
    // Each gets the whole share, since neither keeps it busy.
    ARROW_RETURN_NOT_OK(ComputeInParallel(threads > 1 ? 2 * threads : 1, 2, [&](size_t task) {
      return task == 0 ? use(std::exchange(batch, {})) : make().Value(&next);
    }));
  }
  return Status::OK();
}

}  // namespace aglet
