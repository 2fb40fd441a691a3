#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "sql/evaluate.h"
#include "sql/expression_parser.h"
#include "sql/functions/function.h"

namespace aglet::sql {
namespace {

using enum TypeKind;

// The types that a parameter takes: the kinds from `first` to `last`.
struct ParameterClass {
  std::string_view name;
  TypeKind first;
  TypeKind last;
  TypeKind of_null;       // what a bare NULL becomes
  bool converts = false;  // and so does every other type
};

constexpr ParameterClass kClasses[] = {{"any", kNull, kRow, kNull},
                                       {"boolean", kBoolean, kBoolean, kBoolean},
                                       {"integer", kTinyInt, kBigInt, kInt},
                                       {"number", kTinyInt, kDecimal, kInt},
                                       {"double", kTinyInt, kDecimal, kDouble, true},
                                       {"text", kChar, kVarchar, kVarchar},
                                       {"keyword", kChar, kVarchar, kVarchar},
                                       {"bytes", kBinary, kVarbinary, kVarbinary},
                                       {"string", kChar, kVarbinary, kVarchar},
                                       {"datetime", kDate, kTimestampLtz, kTimestamp},
                                       {"timestamp", kTimestamp, kTimestampLtz, kTimestamp},
                                       {"interval", kMonths, kMillis, kMillis},
                                       {"scalar", kBoolean, kMillis, kInt},
                                       {"array", kArray, kArray, kNull},
                                       {"map", kMap, kMultiset, kNull},
                                       {"row", kRow, kRow, kNull}};

struct Parameter {
  const ParameterClass* takes = nullptr;
  std::optional<Expression> fallback;

  bool Accepts(const SqlType& type) const {
    return (type.kind >= takes->first && type.kind <= takes->last) || (type.kind == kNull && takes->of_null != kNull);
  }
};

struct Overload {
  explicit Overload(const Function& declared) : function(&declared) {
    std::string_view text = declared.signature.substr(declared.signature.find('(') + 1);
    never_null = absl::ConsumeSuffix(&text, " NOT NULL");
    always_nullable = absl::ConsumeSuffix(&text, " NULL");
    const Script script(text);
    TokenReader reader(script);
    while (!reader.Accept(")")) {
      Parameter& parameter = parameters.emplace_back(std::ranges::find(kClasses, reader.Take(), &ParameterClass::name));
      if (reader.Accept("=")) parameter.fallback = *BindLiteral(ParseExpression(reader));
      repeats = reader.Accept(". . .");
      reader.Accept(",");
    }
    if (reader.kind() != TokenKind::kEnd) result = ParseType(reader);
  }

  const Parameter& At(size_t index) const { return parameters[std::min(index, parameters.size() - 1)]; }

  bool Accepts(const std::vector<Expression>& operands) const {
    if (operands.size() > parameters.size() && !repeats) return false;
    for (size_t i = 0; i < std::max(operands.size(), parameters.size()); ++i) {
      if (i < operands.size() ? !At(i).Accepts(operands[i].type) : !At(i).fallback) return false;
    }
    return true;
  }

  const Function* function;
  std::vector<Parameter> parameters;
  bool repeats = false;
  std::optional<SqlType> result;
  bool never_null = false;
  bool always_nullable = false;
};

using Registry = absl::flat_hash_map<std::string_view, std::vector<Overload>>;

const Registry& Functions() {
  static const Registry registry = [] {
    Registry all;
    for (const auto family : {ArithmeticFunctions, CollectionFunctions, ConditionalFunctions, EncodingFunctions,
                              JsonReadingFunctions, JsonWritingFunctions, ArrayFunctions, PatternFunctions,
                              RandomFunctions, TextFunctions, TimeFunctions, TimeTextFunctions}) {
      for (const Function& function : family()) {
        for (const std::string_view name :
             absl::StrSplit(function.signature.substr(0, function.signature.find('(')), ", ")) {
          all[name].emplace_back(function);
        }
      }
    }
    return all;
  }();
  return registry;
}

bool IsCalledByName(std::string_view name) {
  constexpr std::string_view kOperators[] = {"ARRAY", "CASE", "LIKE", "MAP", "OVERLAPS", "ROW"};
  return absl::ascii_isalpha(name[0]) && name.find(' ') == std::string_view::npos &&
         std::ranges::count(kOperators, name) == 0;
}

Status Mismatch(std::string_view name, std::span<const Overload> overloads, const std::vector<Expression>& operands) {
  std::vector<std::string> forms;
  size_t keywords = 0;
  for (const Overload& overload : overloads) {
    std::vector<std::string> classes;
    for (const Parameter& parameter : overload.parameters) {
      const std::string text(parameter.takes->name == "double" ? "number" : parameter.takes->name);
      if (text != "keyword") classes.push_back(parameter.fallback ? "[" + text + "]" : text);
    }
    if (operands.size() == overload.parameters.size()) keywords = overload.parameters.size() - classes.size();
    forms.push_back("(" + absl::StrJoin(classes, ", ") + (overload.repeats ? "...)" : ")"));
  }
  std::vector<std::string> given;
  for (size_t i = keywords; i < operands.size(); ++i) given.push_back(operands[i].type.ToString());
  return Status::Invalid(name, " takes ", absl::StrJoin(forms, " or "), ", but is given (", absl::StrJoin(given, ", "),
                         ")");
}

bool IsFixed(const Expression& expression) {
  using Kind = Expression::Kind;
  if (expression.kind == Kind::kColumn || expression.kind > Kind::kCall) return false;
  if (expression.kind == Kind::kCall && expression.function->timing > Timing::kUnfolded) return false;
  return std::ranges::all_of(expression.operands, IsFixed);
}

// A call that fails is left as it is, because no row may reach it.
Expression Fold(Expression call, const ExpressionSettings& settings) {
  const Timing timing = call.function->timing;
  if (timing == Timing::kQueryClock && settings.query_start) {
    Result<Vector> now =
        call.function->kernel({.type = call.type, .zone = settings.zone, .now = *settings.query_start, .once = true});
    if (now.ok()) return Constant(std::move(call.type), std::move(now->constant));
  }
  if (timing != Timing::kPure || !IsFixed(call)) return call;
  Result<Value> value = EvaluateOnce(call, settings.zone);
  return value.ok() ? Constant(std::move(call.type), *std::move(value)) : std::move(call);
}

}  // namespace

bool Function::IsNamed() const { return IsCalledByName(name()); }

const Value* Binding::ConstantAt(size_t index) const {
  const Expression& operand = operands[index];
  return operand.kind == Expression::Kind::kConstant && !operand.value.is_null() ? &operand.value : nullptr;
}

Status Binding::Convert(size_t index, const SqlType& type) const {
  return sql::Convert(Take(index), type, settings).Value(&operands[index]);
}

Result<SqlType> Binding::Unify(size_t first, size_t step) const {
  SqlType type = TypeOf(first);
  for (size_t i = first + step; i < operands.size(); i += step) {
    std::optional<SqlType> common = CommonType(type, TypeOf(i));
    if (!common)
      return Status::Invalid(type.ToString(), " and ", TypeOf(i).ToString(), " have no common type; CAST one of them");
    type = *std::move(common);
  }
  for (size_t i = first; i < operands.size(); i += step) ARROW_RETURN_NOT_OK(Convert(i, type));
  return type;
}

Result<Expression> BindFunction(std::string_view name, std::vector<Expression> operands,
                                const ExpressionSettings& settings) {
  const auto found = Functions().find(name);
  if (found == Functions().end()) return Status::NotImplemented("there is no function ", name);
  const auto overload = std::ranges::find_if(found->second, [&](const Overload& it) { return it.Accepts(operands); });
  if (overload == found->second.end()) return Mismatch(name, found->second, operands);

  const Binding binding{operands, settings};
  bool nullable = false;
  for (size_t i = 0; i < std::max(operands.size(), overload->parameters.size()); ++i) {
    const Parameter& parameter = overload->At(i);
    if (i == operands.size()) operands.push_back(*parameter.fallback);
    const TypeKind kind = parameter.takes->of_null;
    if (parameter.takes->converts || binding.TypeOf(i).kind == kNull) {
      ARROW_RETURN_NOT_OK(binding.Convert(i, {kind, kind == kVarchar || kind == kVarbinary ? SqlType::kUnlimited : 0}));
    }
    if (parameter.takes->name == "keyword" && binding.ConstantAt(i) == nullptr)
      return Mismatch(name, found->second, operands);
    nullable = nullable || binding.TypeOf(i).nullable;
  }
  const Function& function = *overload->function;
  if (function.rewrite != nullptr) return function.rewrite(binding);

  ARROW_ASSIGN_OR_RAISE(SqlType type, function.rule != nullptr ? function.rule(binding)
                                      : overload->result       ? Nullable(*overload->result, false)
                                                               : Nullable(binding.TypeOf(0), false));
  if (!overload->never_null) type.nullable = nullable || overload->always_nullable;
  return Fold({.kind = Expression::Kind::kCall,
               .type = std::move(type),
               .operands = std::move(operands),
               .function = &function},
              settings);
}

std::vector<std::string_view> ScalarFunctionNames() {
  std::vector<std::string_view> names;
  for (const auto& [name, overloads] : Functions()) {
    if (IsCalledByName(name)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace aglet::sql
