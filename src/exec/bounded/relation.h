// Pieces of DuckDB's SQL.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/plan.h"

namespace aglet::exec::bounded {

using Names = std::vector<std::string>;

struct OrderTerm {
  std::string column;
  bool descending = false;
  bool nulls_first = false;
  bool never_null = false;
};

using Order = std::vector<OrderTerm>;

// The rows of a step. No name occurs twice in a statement, so none is ever qualified, and a step can pass on all the
// columns of its input, leaving it to DuckDB to drop those that nothing reads.
struct Relation {
  std::string from;  // an item of a FROM clause
  Names columns;     // the names that the step's columns have in it
  // DuckDB keeps no order from one step to the next, so the order of the rows is spelt out in columns.
  Order order;
  bool sorted = false;  // it comes from a Sort, so the user is to see it
};

std::string CommaList(std::span<const std::string> items);
Names Pick(const Names& columns, std::span<const int> indices);
// "ORDER BY ...", or nothing.
std::string OrderBy(const Order& order);
// One value that is never NULL and ascends as the rows do.
std::string OrderValue(const Order& order);
// The keys, with the order of `input` in place of kArrival.
Order OrderOf(std::span<const sql::SortKey> keys, const Relation& input);
Order ThenByArrival(Order order, const Relation& input);
bool HasArrivalKey(std::span<const sql::SortKey> keys);
// What goes in the brackets after OVER, but for the frame.
std::string WindowOf(const Names& partition, const Order& order);

template <typename T>
std::vector<T> Concat(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace aglet::exec::bounded
