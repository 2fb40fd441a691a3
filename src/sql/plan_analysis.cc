#include "sql/plan_analysis.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "sql/plan_builder.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;
using Key = std::vector<int>;
using Keys = std::vector<Key>;
using IsKeyed = std::function<bool(const Scan&)>;

// Joins multiply keys. Forgetting some is safe.
constexpr size_t kMaxKeys = 16;

constexpr std::pair<Kind, ColumnFilter::Test> kTests[] = {
    {Kind::kIsNull, ColumnFilter::Test::kIsNull},   {Kind::kIsNotNull, ColumnFilter::Test::kIsNotNull},
    {Kind::kEqual, ColumnFilter::Test::kIn},        {Kind::kIn, ColumnFilter::Test::kIn},
    {Kind::kLess, ColumnFilter::Test::kLess},       {Kind::kLessOrEqual, ColumnFilter::Test::kLessOrEqual},
    {Kind::kGreater, ColumnFilter::Test::kGreater}, {Kind::kGreaterOrEqual, ColumnFilter::Test::kGreaterOrEqual}};

// The column that `expression` is, unchanged or only widened.
std::optional<int> CarriedColumn(const Expression& expression) {
  if (expression.kind == Kind::kColumn) return expression.column;
  const bool widened = expression.kind == Kind::kCast && Widens(expression.operands[0].type, expression.type);
  return widened ? CarriedColumn(expression.operands[0]) : std::nullopt;
}

Key With(Key key, const Key& more) {
  key.insert(key.end(), more.begin(), more.end());
  return key;
}

// Sorted, and without those that contain another.
Keys Minimal(Keys keys) {
  for (Key& key : keys) {
    std::ranges::sort(key);
    key.erase(std::ranges::unique(key).begin(), key.end());
  }
  std::ranges::stable_sort(keys, {}, &Key::size);
  Keys minimal;
  for (Key& key : keys) {
    const auto within = [&](const Key& smaller) { return std::ranges::includes(key, smaller); };
    if (minimal.size() < kMaxKeys && std::ranges::none_of(minimal, within)) minimal.push_back(std::move(key));
  }
  return minimal;
}

// The keys as sets of output columns, where output i carries the input column `carried[i]`.
Keys Carry(const Keys& keys, const std::vector<std::optional<int>>& carried) {
  Keys result;
  for (const Key& key : keys) {
    Keys choices = {{}};
    for (const int column : key) {
      Keys longer;
      for (int output = 0; output < std::ssize(carried); ++output) {
        for (size_t i = 0; carried[output] == column && i < choices.size() && longer.size() < kMaxKeys; ++i) {
          longer.push_back(With(choices[i], {output}));
        }
      }
      choices = std::move(longer);
    }
    result.insert(result.end(), choices.begin(), choices.end());
  }
  return result;
}

Keys KeysOfScan(const PlanNode& node, const IsKeyed& is_keyed) {
  const Scan& scan = *node.As<Scan>();
  if (scan.table.primary_key.empty() || !is_keyed(scan)) return {};
  Key key;
  for (const std::string& name : scan.table.primary_key) {
    const std::optional<int> column = FindColumn(node.columns, name);
    if (!column) return {};
    key.push_back(*column);
  }
  return {key};
}

Keys KeysOfJoin(const PlanNode& node, const IsKeyed& is_keyed) {
  using enum Join::Kind;
  const Join& join = *node.As<Join>();
  Keys left = UniqueKeys(node.inputs[0], is_keyed);
  if (join.kind == kSemi || join.kind == kAnti || join.versioned) return left;
  if (join.kind == kFull) return {};  // rows that are padded on opposite sides can agree in their NULLs
  const int width = static_cast<int>(node.inputs[0].columns.size());
  Keys right = UniqueKeys(node.inputs[1], is_keyed);
  for (Key& key : right) std::ranges::transform(key, key.begin(), [&](int column) { return column + width; });
  const auto is_joined = [&](int column) {
    return std::ranges::any_of(join.keys,
                               [&](const auto& it) { return it.left == column || width + it.right == column; });
  };
  const auto matches_once = [&](const Keys& side) {
    return std::ranges::any_of(side, [&](const Key& key) { return std::ranges::all_of(key, is_joined); });
  };
  Keys keys;
  if (join.kind != kRight && matches_once(right)) keys = left;
  if (join.kind != kLeft && matches_once(left)) keys.insert(keys.end(), right.begin(), right.end());
  for (const Key& first : left) {
    for (const Key& second : right) keys.push_back(With(first, second));
  }
  // In an inner join, a column of the join's key stands for its partner.
  for (size_t i = 0, known = join.kind == kInner ? keys.size() : 0; i < known; ++i) {
    Key leftward = keys[i], rightward = keys[i];
    for (const Join::Key& pair : join.keys) {
      std::ranges::replace(leftward, width + pair.right, pair.left);
      std::ranges::replace(rightward, pair.left, width + pair.right);
    }
    keys.insert(keys.end(), {leftward, rightward});
  }
  return keys;
}

Keys KeysOf(const PlanNode& node, const IsKeyed& is_keyed) {
  if (node.As<Scan>()) return KeysOfScan(node, is_keyed);
  if (const auto* values = node.As<Values>()) return Keys(values->rows->num_rows() <= 1 ? 1 : 0);
  if (node.As<Join>()) return KeysOfJoin(node, is_keyed);
  if (node.As<Unnest>() || IsUnionAll(node)) return {};

  Keys keys = UniqueKeys(node.inputs[0], is_keyed);
  const int width = static_cast<int>(node.inputs[0].columns.size());
  if (const auto* project = node.As<Project>()) {
    std::vector<std::optional<int>> carried;
    std::ranges::transform(project->expressions, std::back_inserter(carried), CarriedColumn);
    return Carry(keys, carried);
  }
  if (const auto* aggregate = node.As<Aggregate>()) {
    keys = Carry(keys, {aggregate->keys.begin(), aggregate->keys.end()});
    keys.push_back(FirstIndices(aggregate->keys.size()));
  } else if (const auto* top = node.As<TopRows>()) {
    if (top->rows == 1) keys.push_back(top->partition);
    if (top->numbered) keys.push_back(With(top->partition, {width}));
  } else if (const auto* limit = node.As<Limit>(); limit != nullptr && limit->rows <= 1) {
    keys.emplace_back();
  } else if (const auto* windows = node.As<AssignWindows>(); windows && windows->kind != AssignWindows::Kind::kTumble) {
    for (Key& key : keys) key.push_back(width + 1);
  }
  return keys;
}

}  // namespace

Result<std::optional<ColumnFilter>> ColumnFilterOf(const Expression& condition, std::span<const Column> columns) {
  const auto* test = std::ranges::find(kTests, condition.kind, &std::pair<Kind, ColumnFilter::Test>::first);
  if (test == std::end(kTests) || condition.operands[0].kind != Kind::kColumn) return std::nullopt;
  ColumnFilter filter{columns[condition.operands[0].column].name, test->second};
  for (const Expression& bound : std::span(condition.operands).subspan(1)) {
    if (bound.kind != Kind::kConstant || bound.value.is_null()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(filter.values.emplace_back(), ToScalar(bound.value, bound.type));
  }
  return filter;
}

Keys UniqueKeys(const PlanNode& node, const IsKeyed& is_keyed) { return Minimal(KeysOf(node, is_keyed)); }

bool IsUnionAll(const PlanNode& node) {
  const auto* operation = node.As<SetOperation>();
  return operation != nullptr && operation->kind == SetOperation::Kind::kUnionAll;
}

bool HasAtMostOneRow(const PlanNode& node) {
  const Keys keys = UniqueKeys(node, [](const Scan&) { return false; });
  return !keys.empty() && keys[0].empty();
}

}  // namespace aglet::sql
