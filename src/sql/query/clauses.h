// The parts of a query, which bind each other.
#pragma once

#include "sql/query/relation.h"

namespace aglet::sql {

// `targets` are the columns of an INSERT: the cells of its VALUES are converted straight to them.
Result<Relation> BindRelation(const QueryContext& context, const ast::Query& query,
                              const std::vector<Column>* targets = nullptr);

// In these two, the columns that only the order needs lie past the last field.
Result<Relation> BindSelect(const QueryContext& context, const ast::Select& select,
                            std::span<const ast::SortItem> order);
Result<Relation> OrderRows(const QueryContext& context, Relation input, std::span<const ast::SortItem> order);
Result<Relation> BindValues(const QueryContext& context, const ast::Values& values, const std::vector<Column>* targets);

Result<Relation> BindSource(const QueryContext& context, const ast::Source& source);
Result<Relation> BindJoin(const QueryContext& context, const ast::Join& join, Span span);
// Each row of `left` with the items of a collection that it gives.
Result<Relation> BindUnnest(const QueryContext& context, Relation left, const ast::Source& source, bool outer);
// All the columns that the table declares. An error does not say where the table is named.
Result<Relation> ScanTable(const QueryContext& context, TableDefinition table);

// A kSubquery that stands among `names`.
Result<Expression> BindSubquery(RowNames& names, const ast::Expression& syntax);

// The value of an expression that reads no row.
Result<Expression> BindConstant(const QueryContext& context, const ast::Expression& syntax, std::string_view clause);
// The conversion that INSERT makes.
Result<Expression> Assign(const BindContext& context, Expression value, const Column& column, Span span);
Status CheckWidth(const Script& script, size_t given, size_t expected, Span span);
// `item` over a column of that type. NULL is the least value unless the item says otherwise.
Result<SortKey> BindSortKey(const Script& script, const ast::SortItem& item, int column, const SqlType& type);

}  // namespace aglet::sql
