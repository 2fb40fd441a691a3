#include "sql/step_text.h"

#include <absl/strings/str_join.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include "base/value_text.h"

namespace aglet::sql {
namespace {

// Each in the order of its enumeration.
constexpr std::string_view kAggregateNames[] = {"COUNT", "SUM", "MIN", "MAX", "FIRST", "LAST", "LIST"};
constexpr std::string_view kOverNames[] = {"",          "ROW_NUMBER", "RANK", "DENSE_RANK", "PERCENT_RANK",
                                           "CUME_DIST", "NTILE",      "LAG"};
constexpr std::string_view kJoinNames[] = {"Inner", "Left", "Right", "Full", "Semi", "Anti"};
constexpr std::string_view kSetNames[] = {"UnionAll", "IntersectAll", "ExceptAll"};
constexpr std::string_view kWindowNames[] = {"Tumble", "Hop", "Cumulate"};

struct Speller {
  const PlanNode& node;
  const std::function<std::string(int)>& name;

  std::string operator()(const Scan&) const { return "Scan"; }
  std::string operator()(const Values&) const { return "Values"; }
  std::string operator()(const Filter&) const { return "Filter"; }
  std::string operator()(const Project&) const { return "Project"; }
  std::string operator()(const Watermark&) const { return "Watermark"; }
  std::string operator()(const SetOperation& it) const { return std::string(kSetNames[static_cast<int>(it.kind)]); }
  std::string operator()(const Sort& it) const { return "Sort" + List("by", it.keys); }
  std::string operator()(const Limit& it) const { return fmt::format("Limit rows={} offset={}", it.rows, it.offset); }

  std::string operator()(const Unnest& it) const {
    return fmt::format("{}Unnest {}", it.outer ? "Outer" : "", name(it.column));
  }

  std::string operator()(const AssignWindows& it) const {
    return fmt::format("{} time={} size={}ms step={}ms offset={}ms", kWindowNames[static_cast<int>(it.kind)],
                       name(it.time), it.size.count(), it.step.count(), it.offset.count());
  }

  std::string operator()(const Aggregate& it) const {
    return "Aggregate" + List("by", it.keys) + List("calls", it.calls) + Window(it.window);
  }

  std::string operator()(const Join& it) const {
    const std::string_view form = it.lookup ? "Lookup" : it.versioned ? "Temporal" : "";
    std::string text = fmt::format("{}{}Join{}", kJoinNames[static_cast<int>(it.kind)], form, List("keys", it.keys));
    if (!it.times) return text;
    text += fmt::format(" times=[{}, {}]", name(it.times->left),
                        name(static_cast<int>(node.inputs[0].columns.size()) + it.times->right));
    if (it.versioned) return text;
    return fmt::format("{} apart=[{}ms, {}ms]", text, it.times->least.count(), it.times->greatest.count());
  }

  std::string operator()(const TopRows& it) const {
    return fmt::format("TopRows rows={}{}{}{}{}", it.rows, List("partition", it.partition), List("order", it.order),
                       it.numbered ? " numbered" : "", Window(it.window));
  }

  std::string operator()(const Over& it) const {
    const auto bound = [](std::optional<int64_t> distance) {
      return distance ? std::to_string(*distance) : "unbounded";
    };
    return fmt::format("Over{}{} {}=[{}, {}]{}", List("partition", it.partition), List("order", it.order),
                       it.frame.by_rows ? "rows" : "range", bound(it.frame.start), bound(it.frame.end),
                       List("calls", it.calls));
  }

  std::string Item(int column) const { return name(column); }

  std::string Item(const SortKey& key) const {
    return fmt::format("{}{}{}", key.column == SortKey::kArrival ? "arrival" : name(key.column),
                       key.descending ? " DESC" : "",
                       key.nulls_first != key.descending ? ""
                       : key.nulls_first                 ? " NULLS FIRST"
                                                         : " NULLS LAST");
  }

  std::string Item(const Join::Key& key) const {
    return fmt::format("{} {} {}", name(key.left), key.nulls_match ? "IS" : "=",
                       name(static_cast<int>(node.inputs[0].columns.size()) + key.right));
  }

  std::string Item(const AggregateCall& call) const {
    return fmt::format("{}({}{})", kAggregateNames[static_cast<int>(call.function)], call.distinct ? "DISTINCT " : "",
                       call.argument ? name(*call.argument) : "*");
  }

  std::string Item(const Over::Call& call) const {
    if (call.function == Over::Call::Function::kAggregate) return Item(call.aggregate);
    std::vector<std::string> arguments;
    if (call.aggregate.argument) arguments.push_back(name(*call.aggregate.argument));
    if (call.function >= Over::Call::Function::kNtile) arguments.push_back(std::to_string(call.number));
    if (call.fallback) arguments.push_back(name(*call.fallback));
    return fmt::format("{}({})", kOverNames[static_cast<int>(call.function)], absl::StrJoin(arguments, ", "));
  }

  template <typename T>
  std::string List(std::string_view label, const std::vector<T>& items) const {
    const auto append = [&](std::string* out, const T& item) { *out += Item(item); };
    return items.empty() ? "" : fmt::format(" {}=[{}]", label, absl::StrJoin(items, ", ", append));
  }

  std::string Window(const std::optional<WindowEnd>& end) const {
    if (!end) return "";
    return fmt::format(" until={} in {} time", name(end->column),
                       end->kind == TimeKind::kEvent ? "event" : "processing");
  }
};

}  // namespace

std::string StepText(const PlanNode& node, const std::function<std::string(int)>& name) {
  return std::visit(Speller{node, name}, node.step);
}

std::string ConstantText(const Expression& constant) {
  std::string text;
  if (const auto array = ToArray({&constant.value, 1}, constant.type); array.ok()) {
    AppendValueText(**array, 0, constant.type, {}, text);
  }
  return text;
}

}  // namespace aglet::sql
