// Arrow data from other programs, in the few Arrow types in which Aglet's rows travel.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <arrow/type_fwd.h>

#include <memory>

#include "base/result.h"
#include "base/types.h"

namespace aglet::memory {

// The type that holds the field's values with their meaning. NotImplemented if there is none.
Result<SqlType> SqlTypeOf(const arrow::Field& field);

// Converts slices of one table. For one thread at a time.
class Converter {
 public:
  // `type` is SqlTypeOf the values' field. A value that would change is an error.
  Result<std::shared_ptr<arrow::Array>> Convert(const std::shared_ptr<arrow::Array>& values, const SqlType& type);

  // Frees what was kept for further slices of the same arrays.
  void Forget() { dictionaries_.clear(); }

 private:
  Result<std::shared_ptr<arrow::Array>> Decode(const arrow::DictionaryArray& values, const SqlType& type);
  Result<std::shared_ptr<arrow::Array>> ConvertRows(const arrow::StructArray& values, const SqlType& type);
  template <typename Lists>
  Result<std::shared_ptr<arrow::Array>> ConvertLists(const arrow::Array& values, const SqlType& type);

  absl::flat_hash_map<std::shared_ptr<arrow::ArrayData>, std::shared_ptr<arrow::Array>> dictionaries_;
};

}  // namespace aglet::memory
