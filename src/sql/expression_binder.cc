#include "sql/expression_binder.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/cast.h"
#include "sql/literal.h"
#include "sql/predicates.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Syntax = ast::Expression::Kind;

class Binder {
 public:
  Binder(const Script& script, const ExpressionSettings& settings, Names& names)
      : script_(script), settings_(settings), names_(names) {}

  Result<Expression> Bind(const ast::Expression& syntax) {
    Result<std::optional<Expression>> resolved = names_.Resolve(syntax);
    if (!resolved.ok()) {
      const bool pi = syntax.kind == Syntax::kName && absl::EqualsIgnoreCase(script_.TextOf(syntax.span), "PI");
      return pi ? MakeCall("PI", {}, settings_) : resolved.status();
    }
    if (*resolved) return **std::move(resolved);
    switch (syntax.kind) {
      case Syntax::kFunction: ARROW_RETURN_NOT_OK(CheckScalarFunction(syntax)); return BindCall(syntax);
      case Syntax::kOperator: return syntax.text == "CASE OF" ? BindSimpleCase(syntax) : BindCall(syntax);
      case Syntax::kCast: return BindCast(syntax);
      case Syntax::kName:
      case Syntax::kStar:
      case Syntax::kSubquery: return script_.Invalid(syntax.span, "this cannot be used here");
      default: return At(syntax.span, BindLiteral(syntax));
    }
  }

  Result<Expression> BindCondition(const ast::Expression& syntax) {
    ARROW_ASSIGN_OR_RAISE(Expression condition, Bind(syntax));
    return At(syntax.span, AsCondition(std::move(condition), settings_));
  }

 private:
  Result<Expression> At(Span span, Result<Expression> result) const {
    if (!result.ok()) return script_.Locate(span, result.status());
    return result;
  }

  Status CheckScalarFunction(const ast::Expression& call) const {
    static const std::vector<std::string_view> scalars = ScalarFunctionNames();
    if (std::ranges::binary_search(scalars, call.text)) {
      if (!call.distinct && !call.filter && !call.over) return Status::OK();
      return script_.Invalid(call.span,
                             call.text + " is not an aggregate function, so it takes no DISTINCT, FILTER or OVER");
    }
    std::vector<std::string_view> known = names_.FunctionNames();
    known.insert(known.end(), scalars.begin(), scalars.end());
    const std::string hint = Suggestion(call.text, known);
    return script_.Locate(
        call.span,
        Status::NotImplemented("there is no function ", call.text,
                               hint.empty() ? "; functions written in Java or Python cannot run in Aglet" : hint));
  }

  Result<Expression> BindCall(const ast::Expression& call) {
    const bool logical = call.text == "AND" || call.text == "OR" || call.text == "NOT";
    const bool cases = call.text == "CASE";
    std::vector<Expression> operands;
    operands.reserve(call.operands.size());
    for (const ast::Expression& operand : call.operands) {
      const bool condition = logical || (cases && operands.size() % 2 == 0 && &operand != &call.operands.back());
      ARROW_ASSIGN_OR_RAISE(Expression bound, condition ? BindCondition(operand) : Bind(operand));
      operands.push_back(std::move(bound));
    }
    return At(call.span, MakeCall(call.text, std::move(operands), settings_));
  }

  Result<Expression> BindSimpleCase(const ast::Expression& syntax) {
    const std::vector<ast::Expression>& parts = syntax.operands;
    ARROW_ASSIGN_OR_RAISE(const Expression subject, Bind(parts[0]));
    ARROW_RETURN_NOT_OK(script_.Locate(parts[0].span, CheckRepeatable(subject, std::ssize(parts) / 2)));
    std::vector<Expression> operands;
    for (size_t i = 1; i + 1 < parts.size(); i += 2) {
      std::vector<Expression> test = {subject};
      for (const ast::Expression& candidate : parts[i].operands) {
        ARROW_ASSIGN_OR_RAISE(test.emplace_back(), Bind(candidate));
      }
      const std::string_view name = test.size() == 2 ? "=" : "IN";
      ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), At(parts[i].span, MakeCall(name, std::move(test), settings_)));
      ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), Bind(parts[i + 1]));
    }
    ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), Bind(parts.back()));
    return At(syntax.span, MakeCall("CASE", std::move(operands), settings_));
  }

  Result<Expression> BindCast(const ast::Expression& cast) {
    ARROW_ASSIGN_OR_RAISE(Expression operand, Bind(cast.operands[0]));
    const bool legacy = settings_.legacy_cast && cast.text == "CAST";
    if (cast.text == "TRY_CAST" || legacy) return At(cast.span, TryCast(std::move(operand), *cast.type, legacy));
    if (operand.kind != Expression::Kind::kConstant || !CanCast(operand.type, *cast.type)) {
      return At(cast.span, Convert(std::move(operand), *cast.type, settings_));
    }
    // Here, unlike in an implicit cast, a decimal that does not fit is NULL.
    Result<Value> value = CastValue(std::move(operand.value), operand.type, *cast.type, settings_.zone);
    if (!value.ok()) return script_.Locate(cast.span, value.status());
    const bool nullable = operand.type.nullable || value->is_null();
    return Constant(Nullable(*cast.type, nullable), *std::move(value));
  }

  // The legacy cast neither cuts nor pads, and spells booleans in small letters.
  Result<Expression> TryCast(Expression operand, const SqlType& declared, bool legacy) const {
    const bool nullable = !legacy || operand.type.nullable || (IsText(operand.type) && !IsText(declared));
    SqlType type = declared;
    const bool truth = operand.type.kind == TypeKind::kBoolean;
    if (legacy && (IsText(type) || IsBytes(type)))
      type = {IsText(type) ? TypeKind::kVarchar : TypeKind::kVarbinary, SqlType::kUnlimited};
    ARROW_ASSIGN_OR_RAISE(Expression cast,
                          MakeCall("TRY_CAST", Operands(std::move(operand), Constant(type, {})), settings_));
    if (legacy && truth && IsText(type)) {
      ARROW_ASSIGN_OR_RAISE(cast, MakeCall("LOWER", Operands(std::move(cast)), settings_));
    }
    cast.type.nullable = nullable;
    return cast;
  }

  const Script& script_;
  const ExpressionSettings& settings_;
  Names& names_;
};

}  // namespace

Result<Expression> BindExpression(const Script& script, const ExpressionSettings& settings, Names& names,
                                  const ast::Expression& syntax) {
  return Binder(script, settings, names).Bind(syntax);
}

Result<Expression> BindCondition(const Script& script, const ExpressionSettings& settings, Names& names,
                                 const ast::Expression& syntax) {
  return Binder(script, settings, names).BindCondition(syntax);
}

Result<int> ResolveColumn(const Script& script, const ast::Name& name, std::span<const Column> columns) {
  if (const auto index = FindColumn(columns, name.text)) return *index;
  std::vector<std::string_view> names;
  for (const Column& column : columns) names.push_back(column.name);
  return script.Invalid(name.span, fmt::format("there is no column `{}`{}", name.text, Suggestion(name.text, names)));
}

}  // namespace aglet::sql
