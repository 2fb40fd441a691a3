#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "exec/stateful/row_codec.h"

namespace aglet::exec {

// A batch's rows by key, each key's in their order.
struct RowGroups {
  explicit RowGroups(const EncodedRows& encoded_keys);

  std::span<const uint32_t> RowsOf(size_t group) const {
    return std::span(rows).subspan(bounds[group], bounds[group + 1] - bounds[group]);
  }

  std::vector<std::string_view> keys;
  std::vector<uint32_t> bounds;
  std::vector<uint32_t> rows;
};

}  // namespace aglet::exec
