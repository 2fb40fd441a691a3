// Aggregate and Over.
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "exec/bounded/renderer.h"
#include "exec/bounded/vectors.h"
#include "sql/type_rules.h"

namespace aglet::exec::bounded {
namespace {

using sql::AggregateCall;
using sql::Over;
using sql::PlanNode;
using Function = AggregateCall::Function;

bool GoesByOrder(const AggregateCall& call) {
  return call.function == Function::kFirst || call.function == Function::kLast || call.function == Function::kList;
}

bool IsWideDecimal(const SqlType& type) { return ScalarTypeOf(*type.ToArrow()).id == DUCKDB_TYPE_HUGEINT; }

// DuckDB's DISTINCT cannot keep an order, nor tell that two halves belong to one value.
bool NeedsOwnDistinct(const AggregateCall& call, const SqlType& argument) {
  return call.distinct &&
         (call.function == Function::kList || (call.function == Function::kSum && IsWideDecimal(argument)));
}

// Whether it keeps one value for each group, of a size that is not fixed.
bool KeepsLooseValue(const AggregateCall& call) {
  return call.function != Function::kList && call.type.ToArrow()->bit_width() < 0;
}

struct Argument {
  std::string value = "*";
  SqlType type;
};

Argument ArgumentOf(const AggregateCall& call, const PlanNode& input, const Relation& rows) {
  if (!call.argument) return {};
  return {rows.columns[*call.argument], input.columns[*call.argument].type};
}

std::string AsDouble(const Argument& real) {
  return fmt::format("{}({})", real.type.kind == TypeKind::kFloat ? "float_of" : "double_of", real.value);
}

// `over` follows each of DuckDB's aggregates, and is empty in a group.
std::string RenderAggregate(const AggregateCall& call, const Argument& argument, const Order& order,
                            std::string_view over) {
  const std::string& value = argument.value;
  const std::string_view distinct = call.distinct ? "DISTINCT " : "";
  const auto apply = [&](std::string_view function, std::string_view arguments) {
    return fmt::format("{}({}){}", function, arguments, over);
  };
  const auto sum = [&](std::string_view of) { return apply("sum", fmt::format("{}{}", distinct, of)); };
  switch (call.function) {
    case Function::kCount: return apply("count", fmt::format("{}{}", distinct, value));
    case Function::kMin: return apply("min", value);
    case Function::kMax: return apply("max", value);
    case Function::kFirst: return apply("arg_min", value + ", " + OrderValue(order));
    case Function::kLast: return apply("arg_max", value + ", " + OrderValue(order));
    case Function::kList:
      // Far smaller than what DuckDB's list(... ORDER BY ...) holds.
      return fmt::format(
          "list_transform(list_sort(list({{'at': {1}, 'item': {0}}}) FILTER ({0} IS NOT NULL){2}), lambda pair: "
          "pair['item'])",
          value, OrderValue(order), over);
    case Function::kSum: break;
  }
  if (sql::IsReal(argument.type)) return fmt::format("bits_of({})", sum(AsDouble(argument)));
  if (argument.type.kind != TypeKind::kDecimal) return fmt::format("wrapped({})", sum(value));
  if (!IsWideDecimal(argument.type)) return sum(value);
  return fmt::format("join_halves({}, {})", sum(fmt::format("high_half({})", value)),
                     sum(fmt::format("low_half({})", value)));
}

// For the calls that NeedsOwnDistinct, in a frame.
std::string RenderDistinctInFrame(const AggregateCall& call, const Argument& argument, const Order& order,
                                  std::string_view over) {
  if (call.function == Function::kList) {
    return fmt::format("list_filter({0}, lambda x, i: list_position({0}, x) = i)",
                       RenderAggregate(call, argument, order, over));
  }
  const auto sum = [&](std::string_view half) {
    return fmt::format("list_sum(list_transform(list(DISTINCT {}){}, lambda x: {}(x)))", argument.value, over, half);
  };
  return fmt::format("join_halves({}, {})", sum("high_half"), sum("low_half"));
}

// `zeros` scales the offset to the unit of the key.
std::string Bound(std::optional<int64_t> offset, std::string_view unbounded, int zeros) {
  if (!offset) return fmt::format("UNBOUNDED {}", unbounded);
  if (*offset == 0) return "CURRENT ROW";
  const uint64_t distance = *offset < 0 ? -static_cast<uint64_t>(*offset) : *offset;
  return fmt::format("{}{} {}", distance, std::string(zeros, '0'), *offset < 0 ? "PRECEDING" : "FOLLOWING");
}

// " OVER (...)" for the aggregates.
std::string RenderFrame(const Over& over, const PlanNode& input, const Relation& rows) {
  Over::Frame frame = over.frame;
  Order order = OrderOf(over.order, rows);
  int zeros = 0;
  if (frame.by_rows) {
    order = ThenByArrival(std::move(order), rows);
  } else if (HasArrivalKey(over.order)) {
    // In processing time, all rows of a bounded input come within an instant.
    if (frame.start < 0) frame.start.reset();
    if (frame.end > 0) frame.end.reset();
  } else if (frame.start.value_or(0) != 0 || frame.end.value_or(0) != 0) {
    const Argument key{order[0].column, input.columns[over.order[0].column].type};
    // Wide enough for a bound not to overflow.
    order[0].column = sql::IsReal(key.type) ? AsDouble(key) : key.value + "::HUGEINT";
    if (key.type.kind == TypeKind::kDecimal) zeros = key.type.scale;
  }
  return fmt::format(" OVER ({} {} BETWEEN {} AND {})", WindowOf(Pick(rows.columns, over.partition), order),
                     frame.by_rows ? "ROWS" : "RANGE", Bound(frame.start, "PRECEDING", zeros),
                     Bound(frame.end, "FOLLOWING", zeros));
}

// Whether its value depends on the order of rows with equal keys.
bool TellsPeersApart(const Over::Call& call, const Over::Frame& frame) {
  using enum Over::Call::Function;
  if (call.function == kAggregate) return GoesByOrder(call.aggregate) || (frame.by_rows && (frame.start || frame.end));
  return call.function == kRowNumber || call.function == kNtile || call.function == kLag;
}

std::string RenderOverCall(const Over::Call& call, const Over& over, const PlanNode& input, const Relation& rows) {
  const Argument argument = ArgumentOf(call.aggregate, input, rows);
  Order order = OrderOf(over.order, rows);
  if (TellsPeersApart(call, over.frame)) order = ThenByArrival(std::move(order), rows);
  const std::string window = fmt::format(" OVER ({})", WindowOf(Pick(rows.columns, over.partition), order));
  const auto integer = [&](std::string_view function) {
    return fmt::format("({}{})::{}", function, window, ScalarTypeOf(*call.aggregate.type.ToArrow()).name);
  };
  switch (call.function) {
    using enum Over::Call::Function;
    case kRowNumber: return integer("row_number()");
    case kRank: return integer("rank()");
    case kDenseRank: return integer("dense_rank()");
    case kNtile: return integer(fmt::format("ntile({})", call.number));
    case kPercentRank: return fmt::format("bits_of(percent_rank(){})", window);
    case kCumeDist: return fmt::format("bits_of(cume_dist(){})", window);
    case kLag:
      return fmt::format("lag({}, {}, {}){}", argument.value, call.number,
                         call.fallback ? rows.columns[*call.fallback] : "NULL", window);
    case kAggregate: break;
  }
  const auto render = NeedsOwnDistinct(call.aggregate, argument.type) ? RenderDistinctInFrame : RenderAggregate;
  return render(call.aggregate, argument, order, RenderFrame(over, input, rows));
}

}  // namespace

Result<Relation> Renderer::RenderStep(const sql::Aggregate& aggregate, const PlanNode& node, Arrival arrival) {
  if (aggregate.keys.empty()) arrival = Arrival::kIgnored;
  const bool by_order = std::ranges::any_of(aggregate.calls, GoesByOrder);
  ARROW_ASSIGN_OR_RAISE(Relation input, Render(node.inputs[0], by_order ? Arrival::kDecides : arrival));
  const Names keys = Pick(input.columns, aggregate.keys);
  // Each row is then given its group's values, and one is kept. That would copy a list for each of its items.
  const bool by_sort = grouping_ == Grouping::kBySort && !keys.empty() &&
                       std::ranges::any_of(aggregate.calls, KeepsLooseValue) &&
                       std::ranges::count(aggregate.calls, Function::kList, &AggregateCall::function) == 0;
  const std::string over = by_sort ? fmt::format(" OVER ({})", WindowOf(keys, {})) : "";
  Names values = keys;
  for (AggregateCall call : aggregate.calls) {
    Argument argument = ArgumentOf(call, node.inputs[0], input);
    if (NeedsOwnDistinct(call, argument.type)) {
      const std::string window = WindowOf(Concat(keys, {argument.value}), input.order);
      argument.value =
          Extend(input, {fmt::format("CASE WHEN row_number() OVER ({}) = 1 THEN {} END", window, argument.value)})[0];
      call.distinct = false;
    }
    values.push_back(RenderAggregate(call, argument, input.order, over));
  }
  Relation groups;
  for (std::string& value : values) value += " AS " + groups.columns.emplace_back(NewName());
  if (arrival != Arrival::kIgnored) {
    // A group arrives with its first row.
    groups.order = {{.column = NewName(), .never_null = true}};
    values.push_back(fmt::format("min({}){} AS {}", OrderValue(input.order), over, groups.order[0].column));
  }
  if (values.empty()) values.push_back("count(*) AS " + NewName());
  std::string grouping = keys.empty() ? "" : "GROUP BY " + CommaList(keys);
  if (by_sort) grouping = fmt::format("QUALIFY row_number(){} = 1", over);
  groups.from = Nest(fmt::format("SELECT {} FROM {} {}", CommaList(values), input.from, grouping));
  return groups;
}

Result<Relation> Renderer::RenderStep(const Over& over, const PlanNode& node, Arrival arrival) {
  if (HasArrivalKey(over.order) ||
      std::ranges::any_of(over.calls, [&](const Over::Call& call) { return TellsPeersApart(call, over.frame); })) {
    arrival = Arrival::kDecides;
  }
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], arrival));
  Names values;
  for (const Over::Call& call : over.calls) values.push_back(RenderOverCall(call, over, node.inputs[0], rows));
  const Names added = Extend(rows, values);
  rows.columns = Concat(rows.columns, added);
  rows.sorted = false;
  return rows;
}

}  // namespace aglet::exec::bounded
