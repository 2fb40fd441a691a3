// What a stored column would lose if rows were written as a script declares it.
#pragma once

#include <optional>

#include "base/types.h"

namespace aglet::hudi {

// The first field, at any depth, that the declared type lacks. It is named by its path from the column.
std::optional<Column> FindUndeclaredField(const Column& stored, const SqlType& declared);

// The same, or the first that has more digits than its declared type keeps, which may be the column itself.
std::optional<Column> FindUnreadPart(const Column& stored, const SqlType& declared);

}  // namespace aglet::hudi
