// TUMBLE, HOP, CUMULATE and SESSION.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/query/relation.h"

namespace aglet::sql {

struct TimeWindowCall {
  std::string_view function;
  int time = 0;                // a column of the input
  std::vector<int> partition;  // of SESSION
  std::span<const ast::WindowTable::Argument> arguments;
  Span span;
};

// The input followed by window_start, window_end and window_time.
Result<Relation> AddTimeWindows(const QueryContext& context, Relation input, const TimeWindowCall& call);

Result<Relation> BindWindowTable(const QueryContext& context, const ast::WindowTable& table, Span span);

}  // namespace aglet::sql
