// The rules that the files of the query grammar share.
#pragma once

#include "sql/query_parser.h"

namespace aglet::sql {

// After the word FROM.
ast::Source ParseFrom(TokenReader& reader);
// After the words GROUP BY.
ast::GroupBy ParseGroupBy(TokenReader& reader);
// The set operations, ORDER BY and LIMIT that may follow `first`.
ast::Query ContinueQuery(TokenReader& reader, ast::Query first);

}  // namespace aglet::sql
