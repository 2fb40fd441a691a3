#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/names.h"
#include "sql/query/relation.h"

namespace aglet::sql {

// What an expression over one row can name: its fields, and those of the queries that it is a subquery in.
class RowNames : public Names {
 public:
  // `clause` is where messages say that the expression stands. The arguments must outlive this.
  RowNames(const QueryContext& context, std::span<const Field> fields, std::string_view clause)
      : context_(context), fields_(fields), clause_(clause) {}

  Result<Expression> Bind(const ast::Expression& syntax);
  Result<Expression> BindCondition(const ast::Expression& syntax);
  Result<int> BindColumn(const ast::Name& name) const;

  struct StarItem {
    Expression value;
    std::string name;
  };
  // What `*`, `table.*` or `row.*` stands for.
  Result<std::vector<StarItem>> ExpandStar(const ast::Expression& star);

  // The field that `syntax` is the name of, if it is no more than that.
  std::optional<int> FieldNamedBy(const ast::Expression& syntax) const;
  // Whether they are written alike, but for how their columns are qualified.
  bool SameSyntax(const ast::Expression& left, const ast::Expression& right) const;

  const QueryContext& context() const { return context_; }

  Result<std::optional<Expression>> Resolve(const ast::Expression& syntax) override;
  std::vector<std::string_view> FunctionNames() const override;

 protected:
  virtual Result<Expression> UseField(int index, Span span);

 private:
  struct Match {
    std::vector<int> fields;  // several if the name is ambiguous
    size_t parts = 0;         // of the name. The rest are fields of a ROW
  };

  Match Find(std::span<const ast::Name> parts) const;
  Result<Expression> BindName(std::span<const ast::Name> parts, Span span);
  Status NoSuchName(std::span<const ast::Name> parts) const;
  Status NoSuchTable(std::span<const ast::Name> qualifier) const;
  Status Ambiguous(const ast::Name& name) const;

  const QueryContext& context_;
  std::span<const Field> fields_;
  std::string_view clause_;
};

}  // namespace aglet::sql
