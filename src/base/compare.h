#pragma once

#include <arrow/type_fwd.h>

#include <compare>
#include <cstdint>

namespace aglet {

// Orders two values of one type, neither of them null. NaN is greatest, and text goes by its bytes.
using ValueComparator = std::weak_ordering (*)(const arrow::ArrayData& left, int64_t left_row,
                                               const arrow::ArrayData& right, int64_t right_row);

// Null for a type that has no order.
ValueComparator ComparatorFor(const arrow::DataType& type);

}  // namespace aglet
