#include "connectors/jdbc/key_query.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <utility>
#include <vector>

#include "connectors/jdbc/conditions.h"
#include "connectors/mysql/rows.h"
#include "connectors/mysql/table_scan.h"

namespace aglet::jdbc {
namespace {

using mysql::QuoteName;

constexpr size_t kMaxQueryBytes = size_t{512} << 10;
constexpr size_t kMaxListedKeys = 4096;
constexpr size_t kMaxJoinedKeys = 256;

// Each row comes with a tag that tells which key found it. A key of one integer is its own tag, and its keys are an IN
// list. Others are rows of a derived table, with their numbers.
class KeyQuery {
 public:
  KeyQuery(const mysql::Table& table, std::span<const int> columns, std::span<const SqlType> types)
      : table_(table), types_(types) {
    for (const int column : columns) columns_.push_back(&table.columns[table.outputs[column]]);
    const TypeKind kind = types[0].kind;
    listed_ = columns.size() == 1 && columns_[0]->family == mysql::Family::kInteger && kind != TypeKind::kDecimal;
  }

  bool empty() const { return key_of_tag_.empty(); }
  bool full() const {
    return key_of_tag_.size() >= (listed_ ? kMaxListedKeys : kMaxJoinedKeys) || list_.size() >= kMaxQueryBytes;
  }

  void Add(const arrow::RecordBatch& keys, uint32_t row) {
    std::string values;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto literal = Literal(*columns_[i], types_[i], *keys.column(static_cast<int>(i)), row);
      if (!literal) return;
      values += listed_ ? *literal : fmt::format(", {} AS `aglet key {}`", *literal, i);
    }
    int64_t tag = row;
    if (listed_) std::ignore = absl::SimpleAtoi(values, &tag);
    list_ += empty() ? "" : listed_ ? "," : " UNION ALL ";
    list_ += listed_ ? values : fmt::format("SELECT {} AS `aglet tag`{}", row, values);
    key_of_tag_[tag] = row;
  }

  // Leaves it empty.
  Status Run(mysql::Connection& connection, std::span<const std::string> given_conditions, const Lookup::Take& take) {
    std::vector<std::string> conditions(given_conditions.begin(), given_conditions.end());
    const std::string first = QuoteName(columns_[0]->name);
    if (listed_) conditions.push_back(fmt::format("{} IN ({})", first, list_));
    for (size_t i = 0; i < columns_.size() && !listed_; ++i) {
      conditions.push_back(fmt::format("{} = `aglet key {}`", QuoteName(columns_[i]->name), i));
    }
    const std::string clauses = fmt::format("FROM {}{} WHERE {}", listed_ ? "" : "(" + list_ + ") `aglet keys`, ",
                                            table_.QuotedName(), fmt::join(conditions, " AND "));
    const std::string tag = fmt::format("CAST({} AS SIGNED)", listed_ ? first : "`aglet tag`");
    ARROW_ASSIGN_OR_RAISE(auto scan, mysql::TableScan::Start(table_, connection, clauses, {.tag = tag}));
    ARROW_RETURN_NOT_OK(Receive(scan, take));
    list_.clear();
    key_of_tag_.clear();
    return Status::OK();
  }

 private:
  Status Receive(mysql::TableScan& scan, const Lookup::Take& take) const {
    ARROW_ASSIGN_OR_RAISE(auto builder, mysql::RowBuilder::Make(table_));
    mysql::Row row = mysql::MakeRow(table_);
    std::vector<uint32_t> keys;
    const auto add = [&](const mysql::Row& next) {
      const auto key = key_of_tag_.find(mysql::SignedLittleEndian(next.back().bytes));
      if (key == key_of_tag_.end()) return true;
      keys.push_back(key->second);
      builder.Append(next);
      return builder.rows() < kBatchRows;
    };
    for (int64_t bytes = 0; !scan.ended();) {
      ARROW_ASSIGN_OR_RAISE(const int64_t read, scan.Read(mysql::SteadyNow() + mysql::kStepTime, row, add));
      bytes += read;
      ARROW_RETURN_NOT_OK(builder.Check());
      if (keys.empty() || (!scan.ended() && bytes < kBatchBytes && builder.rows() < kBatchRows)) continue;
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, builder.Finish());
      ARROW_RETURN_NOT_OK(take(rows, keys));
      keys.clear();
      bytes = 0;
    }
    return Status::OK();
  }

  const mysql::Table& table_;
  std::vector<const mysql::MysqlColumn*> columns_;
  std::span<const SqlType> types_;
  bool listed_ = false;
  std::string list_;
  absl::flat_hash_map<int64_t, uint32_t> key_of_tag_;
};

}  // namespace

Status FindByKeys(const mysql::Table& table, mysql::Connection& connection, std::span<const std::string> conditions,
                  std::span<const int> columns, const arrow::RecordBatch& keys, std::span<const SqlType> key_types,
                  const Lookup::Take& take) {
  KeyQuery query(table, columns, key_types);
  for (uint32_t row = 0; row < keys.num_rows(); ++row) {
    query.Add(keys, row);
    if (query.full()) ARROW_RETURN_NOT_OK(query.Run(connection, conditions, take));
  }
  return query.empty() ? Status::OK() : query.Run(connection, conditions, take);
}

}  // namespace aglet::jdbc
