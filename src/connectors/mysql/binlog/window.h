#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/change_batch.h"
#include "base/result.h"
#include "connectors/mysql/binlog/feed.h"
#include "connectors/mysql/binlog/status.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// The stretch of the binlog around a snapshot. The snapshot holds every transaction before it, none after it, and any
// of those inside.
class Window {
 public:
  explicit Window(const Table& table) : table_(table) {}

  // True once the snapshot may be taken. False if commits are still under way at the deadline; call again.
  Result<bool> Open(Connection& connection, SteadyTime deadline);
  // After the snapshot has been taken.
  Status Close(Connection& connection);

  // Visits the table's changes inside, in order, and gives the point where the window ends. `layout` is that there.
  using Visitor = std::function<Status(const ChangeBatch& batch, std::span<const Key> keys)>;
  Result<Point> Read(Layout layout, const Visitor& visit);

 private:
  const Table& table_;
  std::unique_ptr<Subscription> subscription_;
  VisiblePosition visible_;
  Point start_;
  Point end_;
};

// For that table alone.
std::unique_ptr<Subscription> SubscribeBriefly(const Table& table);

}  // namespace aglet::mysql
