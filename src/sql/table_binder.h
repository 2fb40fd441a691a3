// From the name of a table or view to what it stands for.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/binder.h"

namespace aglet::sql {

// Where a table is, or is to be.
struct TablePlace {
  Catalog* catalog = nullptr;  // none for a temporary table or view
  std::string catalog_name;
  std::string database;
  std::string table;

  TablePath path() const { return {catalog_name, database, table}; }
};

// Not to be copied: `script` and `query` point into `definition`.
struct BoundView {
  TablePath path;
  ViewDefinition definition;
  Script script{{}};
  ast::Query query;
  const BoundView* outer = nullptr;  // the view whose query names this one
};

struct BoundTable {
  TablePlace place;
  TableDefinition definition;  // with the reference's hints applied. Of a view, only its name and columns
  std::shared_ptr<const BoundView> view;
};

Result<const Catalogs::Entry*> BindCatalog(const BindContext& context, const std::string& name, Span span);
Result<TablePlace> BindPlace(const BindContext& context, const ast::TableName& name, bool temporary);
Result<BoundTable> BindTable(const BindContext& context, const ast::TableName& name, const Options& hints = {});
Result<BoundTable> BindTable(const BindContext& context, const ast::TableReference& reference);

// The context in which to bind the view's query.
BindContext InsideView(const BindContext& context, const BoundView& view);
// For each of the view's columns, its index among those that its query gives today.
Result<std::vector<int>> PickViewColumns(const BoundView& view, std::span<const Column> query_columns);

// The tables and views of a database, sorted, temporary ones included.
Result<std::vector<std::string>> ListTablesAndViews(const Catalogs& catalogs, const TablePlace& database);

struct ColumnPlace {
  enum class Kind { kStored, kComputed, kMetadata };

  Kind kind = Kind::kStored;
  int index = 0;  // into the table's list of that kind
  std::string name;
};

// All of a table's columns, in the order of its declaration.
std::vector<ColumnPlace> DeclaredColumns(const TableDefinition& table);

}  // namespace aglet::sql
