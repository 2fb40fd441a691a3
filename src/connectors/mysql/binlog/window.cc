#include "connectors/mysql/binlog/window.h"

#include <absl/strings/match.h>

#include <utility>

#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/binlog/server.h"

namespace aglet::mysql {

std::unique_ptr<Subscription> SubscribeBriefly(const Table& table) {
  TableFilter filter = [own = table.settings.table](std::string_view, std::string_view name) {
    return absl::EqualsIgnoreCase(name, own);
  };
  return std::make_unique<Subscription>(table.server->reign().feed, std::move(filter), table.Name(),
                                        Subscription::Need::kBrief);
}

Result<bool> Window::Open(Connection& connection, SteadyTime deadline) {
  if (!subscription_) subscription_ = SubscribeBriefly(table_);
  ARROW_ASSIGN_OR_RAISE(std::optional<Point> visible, visible_.Await(connection, deadline));
  if (!visible) return false;
  start_ = *std::move(visible);
  ARROW_ASSIGN_OR_RAISE(start_.term, table_.server->TermOf(connection));
  return true;
}

Status Window::Close(Connection& connection) {
  end_ = start_;
  return BinlogEnd(connection).Value(&end_.position);
}

Result<Point> Window::Read(Layout layout, const Visitor& visit) {
  const std::unique_ptr<Subscription> subscription = std::move(subscription_);
  if (start_.position < end_.position) {
    Cursor cursor{.at = start_};
    ShardPosition shard{.layout = std::move(layout), .described_at = end_};
    ChangeReader reader(*subscription, cursor, /*with_keys=*/true);
    ARROW_RETURN_NOT_OK(reader.Follow(table_, shard));
    for (bool at_barrier = true; !at_barrier || !reader.healthy() || cursor.at.position < end_.position;) {
      ARROW_ASSIGN_OR_RAISE(const Changes changes, reader.Read(&end_.position));
      at_barrier = changes.at_barrier;
      for (const Changes::Part& part : changes.parts) ARROW_RETURN_NOT_OK(visit(part.batch, part.keys));
      for (const Origin& origin : changes.origins) {
        if (origin.gtid.source == nullptr) end_.gtids.reset();
        if (end_.gtids) end_.gtids->Add(*origin.gtid.source, origin.gtid.number, origin.gtid.number);
      }
    }
  }
  table_.server->Require(end_.gtids);
  return end_;
}

}  // namespace aglet::mysql
