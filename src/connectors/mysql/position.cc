// Version 2 is: the server, the cursor, and what is known of the table. A source with patterns has that under
// "shards", by database and table, and lists once the layouts and points that they share. Version 1 is the same
// without GTIDs and shards.
#include "connectors/mysql/position.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

namespace aglet::mysql {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 2;

template <typename Position, typename Visit>
void ForEachPoint(Position& position, Visit visit) {
  for (auto& shard : position.shards) {
    visit(shard.described_at);
    if (shard.joined_at) visit(*shard.joined_at);
    for (auto& range : shard.ranges) {
      if (range.watermark) visit(*range.watermark);
    }
  }
}

class Writer {
 public:
  explicit Writer(const SourcePosition& position) : position_(position), cursor_(position.cursor) {}

  Json Write() && {
    json_ = {{"version", kVersion},
             {"address", position_.address},
             {"server_uuid", position_.server_name},
             {"file", cursor_.at.position.file},
             {"offset", cursor_.at.position.offset},
             {"file_created", cursor_.file_created}};
    if (!position_.server_host.empty()) json_["server_host"] = position_.server_host;
    if (cursor_.at.gtids) json_["gtids"] = cursor_.at.gtids->ToString();
    if (cursor_.given) json_["given"] = cursor_.given->ToString();
    if (cursor_.not_before != 0) json_["not_before"] = cursor_.not_before;
    if (cursor_.named_by_user) json_["skip"] = Json::array({cursor_.skip_events, cursor_.skip_rows});
    if (!position_.sharded) {
      position_.shards[0].layout.Write(json_);
      WriteProgress(position_.shards[0], json_);
      return std::move(json_);
    }
    for (const ShardPosition& shard : position_.shards) {
      Json entry = {{"layout", ListLayout(shard.layout)}};
      WriteProgress(shard, entry);
      json_["shards"][shard.name.database][shard.name.table] = std::move(entry.size() == 1 ? entry["layout"] : entry);
    }
    return std::move(json_);
  }

 private:
  size_t ListLayout(const Layout& layout) {
    const size_t index =
        std::ranges::find_if(layouts_, [&](const Layout* it) { return *it == layout; }) - layouts_.begin();
    if (index == layouts_.size()) layouts_.emplace_back(&layout)->Write(json_["layouts"].emplace_back());
    return index;
  }

  // With only the GTIDs that the cursor lacks.
  Json WritePoint(const Point& point) {
    Json json = Json::object();
    if (point.term == cursor_.at.term && !point.position.file.empty()) {
      json = {{"file", point.position.file}, {"offset", point.position.offset}};
    }
    if (point.gtids) json["gtids"] = point.gtids->Without(cursor_.at.gtids.value_or(GtidSet())).ToString();
    if (!position_.sharded) return json;
    const auto [entry, is_new] = points_.try_emplace(json, points_.size());
    if (is_new) json_["points"].push_back(std::move(json));
    return entry->second;
  }

  void WriteProgress(const ShardPosition& shard, Json& json) {
    if (!cursor_.at.Covers(shard.described_at)) {
      json["described_at"] = WritePoint(shard.described_at);
      json["decoded_rows"] = shard.decoded_rows;
    }
    if (shard.ranges.empty()) return;
    Json load = {{"key", shard.key_columns}, {"rows", shard.loaded_rows}};
    if (shard.joined_at) load["joined_at"] = WritePoint(*shard.joined_at);
    for (const KeyRange& range : shard.ranges) {
      Json entry = Json::object();
      if (range.last) entry["last"] = *range.last;
      if (range.watermark) entry["watermark"] = WritePoint(*range.watermark);
      load["ranges"].push_back(std::move(entry));
    }
    json["load"] = std::move(load);
  }

  const SourcePosition& position_;
  const Cursor& cursor_;
  Json json_;
  std::vector<const Layout*> layouts_;
  std::map<Json, size_t> points_;
};

// These throw.

std::optional<GtidSet> ReadGtids(const Json& json, const char* key) {
  if (!json.contains(key)) return std::nullopt;
  std::optional<GtidSet> gtids = GtidSet::Parse(json.at(key).get<std::string>());
  if (!gtids) throw std::invalid_argument("bad GTIDs");
  return gtids;
}

Point ReadPoint(const Json& entry, const Json& whole, const Cursor& cursor) {
  const Json& json = entry.is_number() ? whole.at("points").at(entry.get<size_t>()) : entry;
  Point point{.gtids = ReadGtids(json, "gtids")};
  if (point.gtids && cursor.at.gtids) point.gtids->Add(*cursor.at.gtids);
  if (json.contains("file")) {
    point.position = {json.at("file"), json.at("offset")};
  } else if (point.gtids) {
    point.term = kPastTerm;
  }
  return point;
}

// Keys go back into queries, so they must be what we would have written.
bool AreSound(const std::vector<KeyRange>& ranges, size_t key_columns) {
  return std::ranges::all_of(ranges, [&](const KeyRange& range) {
    if (range.last.has_value() == (&range == &ranges.back())) return false;
    return !range.last || (range.last->find_first_not_of("0123456789abcdef+-.:, ") == Key::npos &&
                           std::cmp_equal(std::ranges::count(*range.last, ',') + 1, key_columns));
  });
}

void ReadProgress(const Json& json, const Json& whole, const Cursor& cursor, ShardPosition& shard) {
  if (json.contains("described_at")) {
    shard.described_at = ReadPoint(json.at("described_at"), whole, cursor);
    shard.decoded_rows = json.at("decoded_rows");
  }
  if (!json.contains("load")) return;
  const Json& load = json.at("load");
  load.at("key").get_to(shard.key_columns);
  shard.loaded_rows = load.at("rows");
  if (load.contains("joined_at")) shard.joined_at = ReadPoint(load.at("joined_at"), whole, cursor);
  for (const Json& entry : load.at("ranges")) {
    KeyRange& range = shard.ranges.emplace_back();
    if (entry.contains("last")) range.last = entry.at("last").get<Key>();
    if (entry.contains("watermark")) range.watermark = ReadPoint(entry.at("watermark"), whole, cursor);
  }
  if (!AreSound(shard.ranges, shard.key_columns.size())) throw std::invalid_argument("bad key ranges");
}

Cursor ReadCursor(const Json& json) {
  Cursor cursor{.at = {.position = {json.at("file"), json.at("offset")}, .gtids = ReadGtids(json, "gtids")},
                .file_created = json.at("file_created"),
                .given = ReadGtids(json, "given"),
                .not_before = json.value("not_before", 0U),
                .named_by_user = json.contains("skip")};
  if (cursor.named_by_user) {
    cursor.skip_events = json.at("skip").at(0);
    cursor.skip_rows = json.at("skip").at(1);
  }
  if (cursor.at.position.offset > UINT32_MAX) throw std::invalid_argument("bad offset");
  return cursor;
}

}  // namespace

bool ShardPosition::unloaded() const {
  return std::ranges::any_of(ranges, [](const KeyRange& range) { return !range.watermark; });
}

std::optional<GtidSet> SourcePosition::Gtids() const {
  std::optional<GtidSet> all = cursor.at.gtids;
  if (all && cursor.given) all->Add(*cursor.given);
  for (const ShardPosition& shard : shards) {
    for (const KeyRange& range : shard.ranges) {
      if (!all || !range.watermark || *range.watermark == Point{}) continue;
      range.watermark->gtids ? all->Add(*range.watermark->gtids) : all.reset();
    }
  }
  return all;
}

const Point* SourcePosition::FirstUnpassed() const {
  const Point* first = nullptr;
  for (const ShardPosition& shard : shards) {
    for (const KeyRange& range : shard.ranges) {
      if (!range.watermark || cursor.at.Covers(*range.watermark)) continue;
      if (first == nullptr || first->Covers(*range.watermark)) first = &*range.watermark;
    }
  }
  return first;
}

void SourcePosition::MoveToPastTerm() {
  cursor.at.term = kPastTerm;
  ForEachPoint(*this, [](Point& point) {
    if (point != Point{}) point.term = kPastTerm;
  });
}

std::string SourcePosition::ToJson() const {
  return Writer(*this).Write().dump(-1, ' ', false, Json::error_handler_t::replace);
}

Result<SourcePosition> SourcePosition::FromJson(std::string_view text) try {
  const Json json = Json::parse(text);
  if (json.at("version") != kVersion && json.at("version") != 1) {
    return Status::NotImplemented("the stored MySQL position was written by a newer version of Aglet");
  }
  SourcePosition position{.address = json.at("address"),
                          .server_name = json.at("server_uuid"),
                          .server_host = json.value("server_host", ""),
                          .cursor = ReadCursor(json),
                          .sharded = json.contains("shards")};
  if (!position.sharded) {
    position.shards.push_back({.layout = Layout::Read(json)});
    ReadProgress(json, json, position.cursor, position.shards[0]);
    return position;
  }
  std::vector<Layout> layouts;
  for (const Json& layout : json.at("layouts")) layouts.push_back(Layout::Read(layout));
  for (const auto& [database, tables] : json.at("shards").items()) {
    for (const auto& [table, entry] : tables.items()) {
      position.shards.push_back(
          {{database, table}, layouts.at((entry.is_number() ? entry : entry.at("layout")).get<size_t>())});
      ReadProgress(entry, json, position.cursor, position.shards.back());
    }
  }
  return position;
} catch (const std::exception& error) {
  return Status::IOError("the stored MySQL position is damaged (", error.what(), "). ", kWayOn);
}

}  // namespace aglet::mysql
