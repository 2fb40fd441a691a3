// The grammar of single statements, but for queries and INSERT.
#pragma once

#include "sql/ast.h"
#include "sql/token_reader.h"

namespace aglet::sql {

inline bool AtStatementEnd(const TokenReader& reader) { return reader.kind() == TokenKind::kEnd || reader.At(";"); }

ast::Statement::Body ParseStatement(TokenReader& reader);

// Each after its first word.
ast::Statement::Body ParseCreate(TokenReader& reader);
ast::Statement::Body ParseDrop(TokenReader& reader);
ast::Statement::Body ParseAlter(TokenReader& reader);

// A catalog's name has one part, and a database's one or two.
ast::TableName ParseObjectName(TokenReader& reader, ast::ObjectKind kind);

}  // namespace aglet::sql
