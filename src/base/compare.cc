#include "base/compare.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include <cmath>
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

}  // namespace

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
