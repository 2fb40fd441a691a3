// What stands between a call's parentheses, which for some functions has keywords in it.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "sql/ast_expression.h"
#include "sql/token_reader.h"

namespace aglet::sql {

// Stops before the closing parenthesis. Keywords become kString arguments, and come first.
std::vector<ast::Expression> ParseArguments(TokenReader& reader, std::string_view function);

// Takes one of the phrases, and gives it as a kString. The first is the default.
ast::Expression AcceptKeyword(TokenReader& reader, std::initializer_list<std::string_view> phrases);

}  // namespace aglet::sql
