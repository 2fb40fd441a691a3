#include "base/compare.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>
#include <arrow/util/endian.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

namespace aglet {
namespace {

template <typename T>
T Number(const arrow::ArrayData& data, int64_t row) {
  return data.GetValues<T>(1)[row];
}

bool Flag(const arrow::ArrayData& data, int64_t row) {
  return arrow::bit_util::GetBit(data.buffers[1]->data(), data.offset + row);
}

std::string_view Text(const arrow::ArrayData& data, int64_t row) {
  const auto* bounds = data.GetValues<int32_t>(1) + row;
  return {data.GetValues<char>(2, bounds[0]), static_cast<size_t>(bounds[1] - bounds[0])};
}

template <auto kRead>
std::weak_ordering Compare(const arrow::ArrayData& left, int64_t left_row, const arrow::ArrayData& right,
                           int64_t right_row) {
  const auto a = kRead(left, left_row);
  const auto b = kRead(right, right_row);
  if (a < b) return std::weak_ordering::less;
  if (b < a) return std::weak_ordering::greater;
  if constexpr (std::is_floating_point_v<decltype(a)>) return std::isnan(a) <=> std::isnan(b);
  return std::weak_ordering::equivalent;
}

constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t Rank(int64_t value) { return static_cast<uint64_t>(value) ^ kSignBit; }

uint64_t Rank(std::string_view text) {
  uint64_t prefix = 0;
  std::memcpy(&prefix, text.data(), std::min(text.size(), sizeof prefix));
  return arrow::bit_util::FromBigEndian(prefix);
}

template <auto kRead>
void RankAll(const arrow::ArrayData& values, std::vector<uint64_t>& ranks) {
  for (int64_t row = 0; row < values.length; ++row) ranks[row] = Rank(kRead(values, row));
}

}  // namespace

std::vector<uint64_t> Ranks(const arrow::ArrayData& values) {
  // The types that rows are seldom ordered by go without.
  std::vector<uint64_t> ranks(values.length, kNoRank);
  const ValueComparator comparator = ComparatorFor(*values.type);
  if (comparator == Compare<Number<int64_t>>) RankAll<Number<int64_t>>(values, ranks);
  if (comparator == Compare<Number<int32_t>>) RankAll<Number<int32_t>>(values, ranks);
  if (comparator == Compare<Text>) RankAll<Text>(values, ranks);
  for (int64_t row = 0; row < values.length && values.MayHaveNulls(); ++row) {
    if (values.IsNull(row)) ranks[row] = kNoRank;
  }
  return ranks;
}

bool HasExactRanks(const arrow::DataType& type) {
  const ValueComparator comparator = ComparatorFor(type);
  return comparator == Compare<Number<int64_t>> || comparator == Compare<Number<int32_t>>;
}

ValueComparator ComparatorFor(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL: return Compare<Flag>;
    case arrow::Type::INT8: return Compare<Number<int8_t>>;
    case arrow::Type::INT16: return Compare<Number<int16_t>>;
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32: return Compare<Number<int32_t>>;
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP: return Compare<Number<int64_t>>;
    case arrow::Type::FLOAT: return Compare<Number<float>>;
    case arrow::Type::DOUBLE: return Compare<Number<double>>;
    case arrow::Type::DECIMAL128: return Compare<Number<arrow::Decimal128>>;
    case arrow::Type::STRING:
    case arrow::Type::BINARY: return Compare<Text>;
    default: return nullptr;
  }
}

}  // namespace aglet
