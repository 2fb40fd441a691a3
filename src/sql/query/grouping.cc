#include "sql/query/grouping.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/literal.h"
#include "sql/query/aggregate_functions.h"
#include "sql/query/clauses.h"
#include "sql/query/time_windows.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Syntax = ast::Expression::Kind;

constexpr size_t kMaxGroupingBits = 63;

bool IsGroupWindow(std::string_view name) { return name == "TUMBLE" || name == "HOP" || name == "SESSION"; }

// "END" for TUMBLE_END, and so on. Empty for other functions.
std::string_view BoundNamedBy(std::string_view name) {
  const size_t split = name.find('_');
  if (split == std::string_view::npos || !IsGroupWindow(name.substr(0, split))) return {};
  const std::string_view bound = name.substr(split + 1);
  return bound == "START" || bound == "END" || bound == "ROWTIME" || bound == "PROCTIME" ? bound : std::string_view();
}

// Moves the values into columns that follow the relation's own.
void Materialise(Relation& relation, const std::vector<Expression*>& values) {
  ExtraColumns extra(relation.fields.size());
  for (Expression* value : values) {
    const Field field{{"", value->type}, TimeOf(*value, relation.fields)};
    *value = ColumnAt(extra.Add(std::move(*value)), field.column.type);
    if (value->column == std::ssize(relation.fields)) relation.fields.push_back(field);
  }
  relation.plan = std::move(extra).AppendTo(std::move(relation.plan));
}

}  // namespace

bool IsGroupFunction(std::string_view name) {
  return name == "GROUPING" || name == "GROUPING_ID" || IsGroupWindow(name) || !BoundNamedBy(name).empty();
}

Result<std::unique_ptr<Grouping>> Grouping::Make(const QueryContext& context, Relation& input,
                                                 const std::optional<ast::GroupBy>& group_by) {
  auto grouping = std::make_unique<Grouping>(context, input);
  grouping->named_width_ = input.fields.size();
  if (group_by) ARROW_RETURN_NOT_OK(grouping->BindKeys(*group_by));
  grouping->Start();
  return grouping;
}

RowNames Grouping::InputNames(std::string_view clause) const {
  return {context_, std::span(input_.fields).first(named_width_), clause};
}

std::optional<int> Grouping::FindKey(const ast::Expression& syntax) const {
  const RowNames names = InputNames("GROUP BY");
  for (int key = 0; key < std::ssize(keys_); ++key) {
    if (keys_[key].syntax != nullptr && names.SameSyntax(*keys_[key].syntax, syntax)) return key;
  }
  return std::nullopt;
}

Status Grouping::BindKeys(const ast::GroupBy& group_by) {
  std::vector<std::optional<int>> key_of;
  for (const ast::Expression& syntax : group_by.keys) {
    std::optional<int>& key = key_of.emplace_back(FindKey(syntax));
    if (syntax.kind == Syntax::kFunction && IsGroupWindow(syntax.text)) {
      if (window_ != nullptr) return context_.script().Invalid(syntax.span, "GROUP BY can have only one window");
      window_ = &syntax;
    } else if (!key) {
      key = static_cast<int>(keys_.size());
      ARROW_ASSIGN_OR_RAISE(Expression value, InputNames("GROUP BY").Bind(syntax));
      keys_.push_back({&syntax, std::move(value)});
    }
  }
  for (const std::vector<int>& set : group_by.sets) {
    std::vector<bool>& has = sets_.emplace_back(keys_.size());
    for (const int index : set) {
      if (key_of[index]) has[*key_of[index]] = true;
    }
  }
  if (window_ != nullptr) ARROW_RETURN_NOT_OK(AddWindow(*window_));
  if (sets_.size() == 1) return Status::OK();
  if (!keys_.empty()) ARROW_RETURN_NOT_OK(context_.Spend(std::ssize(keys_) * std::ssize(sets_), group_by.keys[0].span));
  return ExpandSets();
}

Status Grouping::AddWindow(const ast::Expression& call) {
  if (call.operands.empty()) return context_.script().Invalid(call.span, call.text + " needs a time column");
  ARROW_ASSIGN_OR_RAISE(Expression time, InputNames("GROUP BY").Bind(call.operands[0]));
  std::vector<Expression*> values = {&time};
  for (Key& key : keys_) values.push_back(&key.value);
  Materialise(input_, values);

  std::vector<ast::WindowTable::Argument> arguments;
  for (const ast::Expression& operand : std::span(call.operands).subspan(1)) arguments.push_back({"", operand});
  TimeWindowCall window{.function = call.text, .time = time.column, .arguments = arguments, .span = call.span};
  for (const Key& key : keys_) window.partition.push_back(key.value.column);
  const int start = static_cast<int>(input_.fields.size());
  ARROW_ASSIGN_OR_RAISE(input_, AddTimeWindows(context_, std::move(input_), window));
  window_key_ = static_cast<int>(keys_.size());
  window_time_ = start + 2;
  for (const int bound : {start, start + 1}) keys_.push_back({nullptr, ColumnOf(input_.plan, bound)});
  for (std::vector<bool>& has : sets_) has.resize(keys_.size(), true);
  return Status::OK();
}

// Each row is repeated with the number of each set, which becomes the last key, and with NULL for the keys that the set
// lacks.
Status Grouping::ExpandSets() {
  std::vector<Value> numbers;
  numbers.reserve(sets_.size());
  for (int64_t set = 0; set < std::ssize(sets_); ++set) numbers.push_back({set});
  const Column number{"", IntegerConstant(0).type};
  Expression all = Constant(ArrayOf(number.type), {std::move(numbers)});
  Materialise(input_, {&all});
  input_.plan = Above(std::move(input_.plan), Unnest{all.column}, {&number, 1});
  input_.fields.push_back({number});
  const Expression set_number = ColumnOf(input_.plan, all.column + 1);

  ExpressionMaker make(context_.bind.settings);
  for (size_t key = 0; key < keys_.size(); ++key) {
    std::vector<Expression> among = {set_number};
    for (int64_t set = 0; set < std::ssize(sets_); ++set) {
      if (sets_[set][key]) among.push_back(IntegerConstant(set));
    }
    if (among.size() > sets_.size()) continue;
    keys_[key].value = make.NullUnless(make.Call("IN", std::move(among)), std::move(keys_[key].value));
  }
  keys_.push_back({nullptr, set_number});
  return make.status();
}

void Grouping::Start() {
  extra_ = ExtraColumns(input_.fields.size());
  for (const Key& key : keys_) {
    step_.keys.push_back(extra_.Add(key.value));
    fields_.push_back({{"", key.value.type}, TimeOf(key.value, input_.fields)});
  }
  step_.window = WindowAmong(step_.keys, input_.fields);
  KeepTimesOfWindow(step_.window.has_value(), fields_);
}

Result<std::optional<Expression>> Grouping::Resolve(const ast::Expression& syntax) {
  // A literal stays one, for the functions that need it so.
  const bool literal = syntax.kind < Syntax::kName;
  if (const std::optional<int> key = literal ? std::nullopt : FindKey(syntax)) return KeyColumn(*key);
  if (syntax.kind != Syntax::kFunction || syntax.over) return std::nullopt;
  if (syntax.text == "GROUPING" || syntax.text == "GROUPING_ID") return BindGroupingBits(syntax);
  if (!BoundNamedBy(syntax.text).empty()) return BindWindowBound(syntax);
  if (!IsAggregateFunction(syntax.text)) return std::nullopt;
  RowNames names = InputNames("the arguments of another");
  return BindAggregateFunction(syntax, names, /*never_empty=*/!keys_.empty(),
                               [this](AggregateCall call, std::optional<Expression> argument) {
                                 return AddCall(std::move(call), std::move(argument));
                               });
}

Result<Expression> Grouping::UseField(int index, Span span) const {
  const RowNames names = InputNames("GROUP BY");
  bool by_number = false;
  for (int key = 0; key < std::ssize(keys_); ++key) {
    const ast::Expression* syntax = keys_[key].syntax;
    if (syntax != nullptr && names.FieldNamedBy(*syntax) == index) return KeyColumn(key);
    by_number |= syntax != nullptr && syntax->kind == Syntax::kNumber;
  }
  return context_.script().Invalid(
      span, fmt::format("the column `{}` must be in GROUP BY or inside an aggregate function{}",
                        input_.fields[index].column.name,
                        by_number ? "; a number in GROUP BY is a constant, and not a column's position" : ""));
}

Expression Grouping::AddCall(AggregateCall call, std::optional<Expression> argument) {
  if (argument) call.argument = extra_.Add(*std::move(argument));
  const auto found = std::ranges::find_if(step_.calls, [&](const AggregateCall& other) {
    return other.function == call.function && other.argument == call.argument && other.distinct == call.distinct;
  });
  Expression column = ColumnAt(static_cast<int>(std::ssize(keys_) + (found - step_.calls.begin())), call.type);
  if (found == step_.calls.end()) {
    fields_.push_back({{"", call.type}});
    step_.calls.push_back(std::move(call));
  }
  return column;
}

// A bit for each argument, set if the row's grouping set lacks it.
Result<Expression> Grouping::BindGroupingBits(const ast::Expression& call) const {
  const Script& script = context_.script();
  if (call.operands.empty() || call.operands.size() > kMaxGroupingBits) {
    return script.Invalid(call.span, fmt::format("{} takes from 1 to {} arguments", call.text, kMaxGroupingBits));
  }
  std::vector<int64_t> bits(sets_.size());
  for (const ast::Expression& operand : call.operands) {
    const std::optional<int> key = FindKey(operand);
    if (!key) return script.Invalid(operand.span, "an argument of " + call.text + " must be in GROUP BY");
    for (size_t set = 0; set < sets_.size(); ++set) bits[set] = 2 * bits[set] + (sets_[set][*key] ? 0 : 1);
  }
  if (sets_.size() == 1) return IntegerConstant(0, TypeKind::kBigInt);
  std::vector<Value> values;
  values.reserve(bits.size());
  for (const int64_t value : bits) values.push_back({value});
  ExpressionMaker make(context_.bind.settings);
  Expression result =
      make.Call("[]", {Constant(ArrayOf(kCountType), {std::move(values)}),
                       make.Call("+", {KeyColumn(static_cast<int>(keys_.size()) - 1), IntegerConstant(1)})});
  ARROW_RETURN_NOT_OK(script.Locate(call.span, make.status()));
  result.type.nullable = false;
  return result;
}

Result<Expression> Grouping::BindWindowBound(const ast::Expression& call) {
  const RowNames names = InputNames("GROUP BY");
  const auto same = [&](const auto& one, const auto& other) { return names.SameSyntax(one, other); };
  if (window_ == nullptr || !call.text.starts_with(window_->text) ||
      !std::ranges::equal(call.operands, window_->operands, same)) {
    return context_.script().Invalid(call.span, fmt::format("{} needs {} with the same arguments in GROUP BY",
                                                            call.text, call.text.substr(0, call.text.find('_'))));
  }
  const std::string_view bound = BoundNamedBy(call.text);
  if (bound == "START" || bound == "END") return KeyColumn(window_key_ + (bound == "END" ? 1 : 0));
  const Expression time = ColumnOf(input_.plan, window_time_);
  Expression column = AddCall({.function = AggregateCall::Function::kMax, .type = Nullable(time.type)}, time);
  fields_[column.column].time = input_.fields[window_time_].time;
  return column;
}

PlanNode Grouping::Build() && {
  // A step needs a column to make its row of.
  if (fields_.empty()) step_.calls.push_back({.type = kCountType});
  return AggregateRows(std::move(extra_).AppendTo(std::move(input_.plan)), std::move(step_));
}

}  // namespace aglet::sql
