// Columns, with the types that a Hudi schema gives them, as Hive and Spark spell them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "base/types.h"

namespace aglet::hive {

// Without `timestamps`, those are numbers.
std::string HiveType(const SqlType& type, bool timestamps);

// Spark's StructField.
nlohmann::ordered_json SparkField(const Column& column, const std::string& comment);

}  // namespace aglet::hive
