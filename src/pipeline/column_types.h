// The types of a pipeline's columns, as they change and as shards disagree.
#pragma once

#include <optional>

#include "base/types.h"

namespace aglet::pipeline {

// The widest type that Hudi stores in the same way: INT for TINYINT, STRING for CHAR(2). It is nullable.
SqlType Roomiest(SqlType type);

// Whether Hudi could not tell the two apart.
bool StoredAlike(const SqlType& a, const SqlType& b);

// A type of the same family that holds every value of both, if there is one. Of two that are stored alike, it is `b`.
std::optional<SqlType> Covering(const SqlType& a, const SqlType& b);

// Whether Spark and Hive read files that were written as `from` once the table says `to`.
bool ReadersPromote(const SqlType& from, const SqlType& to);

}  // namespace aglet::pipeline
