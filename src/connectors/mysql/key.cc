#include "connectors/mysql/key.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace aglet::mysql {
namespace {

// A sink for ReadValue. What it writes must not depend on whether a result set or the binlog brought the value.
struct KeyWriter {
  const MysqlColumn& column;
  Key& key;

  void Append(const fmt::format_int& number) const { key.append(number.data(), number.size()); }
  void Signed(int64_t value) const { Append(fmt::format_int(value)); }
  void Unsigned(uint64_t value) const { Append(fmt::format_int(value)); }
  void Real(double value) const { key += fmt::format("{:.17e}", value); }
  void DecimalText(std::string_view text) const { key += text; }
  void PackedDecimal(const ValueFormat& format, std::string_view bytes) const {
    key += FormatPackedDecimal(format, bytes);
  }
  void Civil(const DateTime& value) const { key += FormatDateTime(value); }
  void Instant(int64_t micros) const { key += FormatInstant(micros); }
  void Time(int64_t micros) const { key += FormatTime(micros); }
  // No index holds these two.
  void BinaryJson(std::string_view /*document*/) const {}
  void Compressed(std::string_view /*bytes*/) const {}
  void Bytes(std::string_view value) const {
    if (column.family == Family::kBit) return Unsigned(BigEndian(value));
    key += absl::BytesToHexString(value);
    if (value.size() < column.padded_bytes) key.append(2 * (column.padded_bytes - value.size()), '0');
  }
};

std::string Literal(const MysqlColumn& column, std::string_view value) {
  switch (column.family) {
    case Family::kText:
      return fmt::format("_{} x'{}' COLLATE {}", column.charset(), value, QuoteName(column.collation));
    case Family::kBinary: return fmt::format("x'{}'", value);
    case Family::kUuid:
    case Family::kAddress: return fmt::format("CAST(x'{}' AS {})", value, column.type);
    case Family::kTime: return fmt::format("TIME '{}'", value);
    case Family::kDate:
    case Family::kDateTime:
    case Family::kTimestamp: return fmt::format("'{}'", value);
    default: return std::string(value);
  }
}

std::vector<std::string> Literals(const Table& table, const Key& key) {
  std::vector<std::string> parts = absl::StrSplit(key, ',');
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = Literal(table.columns[table.key[i]], parts[i]);
  return parts;
}

// Spelt out, because MySQL does not use an index for (a, b) > (1, 2).
std::string Compare(const Table& table, const Key& key, std::string_view strict, std::string_view last) {
  const std::vector<std::string> literals = Literals(table, key);
  std::string condition;
  for (size_t i = literals.size(); i-- > 0;) {
    const std::string name = QuoteName(table.columns[table.key[i]].name);
    condition = condition.empty()
                    ? fmt::format("{} {} {}", name, last, literals[i])
                    : fmt::format("({0} {1} {2} OR {0} = {2} AND {3})", name, strict, literals[i], condition);
  }
  return condition;
}

bool IntegersLess(std::string_view left, std::string_view right) {
  while (true) {
    const std::string_view a = left.substr(0, left.find(','));
    const std::string_view b = right.substr(0, right.find(','));
    if (a != b) {
      const bool negative = a.starts_with('-');
      if (negative != b.starts_with('-')) return negative;
      return negative != (std::pair(a.size(), a) < std::pair(b.size(), b));
    }
    if (a.size() == left.size()) return false;
    left.remove_prefix(a.size() + 1);
    right.remove_prefix(b.size() + 1);
  }
}

std::string Clauses(const Table& table, const KeyBounds& bounds, bool descending, std::string_view hint) {
  if (table.key.empty())
    return "FROM " + table.QuotedName() + (table.condition.empty() ? "" : " WHERE ") + table.condition;
  std::vector<std::string> conditions;
  if (!table.condition.empty()) conditions.push_back(table.condition);
  if (bounds.before) conditions.push_back(Compare(table, *bounds.before, "<", "<"));
  if (bounds.after) conditions.push_back(Compare(table, *bounds.after, ">", ">"));
  if (bounds.last) conditions.push_back(Compare(table, *bounds.last, "<", "<="));
  std::vector<std::string> order;
  order.reserve(table.key.size());
  for (const int column : table.key)
    order.push_back(QuoteName(table.columns[column].name) + (descending ? " DESC" : ""));
  return fmt::format("FROM {} {} INDEX ({}){}{} ORDER BY {}", table.QuotedName(), hint, QuoteName(table.key_index),
                     conditions.empty() ? "" : " WHERE ", fmt::join(conditions, " AND "), fmt::join(order, ", "));
}

}  // namespace

void ReadKey(const Table& table, const Row& row, Key& key) {
  key.clear();
  for (const int& column : table.key) {
    if (&column != table.key.data()) key += ',';
    const KeyWriter writer{table.columns[column], key};
    if (row[column].format != nullptr) ReadValue(*row[column].format, row[column].bytes, writer);
  }
}

std::string ScanClauses(const Table& table, const KeyBounds& bounds, bool descending) {
  return Clauses(table, bounds, descending, "FORCE");
}

std::string EstimateClauses(const Table& table, const KeyBounds& bounds) {
  return Clauses(table, bounds, /*descending=*/false, "USE");
}

Result<std::vector<bool>> KeyOrder::Less(std::span<const Pair> pairs) {
  constexpr size_t kQueryBytes = size_t{256} << 10;
  std::vector<bool> less;
  less.reserve(pairs.size());
  if (std::ranges::all_of(table_.key, [&](int column) { return table_.columns[column].family == Family::kInteger; })) {
    for (const auto& [left, right] : pairs) less.push_back(IntegersLess(*left, *right));
    return less;
  }
  std::unique_ptr<Connection> connection = std::move(connection_);  // dropped if it fails
  if (!connection) {
    ARROW_ASSIGN_OR_RAISE(connection, table_.Connect());
  }
  while (less.size() < pairs.size()) {
    std::string sql = "SELECT CONCAT(''";
    size_t end = less.size();
    for (; end < pairs.size() && sql.size() < kQueryBytes; ++end) {
      sql += fmt::format(", ({}) < ({})", fmt::join(Literals(table_, *pairs[end].first), ", "),
                         fmt::join(Literals(table_, *pairs[end].second), ", "));
    }
    ARROW_ASSIGN_OR_RAISE(const TextRow answer, connection->QueryRow(sql + ") AS answers"));
    for (const char digit : answer[0]) less.push_back(digit == '1');
    if (less.size() != end) return Status::Invalid("MySQL could not compare keys of ", table_.Name());
  }
  connection_ = std::move(connection);
  return less;
}

// A binary search for all the keys at once, so that each halving is one batch of comparisons.
Result<std::vector<size_t>> KeyOrder::Locate(std::span<const Key> keys, std::span<const Key> bounds) {
  std::vector<size_t> places(keys.size());
  std::vector<Pair> pairs(keys.size());
  for (size_t candidates = bounds.size() + 1; candidates > 1 && !keys.empty(); candidates -= candidates / 2) {
    const size_t half = candidates / 2;
    for (size_t i = 0; i < keys.size(); ++i) pairs[i] = {&bounds[places[i] + half - 1], &keys[i]};
    ARROW_ASSIGN_OR_RAISE(const std::vector<bool> less, Less(pairs));
    for (size_t i = 0; i < keys.size(); ++i) places[i] += less[i] ? half : 0;
  }
  return places;
}

}  // namespace aglet::mysql
