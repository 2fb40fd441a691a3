// What the tests of this layer share.
#pragma once

#include <string>

#include "base/testing.h"
#include "sql/definition_binder.h"
#include "sql/parser.h"

namespace aglet::sql {

// The plan of the last statement.
inline Result<Plan> Bind(const std::string& text) {
  const Script script(text);
  Catalogs catalogs;
  const BindContext context{script, catalogs, absl::UTCTimeZone()};
  ARROW_ASSIGN_OR_RAISE(const auto statements, Parse(script));
  Plan plan;
  for (const ast::Statement& statement : statements) {
    if (const auto* create = std::get_if<ast::CreateTable>(&statement.body)) {
      ARROW_ASSIGN_OR_RAISE(const TableDefinition table, BindDefinition(context, *create));
      ARROW_RETURN_NOT_OK(catalogs.current().CreateTable(kDefaultDatabase, table));
    } else if (const auto* query = std::get_if<ast::Query>(&statement.body)) {
      ARROW_ASSIGN_OR_RAISE(plan, BindQuery(context, *query));
    } else if (const auto* insert = std::get_if<ast::Insert>(&statement.body)) {
      ARROW_ASSIGN_OR_RAISE(plan, BindInsert(context, *insert));
    }
  }
  return plan;
}

inline std::string Repeat(std::string_view text, int times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

}  // namespace aglet::sql
