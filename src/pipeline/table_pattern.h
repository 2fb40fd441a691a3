#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/java_regex.h"
#include "base/result.h"
#include "connectors/mysql/schema/layout.h"

namespace aglet::pipeline {

using mysql::TableName;

// Flink CDC's list of tables, such as `shop.orders_[0-9]+, crm.\.*`: regular expressions in which a dot parts the
// database from the table, and `\.` is any character. Letter case is ignored. For one thread.
class TablePattern {
 public:
  static Result<TablePattern> Make(std::string_view text);
  // The part of a pattern that stands for this name of a database or table.
  static std::string Quote(std::string_view name);

  bool Matches(const TableName& id) const { return Match(id).has_value(); }
  // The text of each group, from group 0.
  std::optional<std::vector<std::string>> Match(const TableName& id) const;

 private:
  explicit TablePattern(JavaRegex regex) : regex_(std::move(regex)) {}

  mutable JavaRegex regex_;
};

}  // namespace aglet::pipeline
