// The grammar of queries and INSERT, and the parts of it that other statements use.
#pragma once

#include <vector>

#include "sql/ast_query.h"
#include "sql/token_reader.h"

namespace aglet::sql {

inline constexpr std::string_view kClauseKeywords[] = {"FROM", "WHERE", "LIMIT", "WITH", "PARTITIONED"};

bool AtQuery(const TokenReader& reader);
ast::Query ParseQuery(TokenReader& reader);
// After the word INSERT.
ast::Insert ParseInsert(TokenReader& reader);
// After the word OVER.
std::shared_ptr<const ast::Window> ParseWindow(TokenReader& reader);

ast::TableName ParseTableName(TokenReader& reader);
// The options of a hint comment, if there is one. Hints for the planner are read and dropped.
Options ParseHints(TokenReader& reader);
std::optional<ast::Name> ParseAlias(TokenReader& reader);
// (a, b)
std::vector<ast::Name> ParseColumnNames(TokenReader& reader);
// ('k' = 'v', ...)
void ParseOptions(TokenReader& reader, Options& options);
void CheckColumnCount(TokenReader& reader, size_t count);

}  // namespace aglet::sql
