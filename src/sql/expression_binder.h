#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <vector>

#include "sql/ast_expression.h"
#include "sql/plan.h"

namespace aglet::sql {

// The table that a query reads, as its expressions see it.
struct Scope {
  std::vector<std::string> name;  // the alias, or else catalog, database and table
  std::vector<Column> columns;
  std::vector<int> used;  // indices into `columns`, in the order of first use: the columns of the scan
};

// Binds the expressions of one query, folding those that are constant.
class ExpressionBinder {
 public:
  ExpressionBinder(const Script& script, absl::TimeZone zone, Scope scope = {})
      : script_(script), zone_(zone), scope_(std::move(scope)) {}

  // An expression over the scan's columns.
  Result<Expression> Bind(const ast::Expression& expression);
  Result<Expression> BindCondition(const ast::Expression& expression);
  // An item of a select list. If any item calls an aggregate function, all are over the results of aggregates().
  Result<Expression> BindItem(const ast::Expression& expression);
  // The columns of `*` or `t.*`, in the order of scope().columns.
  Result<std::vector<Expression>> BindStar(const ast::Expression& star);

  // `span` is what an error points at.
  Result<Expression> Cast(Expression expression, const SqlType& type, Span span) const;

  const Scope& scope() const { return scope_; }
  const std::vector<AggregateCall>& aggregates() const { return aggregates_; }
  const std::vector<Expression>& arguments() const { return arguments_; }
  // The first column that an item uses outside any aggregate function.
  std::optional<Span> ungrouped_column() const { return ungrouped_column_; }

 private:
  Status CheckQualifiers(const ast::Expression& name) const;
  Expression UseColumn(int index, Span span);
  Result<Expression> BindName(const ast::Expression& name);
  Result<Expression> BindCast(const ast::Expression& cast);
  Result<Expression> BindFunction(const ast::Expression& call);
  Result<Expression> BindOperator(const ast::Expression& call);
  Result<Expression> BindConstructor(const ast::Expression& call, std::vector<Expression> items) const;
  Result<Expression> BindIn(std::vector<Expression> operands, Span span) const;
  Result<Expression> Compare(Expression::Kind kind, Expression left, Expression right, Span span) const;
  std::optional<Expression> ExactlyAs(const Expression& constant, const SqlType& type, const SqlType& common) const;

  const Script& script_;
  absl::TimeZone zone_;
  Scope scope_;
  bool in_item_ = false;  // and not inside an aggregate function
  std::vector<AggregateCall> aggregates_;
  std::vector<Expression> arguments_;
  std::optional<Span> ungrouped_column_;
};

// The index of the column, or an error that suggests the nearest name.
Result<int> ResolveColumn(const Script& script, const ast::Name& name, std::span<const Column> columns);

// "; did you mean `...`?", or nothing.
std::string Suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace aglet::sql
