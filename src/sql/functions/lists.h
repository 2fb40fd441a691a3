// Reading and making arrays and maps a column at a time.
#pragma once

#include <functional>
#include <optional>
#include <ranges>
#include <vector>

#include "sql/vector.h"

namespace aglet::sql {

// An array or a map for each row, whose items are ranges of rows of one column, or for a map of two.
struct Lists {
  static Result<Lists> Of(const Call& call, size_t argument);

  bool IsNull(int64_t row) const { return offsets != nullptr && data->IsNull(row & mask); }
  uint32_t Begin(int64_t row) const { return offsets != nullptr ? offsets[row & mask] : row & mask; }
  uint32_t End(int64_t row) const { return offsets != nullptr ? offsets[(row & mask) + 1] : (row & mask) + 1; }
  auto Items(int64_t row) const { return std::views::iota(Begin(row), End(row)); }

  ArrayDataPtr data;
  const int32_t* offsets = nullptr;
  int64_t mask = 0;
  Vector items;  // or keys
  Vector values;
};

// The first `count` arguments. From `first_item` on, each is one item even if it is an array.
Result<std::vector<Lists>> ListsOf(const Call& call, size_t count, size_t first_item = SIZE_MAX);

// Makes an array for each row from items of `sources`, or a map if the call's type is one. `choose` appends the items
// of a row, and says whether it is valid.
using ChooseItems = std::function<Result<bool>(int64_t row, std::vector<RowRef>& items)>;
Result<Vector> MakeLists(const Call& call, std::span<const Lists> sources, const ChooseItems& choose);

// One of `items` for each row, or NULL.
using ChooseItem = std::function<Result<std::optional<uint32_t>>(int64_t row)>;
Result<Vector> PickItems(const Call& call, const Vector& items, const ChooseItem& choose);

}  // namespace aglet::sql
