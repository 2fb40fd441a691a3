#include "exec/bounded/relation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace aglet::exec::bounded {
namespace {

std::string Direction(const OrderTerm& term) {
  return fmt::format("{} NULLS {}", term.descending ? "DESC" : "ASC", term.nulls_first ? "FIRST" : "LAST");
}

}  // namespace

std::string CommaList(std::span<const std::string> items) { return fmt::to_string(fmt::join(items, ", ")); }

Names Pick(const Names& columns, std::span<const int> indices) {
  Names picked;
  for (const int index : indices) picked.push_back(columns[index]);
  return picked;
}

std::string OrderBy(const Order& order) {
  Names terms;
  for (const OrderTerm& term : order) terms.push_back(term.column + " " + Direction(term));
  return terms.empty() ? "" : "ORDER BY " + CommaList(terms);
}

std::string OrderValue(const Order& order) {
  if (order.empty()) return "0";
  if (order.size() == 1 && order[0].never_null && !order[0].descending) return order[0].column;
  Names terms;
  for (const OrderTerm& term : order) terms.push_back(fmt::format("{}, '{}'", term.column, Direction(term)));
  return fmt::format("create_sort_key({})", CommaList(terms));
}

Order OrderOf(std::span<const sql::SortKey> keys, const Relation& input) {
  Order order;
  for (const sql::SortKey& key : keys) {
    if (key.column != sql::SortKey::kArrival) {
      order.push_back({input.columns[key.column], key.descending, key.nulls_first});
      continue;
    }
    for (OrderTerm term : input.order) {
      term.descending ^= key.descending;
      term.nulls_first ^= key.descending;
      order.push_back(std::move(term));
    }
  }
  return order;
}

Order ThenByArrival(Order order, const Relation& input) {
  for (const OrderTerm& term : input.order) {
    if (std::ranges::count(order, term.column, &OrderTerm::column) == 0) order.push_back(term);
  }
  return order;
}

bool HasArrivalKey(std::span<const sql::SortKey> keys) {
  return std::ranges::count(keys, sql::SortKey::kArrival, &sql::SortKey::column) > 0;
}

std::string WindowOf(const Names& partition, const Order& order) {
  return fmt::format("{}{} {}", partition.empty() ? "" : "PARTITION BY ", CommaList(partition), OrderBy(order));
}

}  // namespace aglet::exec::bounded
