// SQL's aggregate functions, each a formula over the few that a plan has.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "sql/query/row_names.h"

namespace aglet::sql {

// Has a step compute the call over `argument`, and gives the column of its result.
using AddAggregateCall = std::function<Expression(AggregateCall call, std::optional<Expression> argument)>;

bool IsAggregateFunction(std::string_view name);
std::vector<std::string_view> AggregateFunctionNames();

// `names` binds the arguments. `never_empty` is whether every group or frame has a row.
Result<Expression> BindAggregateFunction(const ast::Expression& call, RowNames& names, bool never_empty,
                                         const AddAggregateCall& add);

}  // namespace aglet::sql
