#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "sql/query/row_names.h"

namespace aglet::sql {

// Whether a function, such as RANK, can only be called with OVER.
bool IsWindowFunction(std::string_view name);
// The aggregate and window functions.
std::vector<std::string_view> QueryFunctionNames();

// The calls with OVER of one SELECT. They are gathered while its expressions are bound, when the width of the rows
// below them is not yet known, so their results get provisional columns.
class OverCalls {
 public:
  explicit OverCalls(std::span<const ast::NamedWindow> named) : named_(named) {}

  // `names` binds the arguments and the window.
  Result<Expression> Bind(const ast::Expression& call, RowNames& names);

  // Adds the steps that compute the calls, and points `users` at their results. `fields` are those of `input`.
  PlanNode Build(PlanNode input, std::span<const Field> fields, std::span<Expression* const> users) &&;

 private:
  Result<ast::Window> Complete(const Script& script, const ast::Window& window) const;
  Result<Over> BindWindow(const ast::Window& window, RowNames& names);
  Result<Expression> BindWindowFunction(const ast::Expression& call, RowNames& names, Over window);
  int AddValue(Expression value);
  Expression AddCall(const Over& window, Over::Call call);

  std::span<const ast::NamedWindow> named_;
  std::vector<Expression> values_;  // until Build, the steps name these in place of columns
  std::vector<Over> steps_;
  std::vector<std::pair<size_t, size_t>> results_;  // the step and call of each provisional column
};

}  // namespace aglet::sql
