#include "exec/stateful/row_groups.h"

#include <absl/container/flat_hash_map.h>

#include <numeric>

namespace aglet::exec {

RowGroups::RowGroups(const EncodedRows& encoded_keys) : bounds(2), rows(encoded_keys.rows.size()) {
  absl::flat_hash_map<std::string_view, uint32_t> numbers(rows.size());
  std::vector<uint32_t> groups(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto [found, added] = numbers.try_emplace(encoded_keys[row], keys.size());
    if (added) {
      keys.push_back(encoded_keys[row]);
      bounds.push_back(0);
    }
    groups[row] = found->second;
    ++bounds[groups[row] + 2];
  }
  // Each group's start is one place late, and filling the group turns it into its end.
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  for (size_t row = 0; row < rows.size(); ++row) rows[bounds[groups[row] + 1]++] = row;
}

}  // namespace aglet::exec
