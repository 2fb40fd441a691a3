#pragma once

#include <arrow/type_fwd.h>

#include <compare>
#include <cstdint>
#include <vector>

namespace aglet {

// Orders two values of one type, neither of them null. NaN is greatest, and text goes by its bytes.
using ValueComparator = std::weak_ordering (*)(const arrow::ArrayData& left, int64_t left_row,
                                               const arrow::ArrayData& right, int64_t right_row);

// Null for a type that has no order.
ValueComparator ComparatorFor(const arrow::DataType& type);

// Numbers that stand for values of a type that has a comparator: where two differ, their values compare as they do.
// That decides most comparisons without reading the values. kNoRank stands for null, and decides none; but
// no value with a greater rank is less than one with it.
constexpr uint64_t kNoRank = 0;
std::vector<uint64_t> Ranks(const arrow::ArrayData& values);
// Whether values with one rank, other than kNoRank, are equal.
bool HasExactRanks(const arrow::DataType& type);

}  // namespace aglet
