#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/vector.h"

namespace aglet::sql {

// Two arguments of one Arrow type. As in Java, NaN is unequal to everything. Nested values have no order.
Result<Vector> CompareVectors(const Call& call, Expression::Kind comparison);

// Whether the one argument is among the operands after the first, which are constants.
Result<Vector> TestMembership(const Call& call);

// For each row, bytes that are the same for equal values of any one type. The vector must outlive it.
class Identities {
 public:
  Identities(const Vector& vector, const SqlType& type);

  // None for NULL. The view lasts until the next call.
  std::optional<std::string_view> At(int64_t row);

 private:
  const Vector& vector_;
  const SqlType& type_;
  Input input_;
  std::shared_ptr<arrow::Array> array_;  // if it is nested
  std::string bytes_;
};

}  // namespace aglet::sql
