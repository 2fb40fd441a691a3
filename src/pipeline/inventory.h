// What the MySQL server has for a pipeline.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "pipeline/definition.h"

namespace aglet::pipeline {

// For one thread.
class Inventory {
 public:
  explicit Inventory(const Definition& definition) : definition_(definition) {}

  // Leaves out the tables that online schema-change tools make beside another.
  Result<std::map<TableName, Target>> ListTargets();

 private:
  const Definition& definition_;
  std::unique_ptr<mysql::Connection> connection_;
  std::set<TableName> seen_;  // ever, since a table is away for a moment while a tool swaps it
};

struct DescribedTarget {
  Target target;                     // without the inputs that are gone
  std::vector<mysql::Shape> shapes;  // one for each

  std::string Fingerprint() const;
};

// On a connection of its own.
Result<DescribedTarget> DescribeTarget(const Definition& definition, const Target& target);

}  // namespace aglet::pipeline
