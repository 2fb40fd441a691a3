#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

namespace aglet {

// A condition that every wanted row meets. A source may use it to skip work; the caller still filters what it gets.
struct ColumnFilter {
  enum class Test { kIn, kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kIsNull, kIsNotNull };

  std::string column;
  Test test = Test::kIn;
  // Not null, and of the column's own Arrow type. kIn has one or more, a comparison has one.
  std::vector<std::shared_ptr<arrow::Scalar>> values;
};

}  // namespace aglet
