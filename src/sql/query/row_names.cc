#include "sql/query/row_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_binder.h"
#include "sql/query/aggregate_functions.h"
#include "sql/query/clauses.h"
#include "sql/query/grouping.h"
#include "sql/query/over.h"

namespace aglet::sql {
namespace {

using Syntax = ast::Expression::Kind;

std::vector<ast::Name> PartsOf(const ast::Expression& name) {
  std::vector<ast::Name> parts;
  parts.reserve(name.operands.size() + 1);
  for (const ast::Expression& part : name.operands) parts.push_back({part.text, part.span});
  if (name.kind == Syntax::kName) parts.push_back({name.text, name.span});
  return parts;
}

bool Qualifies(std::span<const ast::Name> qualifier, const Field& field) {
  if (qualifier.empty()) return !field.merged;
  return qualifier.size() <= field.qualifier.size() &&
         std::ranges::equal(qualifier, std::span(field.qualifier).last(qualifier.size()), {}, &ast::Name::text);
}

}  // namespace

Result<Expression> RowNames::Bind(const ast::Expression& syntax) {
  return BindExpression(context_.script(), context_.bind.settings, *this, syntax);
}

Result<Expression> RowNames::BindCondition(const ast::Expression& syntax) {
  return sql::BindCondition(context_.script(), context_.bind.settings, *this, syntax);
}

Result<int> RowNames::BindColumn(const ast::Name& name) const {
  const Match match = Find({&name, 1});
  if (match.fields.empty()) return NoSuchName({&name, 1});
  if (match.fields.size() > 1) return Ambiguous(name);
  return match.fields[0];
}

Result<std::vector<RowNames::StarItem>> RowNames::ExpandStar(const ast::Expression& star) {
  if (fields_.empty()) return context_.script().Invalid(star.span, "SELECT * needs a FROM clause");
  const std::vector<ast::Name> qualifier = PartsOf(star);
  std::vector<StarItem> items;
  for (int i = 0; i < std::ssize(fields_); ++i) {
    if (!Qualifies(qualifier, fields_[i])) continue;
    ARROW_ASSIGN_OR_RAISE(Expression value, UseField(i, star.span));
    items.push_back({std::move(value), fields_[i].column.name});
  }
  if (!items.empty()) return items;
  if (Find(qualifier).fields.empty()) return NoSuchTable(qualifier);
  ARROW_ASSIGN_OR_RAISE(const Expression row, BindName(qualifier, star.span));
  if (row.type.kind != TypeKind::kRow) {
    return context_.script().Invalid(star.span, "only a table or a ROW has .*, but this is " + row.type.ToString());
  }
  for (const Column& field : row.type.children) {
    ARROW_ASSIGN_OR_RAISE(Expression value, MakeField(row, field.name, context_.bind.settings));
    items.push_back({std::move(value), field.name});
  }
  return items;
}

std::optional<int> RowNames::FieldNamedBy(const ast::Expression& syntax) const {
  if (syntax.kind != Syntax::kName) return std::nullopt;
  const Match match = Find(PartsOf(syntax));
  return match.fields.size() == 1 && match.parts > syntax.operands.size() ? std::optional(match.fields[0])
                                                                          : std::nullopt;
}

bool RowNames::SameSyntax(const ast::Expression& left, const ast::Expression& right) const {
  if (left.kind != right.kind || left.text != right.text) return false;
  if (left.kind == Syntax::kName) {
    const std::vector<ast::Name> ours = PartsOf(left), theirs = PartsOf(right);
    const Match one = Find(ours), other = Find(theirs);
    return one.fields == other.fields &&
           std::ranges::equal(std::span(ours).subspan(one.parts), std::span(theirs).subspan(other.parts), {},
                              &ast::Name::text, &ast::Name::text);
  }
  if (left.query && context_.script().TextOf(left.span) != context_.script().TextOf(right.span)) return false;
  if (left.over || right.over || (left.type && right.type && *left.type != *right.type)) return false;
  return std::ranges::equal(left.operands, right.operands,
                            [&](const auto& one, const auto& other) { return SameSyntax(one, other); });
}

Result<std::optional<Expression>> RowNames::Resolve(const ast::Expression& syntax) {
  --context_.allowance.terms;
  const Script& script = context_.script();
  switch (syntax.kind) {
    case Syntax::kName: return BindName(PartsOf(syntax), syntax.span);
    case Syntax::kStar: return script.Invalid(syntax.span, "* may only be an item of SELECT, or be in COUNT(*)");
    case Syntax::kSubquery: return BindSubquery(*this, syntax);
    case Syntax::kFunction: break;
    default: return std::nullopt;
  }
  if (syntax.over) return script.Invalid(syntax.span, fmt::format("OVER cannot be in {}", clause_));
  if (IsAggregateFunction(syntax.text)) {
    return script.Invalid(syntax.span, fmt::format("the aggregate function {} cannot be in {}", syntax.text, clause_));
  }
  if (IsWindowFunction(syntax.text)) return script.Invalid(syntax.span, syntax.text + " needs an OVER clause");
  if (IsGroupFunction(syntax.text)) {
    return script.Invalid(syntax.span, syntax.text + " needs a GROUP BY clause that matches it");
  }
  if (syntax.distinct || syntax.filter) {
    const std::vector<std::string_view> names = AggregateFunctionNames();
    return script.Invalid(syntax.span, fmt::format("DISTINCT and FILTER are for aggregate functions, and {} is none{}",
                                                   syntax.text, Suggestion(syntax.text, names)));
  }
  return std::nullopt;
}

std::vector<std::string_view> RowNames::FunctionNames() const { return QueryFunctionNames(); }

Result<Expression> RowNames::UseField(int index, Span /*span*/) { return ColumnAt(index, fields_[index].column.type); }

// A table's name wins over that of a ROW column.
RowNames::Match RowNames::Find(std::span<const ast::Name> parts) const {
  constexpr size_t kMaxParts = 4;
  for (size_t used = std::min(parts.size(), kMaxParts); used > 0; --used) {
    Match match{.parts = used};
    for (int i = 0; i < std::ssize(fields_); ++i) {
      if (fields_[i].column.name == parts[used - 1].text && Qualifies(parts.first(used - 1), fields_[i])) {
        match.fields.push_back(i);
      }
    }
    if (!match.fields.empty()) return match;
  }
  return {};
}

Result<Expression> RowNames::BindName(std::span<const ast::Name> parts, Span span) {
  int depth = -1;
  for (RowNames* names = this; names != nullptr; names = names->context_.outer, ++depth) {
    const Match match = names->Find(parts);
    if (match.fields.size() > 1) return Ambiguous(parts[match.parts - 1]);
    if (match.fields.empty()) {
      // An inner table hides an outer one of its name.
      const auto named = [&](const Field& field) { return Qualifies(parts.first(parts.size() - 1), field); };
      if (parts.size() > 1 && std::ranges::any_of(names->fields_, named)) return names->NoSuchName(parts);
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(Expression value, names->UseField(match.fields[0], span));
    if (depth >= 0) {
      value.kind = Expression::Kind::kOuterColumn;
      value.depth = depth;
    }
    for (const ast::Name& part : parts.subspan(match.parts)) {
      Result<Expression> field = MakeField(std::move(value), part.text, context_.bind.settings);
      ARROW_RETURN_NOT_OK(context_.script().Locate(part.span, field.status()));
      value = *std::move(field);
    }
    return value;
  }
  return NoSuchName(parts);
}

Status RowNames::NoSuchName(std::span<const ast::Name> parts) const {
  const auto qualifier = parts.first(parts.size() - 1);
  std::vector<Column> columns;
  for (const Field& field : fields_) {
    if (Qualifies(qualifier, field)) columns.push_back({field.column.name});
  }
  if (columns.empty() && !qualifier.empty()) return NoSuchTable(qualifier);
  return ResolveColumn(context_.script(), parts.back(), columns).status();
}

Status RowNames::NoSuchTable(std::span<const ast::Name> qualifier) const {
  std::vector<std::string_view> names;
  for (const Field& field : fields_) {
    names.insert(names.end(), field.qualifier.begin(), field.qualifier.end());
    if (field.column.type.kind == TypeKind::kRow) names.push_back(field.column.name);
  }
  const auto known = [&](const ast::Name& part) { return std::ranges::count(names, part.text) > 0; };
  const auto unknown = std::ranges::find_if_not(qualifier, known);
  const ast::Name& wrong = unknown == qualifier.end() ? qualifier.front() : *unknown;
  std::erase(names, wrong.text);
  return context_.script().Invalid(
      wrong.span, fmt::format("the query reads nothing named `{}`{}", wrong.text, Suggestion(wrong.text, names)));
}

Status RowNames::Ambiguous(const ast::Name& name) const {
  return context_.script().Invalid(
      name.span, fmt::format("the column `{}` is ambiguous; put its table's name or alias before it", name.text));
}

}  // namespace aglet::sql
