#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/source.h"
#include "connectors/mysql/binlog/server.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/settings.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// The MySQL tables that a declared table stands for: the one that it names, or all that its patterns match.
class Shards {
 public:
  // Names are patterns if they could be, and no table has just those names. Binds no table yet.
  static Result<std::unique_ptr<Shards>> Make(const ScanRequest& request, Settings settings, Connection& connection);

  const Settings& settings() const { return settings_; }
  Server& server() const { return *server_; }
  bool is_pattern() const { return is_pattern_; }
  // For the use of one thread.
  TableFilter Filter() const;

  // Binds the tables that are there now, and adds them to a new position.
  Status AddFirst(Connection& connection, SourcePosition& position);
  // The same for those that have appeared, which are to be loaded as they are then.
  Status AddNew(Connection& connection, SourcePosition& position);
  // Puts a stored position's entries in place of the new ones.
  Status Adopt(std::deque<ShardPosition> stored, SourcePosition& position) const;

  // One for each of the position's shards.
  std::deque<Table> tables;

 private:
  Result<std::vector<TableName>> List(Connection& connection) const;
  Status Add(const std::vector<TableName>& names, const std::optional<Point>& joined_at, Connection& connection,
             SourcePosition& position);

  ScanRequest request_;
  Settings settings_;
  std::shared_ptr<Server> server_;
  bool is_pattern_ = false;
};

}  // namespace aglet::mysql
