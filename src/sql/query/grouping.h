#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sql/query/row_names.h"

namespace aglet::sql {

// Whether a function, such as GROUPING or TUMBLE_END, has a meaning only with a GROUP BY.
bool IsGroupFunction(std::string_view name);

// The aggregation of one SELECT. It gathers calls while the expressions above it are bound.
class Grouping {
 public:
  // `input` must outlive the grouping. Without `group_by`, all rows are one group.
  static Result<std::unique_ptr<Grouping>> Make(const QueryContext& context, Relation& input,
                                                const std::optional<ast::GroupBy>& group_by);

  Grouping(const QueryContext& context, Relation& input) : context_(context), input_(input) {}

  // As in Names, for keys and for calls of aggregate and group functions.
  Result<std::optional<Expression>> Resolve(const ast::Expression& syntax);
  // The key that a field of the input is, or an error.
  Result<Expression> UseField(int index, Span span) const;

  // The keys, and the calls so far.
  std::span<const Field> fields() const { return fields_; }
  PlanNode Build() &&;

 private:
  struct Key {
    const ast::Expression* syntax = nullptr;  // none for a window's bounds and the number of a grouping set
    Expression value;
  };

  Status BindKeys(const ast::GroupBy& group_by);
  Status AddWindow(const ast::Expression& call);
  Status ExpandSets();
  void Start();
  Expression KeyColumn(int key) const { return ColumnAt(key, fields_[key].column.type); }
  std::optional<int> FindKey(const ast::Expression& syntax) const;
  RowNames InputNames(std::string_view clause) const;
  Expression AddCall(AggregateCall call, std::optional<Expression> argument);
  Result<Expression> BindGroupingBits(const ast::Expression& call) const;
  Result<Expression> BindWindowBound(const ast::Expression& call);

  const QueryContext& context_;
  Relation& input_;
  size_t named_width_ = 0;  // the input's fields after these were added here
  std::vector<Key> keys_;
  std::vector<std::vector<bool>> sets_;  // for each grouping set, whether it has each key
  const ast::Expression* window_ = nullptr;
  int window_key_ = 0;   // its start. Its end is the next
  int window_time_ = 0;  // a column of the input
  ExtraColumns extra_{0};
  Aggregate step_;
  std::vector<Field> fields_;
};

}  // namespace aglet::sql
