#include "hudi/format/value_range.h"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <compare>

#include "base/compare.h"
#include "hudi/format/conform.h"

namespace aglet::hudi {
namespace {

using arrow::Type;

template <typename ScalarType>
std::partial_ordering CompareAs(const arrow::Scalar& a, const arrow::Scalar& b) {
  const auto& x = static_cast<const ScalarType&>(a).value;
  const auto& y = static_cast<const ScalarType&>(b).value;
  if (x < y) return std::partial_ordering::less;
  if (y < x) return std::partial_ordering::greater;
  return x == y ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

// Unordered if either is unknown.
std::partial_ordering Compare(const arrow::Scalar* a, const arrow::Scalar& b) {
  if (a == nullptr || !b.is_valid || a->type->id() != b.type->id()) return std::partial_ordering::unordered;
  switch (b.type->id()) {
    case Type::BOOL: return CompareAs<arrow::BooleanScalar>(*a, b);
    case Type::INT8: return CompareAs<arrow::Int8Scalar>(*a, b);
    case Type::INT16: return CompareAs<arrow::Int16Scalar>(*a, b);
    case Type::INT32: return CompareAs<arrow::Int32Scalar>(*a, b);
    case Type::INT64: return CompareAs<arrow::Int64Scalar>(*a, b);
    case Type::FLOAT: return CompareAs<arrow::FloatScalar>(*a, b);
    case Type::DOUBLE: return CompareAs<arrow::DoubleScalar>(*a, b);
    case Type::DATE32: return CompareAs<arrow::Date32Scalar>(*a, b);
    case Type::TIME32: return CompareAs<arrow::Time32Scalar>(*a, b);
    case Type::TIMESTAMP: return CompareAs<arrow::TimestampScalar>(*a, b);
    case Type::DECIMAL128: return CompareAs<arrow::Decimal128Scalar>(*a, b);
    case Type::STRING:
    case Type::BINARY:
      return static_cast<const arrow::BaseBinaryScalar&>(*a).view() <=>
             static_cast<const arrow::BaseBinaryScalar&>(b).view();
    default: return std::partial_ordering::unordered;
  }
}

// Every conversion keeps the order, except those to text.
std::shared_ptr<arrow::Scalar> ConformBound(const std::shared_ptr<arrow::Scalar>& bound,
                                            const std::shared_ptr<arrow::DataType>& type) {
  if (!bound || bound->type->Equals(*type)) return bound;
  if (type->id() == Type::STRING && bound->type->id() != Type::BINARY) return nullptr;
  if (type->id() == Type::TIMESTAMP && bound->type->id() != Type::TIMESTAMP) return nullptr;  // of an unknown unit
  const auto convert = [&]() -> Result<std::shared_ptr<arrow::Scalar>> {
    ARROW_ASSIGN_OR_RAISE(auto array, arrow::MakeArrayFromScalar(*bound, 1));
    ARROW_ASSIGN_OR_RAISE(array, Conform(array, type));
    return array->GetScalar(0);
  };
  return convert().ValueOr(nullptr);
}

}  // namespace

Result<std::vector<ColumnFilter>> RangeOf(std::span<const RecordBatchPtr> all, const std::string& name) {
  std::vector<RecordBatchPtr> batches(all.begin(), all.end());
  std::erase(batches, nullptr);
  const int column = batches[0]->schema()->GetFieldIndex(name);
  const ValueComparator compare = column < 0 ? nullptr : ComparatorFor(*batches[0]->column(column)->type());
  if (compare == nullptr) return std::vector<ColumnFilter>{};
  std::shared_ptr<arrow::Array> least;
  std::shared_ptr<arrow::Array> greatest;
  for (const RecordBatchPtr& batch : batches) {
    const std::shared_ptr<arrow::Array> values = batch->column(column);
    if (values->null_count() > 0) return std::vector<ColumnFilter>{};
    if (values->length() == 0) continue;
    const arrow::ArrayData& data = *values->data();
    int64_t low = 0;
    int64_t high = 0;
    const std::vector<uint64_t> ranks = Ranks(data);
    for (int64_t row = 1; row < data.length; ++row) {
      if (ranks[low] != kNoRank && ranks[low] < ranks[row] && ranks[row] < ranks[high]) continue;
      if (compare(data, row, data, high) > 0) {
        high = row;
      } else if (compare(data, row, data, low) < 0) {
        low = row;
      }
    }
    if (!least || compare(data, low, *least->data(), 0) < 0) least = values->Slice(low, 1);
    if (!greatest || compare(data, high, *greatest->data(), 0) > 0) greatest = values->Slice(high, 1);
  }
  ARROW_ASSIGN_OR_RAISE(auto min, least->GetScalar(0));
  ARROW_ASSIGN_OR_RAISE(auto max, greatest->GetScalar(0));
  return std::vector<ColumnFilter>{{name, ColumnFilter::Test::kGreaterOrEqual, {std::move(min)}},
                                   {name, ColumnFilter::Test::kLessOrEqual, {std::move(max)}}};
}

bool ValueRange::MayMatch(const ColumnFilter& filter) const {
  using Test = ColumnFilter::Test;
  if (filter.test == Test::kIsNull) return may_have_nulls;
  if (filter.test == Test::kIsNotNull || !may_have_values || filter.values.empty()) return may_have_values;

  const auto& type = filter.values[0]->type;
  const auto low = ConformBound(min, type);
  // Some engines order NaN above every number.
  const auto high = arrow::is_floating(type->id()) ? nullptr : ConformBound(max, type);
  return std::ranges::any_of(filter.values, [&](const auto& value) {
    const std::partial_ordering low_is = Compare(low.get(), *value);
    const std::partial_ordering high_is = Compare(high.get(), *value);
    switch (filter.test) {
      case Test::kLess: return !std::is_gteq(low_is);
      case Test::kLessOrEqual: return !std::is_gt(low_is);
      case Test::kGreater: return !std::is_lteq(high_is);
      case Test::kGreaterOrEqual: return !std::is_lt(high_is);
      default: return !std::is_gt(low_is) && !std::is_lt(high_is);
    }
  });
}

}  // namespace aglet::hudi
