// One value on its own: a literal, or a row's value in a cast that Arrow cannot do a column at a time.
#pragma once

#include <arrow/type_fwd.h>
#include <arrow/util/decimal.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/types.h"

namespace aglet::sql {

// Its type is kept beside it. Booleans, dates, times and timestamps are integers in their Arrow type's unit. The items
// of a map are key, value, key, value.
struct Value {
  std::variant<std::monostate, int64_t, double, arrow::Decimal128, std::string, std::vector<Value>> data;

  bool operator==(const Value& other) const;

  bool is_null() const { return data.index() == 0; }
  int64_t integer() const { return std::get<int64_t>(data); }
  double real() const { return std::get<double>(data); }
  const arrow::Decimal128& decimal() const { return std::get<arrow::Decimal128>(data); }
  const std::string& bytes() const { return std::get<std::string>(data); }
  const std::vector<Value>& items() const { return std::get<std::vector<Value>>(data); }
};

// The type of the item at `index` in a value of a nested type.
const SqlType& ItemType(const SqlType& type, size_t index);

Value ReadValue(const arrow::Array& array, int64_t row, const SqlType& type);
Status AppendValue(const Value& value, const SqlType& type, arrow::ArrayBuilder& builder);
Result<std::shared_ptr<arrow::Array>> ToArray(std::span<const Value> values, const SqlType& type);
Result<std::shared_ptr<arrow::Scalar>> ToScalar(const Value& value, const SqlType& type);

}  // namespace aglet::sql
