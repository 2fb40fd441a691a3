// The keys of a table's load index: as text, in queries, and in the index's order.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/rows.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// Replaces `key` by the row's.
void ReadKey(const Table& table, const Row& row, Key& key);

// The keys in (after, last]. An end that is absent is open.
struct KeyBounds {
  std::optional<Key> after;
  std::optional<Key> last;
  std::optional<Key> before;  // they also come before this, which may be only the first columns of a key
};

// "FROM ... WHERE ... ORDER BY ...": the rows within the bounds, in order.
std::string ScanClauses(const Table& table, const KeyBounds& bounds, bool descending = false);
// The same for EXPLAIN. Since 8.4, MySQL does not count the rows in a range of an index that is forced.
std::string EstimateClauses(const Table& table, const KeyBounds& bounds);

// Compares keys as the index does. Only integers are compared here; for the rest it asks the server, because only
// the server knows its collations exactly.
class KeyOrder {
 public:
  explicit KeyOrder(const Table& table) : table_(table) {}

  // For each key, the number of `bounds` that are less than it. The bounds are in order.
  Result<std::vector<size_t>> Locate(std::span<const Key> keys, std::span<const Key> bounds);

 private:
  using Pair = std::pair<const Key*, const Key*>;

  // Whether the first of each pair is less than the second.
  Result<std::vector<bool>> Less(std::span<const Pair> pairs);

  const Table& table_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace aglet::mysql
