#include "connectors/mysql/load_shares.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/key_cut.h"

namespace aglet::mysql {
namespace {

using Json = nlohmann::json;

constexpr int64_t kLeastRowBytes = 32;

// As in FirstLoad, a table that came after the others is loaded along with the binlog.
bool IsToLoad(const ShardPosition& shard) { return shard.unloaded() && !shard.joined_at; }

KeyBounds BoundsOf(const ShardPosition& shard, size_t range) {
  return {range == 0 ? std::nullopt : shard.ranges[range - 1].last, shard.ranges[range].last};
}

// The rows that the server expects in each range that is to be loaded, and all their bytes.
struct Estimate {
  std::vector<int64_t> rows;
  int64_t all_rows = 0;
  int64_t bytes = 0;
};

Result<Estimate> EstimateLoad(const Shards& shards, const SourcePosition& position) {
  Estimate estimate;
  ARROW_ASSIGN_OR_RAISE(const auto connection, shards.server().Connect());
  for (size_t i = 0; i < position.shards.size(); ++i) {
    const ShardPosition& shard = position.shards[i];
    const Table& table = shards.tables[i];
    if (!IsToLoad(shard)) continue;
    for (size_t range = 0; range < shard.ranges.size(); ++range) {
      if (shard.ranges[range].watermark) continue;
      ARROW_ASSIGN_OR_RAISE(const QueryCost cost, Explain(*connection, EstimateClauses(table, BoundsOf(shard, range))));
      const int64_t rows = estimate.rows.emplace_back(std::max<int64_t>(cost.rows, 1));
      estimate.all_rows += rows;
      estimate.bytes += rows * std::max(table.estimated_row_bytes, kLeastRowBytes);
    }
  }
  return estimate;
}

}  // namespace

Status CheckHasLoad(const Shards& shards, const SourcePosition& position) {
  for (const Table& table : shards.tables) {
    if (!table.unbound.ok()) return Status::NotImplemented("a declared column of ", table.Name(), " has been changed");
  }
  if (std::ranges::any_of(position.shards, IsToLoad)) return Status::OK();
  return Status::NotImplemented("there is no first load to do, and the binlog is read in order");
}

Result<Division> DivideLoad(const Shards& shards, SourcePosition& position, const Fleet& fleet) {
  ARROW_ASSIGN_OR_RAISE(const Estimate estimate, EstimateLoad(shards, position));
  const int64_t tasks = fleet.TasksFor(estimate.bytes);
  Division division{{{"position", position.ToJson()}}};
  auto rows = estimate.rows.begin();
  for (size_t i = 0; i < position.shards.size(); ++i) {
    ShardPosition& shard = position.shards[i];
    if (!IsToLoad(shard)) continue;
    std::vector<KeyRange> ranges;
    for (size_t range = 0; range < shard.ranges.size(); ++range) {
      if (!shard.ranges[range].watermark) {
        const int64_t parts = (tasks * *rows + estimate.all_rows / 2) / estimate.all_rows;
        ARROW_ASSIGN_OR_RAISE(auto cuts, FindCuts(shards.tables[i], BoundsOf(shard, range), *rows++, parts));
        for (Key& cut : cuts) ranges.push_back({std::move(cut)});
      }
      ranges.push_back(shard.ranges[range]);
    }
    shard.ranges = std::move(ranges);
    for (size_t range = 0; range < shard.ranges.size(); ++range) {
      if (shard.ranges[range].watermark) continue;
      Json& share = division.shares.emplace_back(Json{{"database", shard.name.database}, {"table", shard.name.table}});
      const KeyBounds bounds = BoundsOf(shard, range);
      if (bounds.after) share["after"] = *bounds.after;
      if (bounds.last) share["last"] = *bounds.last;
    }
  }
  return division;
}

Status AbsorbLoad(std::span<const Json> receipts, SourcePosition& position) {
  auto receipt = receipts.begin();
  for (ShardPosition& shard : position.shards) {
    if (!IsToLoad(shard)) continue;
    for (KeyRange& range : std::exchange(shard.ranges, {})) {
      if (range.watermark) {
        shard.ranges.push_back(std::move(range));
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(SourcePosition read, SourcePosition::FromJson((receipt++)->get<std::string>()));
      std::vector<KeyRange>& chunks = read.shards[0].ranges;
      std::erase_if(chunks, [](const KeyRange& chunk) { return chunk.watermark == Point{}; });
      if (chunks.empty() || chunks.back().last != range.last || read.shards[0].unloaded()) {
        return Status::IOError("an executor has not read all of its range of ", shard.name.Name());
      }
      std::ranges::move(chunks, std::back_inserter(shard.ranges));
      shard.loaded_rows += read.shards[0].loaded_rows;
    }
  }
  return Status::OK();
}

Status ConfineLoad(const Shards& shards, const Json& common, const Json& share, SourcePosition& position) {
  ARROW_ASSIGN_OR_RAISE(SourcePosition planned, SourcePosition::FromJson(common.at("position").get<std::string>()));
  if (planned.server_name != position.server_name || planned.server_host != position.server_host) {
    return Status::Invalid("at ", shards.settings().endpoint.Address(), " the driver reached the MySQL server ",
                           planned.server_name, ", and this executor ", position.server_name,
                           "; their binlogs' positions do not compare");
  }
  position.cursor = std::move(planned.cursor);
  ARROW_RETURN_NOT_OK(shards.Adopt(std::move(planned.shards), position));
  for (ShardPosition& shard : position.shards) shard.ranges.clear();

  const TableName name{share.at("database"), share.at("table")};
  const auto own = std::ranges::find(position.shards, name, &ShardPosition::name);
  if (own == position.shards.end()) return Status::Invalid(name.Name(), " was dropped or renamed during its load");
  ARROW_RETURN_NOT_OK(shards.tables[own - position.shards.begin()].unbound);
  own->loaded_rows = 0;
  if (share.contains("after")) own->ranges.push_back({share["after"].get<Key>(), Point{}});
  if (share.contains("last")) own->ranges.push_back({share["last"].get<Key>()});
  own->ranges.push_back({.watermark = share.contains("last") ? std::optional(Point{}) : std::nullopt});
  return Status::OK();
}

Result<Json> ReceiptOf(const SourcePosition& position) {
  const auto own = std::ranges::find_if(position.shards, [](const ShardPosition& it) { return !it.ranges.empty(); });
  if (std::ranges::any_of(own->ranges, [](const KeyRange& range) { return range.watermark->term != 0; })) {
    return Status::IOError("another MySQL server took over during the load of ", own->name.Name());
  }
  SourcePosition receipt{.cursor = position.cursor};
  receipt.shards.push_back({.ranges = own->ranges, .key_columns = own->key_columns, .loaded_rows = own->loaded_rows});
  return Json(receipt.ToJson());
}

}  // namespace aglet::mysql
