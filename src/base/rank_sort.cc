#include "base/rank_sort.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <vector>

#include "base/parallel.h"
#include "base/team.h"

namespace aglet {
namespace {

using Rows = std::span<RankedRow>;
using OrderTies = absl::FunctionRef<void(Rows)>;

constexpr size_t kFewRows = 24;
// Writing to more places at once misses the cache.
constexpr int kMostDigitBits = 10;

void SortFew(Rows rows, OrderTies order_ties) {
  for (size_t i = 1; i < rows.size(); ++i) {
    const RankedRow next = rows[i];
    size_t at = i;
    for (; at > 0 && rows[at - 1].rank > next.rank; --at) rows[at] = rows[at - 1];
    rows[at] = next;
  }
  for (size_t first = 0, end = 1; end <= rows.size(); ++end) {
    if (end < rows.size() && rows[end].rank == rows[first].rank) continue;
    if (end - first > 1) order_ties(rows.subspan(first, end - first));
    first = end;
  }
}

// Divides the rows by the first bits in which their ranks differ, and so on within each part.
void Sort(Rows rows, Rows spare, int threads, OrderTies order_ties) {
  if (rows.size() <= kFewRows) return SortFew(rows, order_ties);
  uint64_t least = UINT64_MAX;
  uint64_t greatest = 0;
  for (const RankedRow& row : rows) {
    least = std::min(least, row.rank);
    greatest = std::max(greatest, row.rank);
  }
  if (least == greatest) return order_ties(rows);

  const int digit_bits = std::min<int>(kMostDigitBits, std::bit_width(rows.size() / 4));
  const int shift = std::max<int>(0, std::bit_width(greatest - least) - digit_bits);
  const size_t parts = ((greatest - least) >> shift) + 1;
  // Each part's start is one place late, and filling the part turns it into its end.
  std::vector<size_t> bounds(parts + 2);
  for (const RankedRow& row : rows) ++bounds[((row.rank - least) >> shift) + 2];
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  for (const RankedRow& row : rows) spare[bounds[((row.rank - least) >> shift) + 1]++] = row;

  const auto sort_part = [&](size_t part) {
    const size_t first = bounds[part];
    const size_t count = bounds[part + 1] - first;
    std::ranges::copy(spare.subspan(first, count), rows.begin() + first);
    Sort(rows.subspan(first, count), spare.subspan(first, count), 1, order_ties);
    return Status::OK();
  };
  if (threads > 1) {
    std::ignore = ParallelFor(threads, parts, sort_part);
  } else {
    for (size_t part = 0; part < parts; ++part) std::ignore = sort_part(part);
  }
}

}  // namespace

void SortByRank(Rows rows, OrderTies order_ties) {
  if (rows.size() <= kFewRows) return SortFew(rows, order_ties);
  const auto spare = std::make_unique_for_overwrite<RankedRow[]>(rows.size());
  Sort(rows, {spare.get(), rows.size()}, Team::ThreadsFor(rows.size_bytes()), order_ties);
}

}  // namespace aglet
