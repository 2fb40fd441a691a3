#include "connectors/mysql/position.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace aglet::mysql {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 2;

Json Write(const BinlogPosition& position) { return {{"file", position.file}, {"offset", position.offset}}; }
BinlogPosition ReadPosition(const Json& json) { return {json.at("file"), json.at("offset")}; }

// Keys go back into queries, so they must be what we would have written.
bool IsSound(const SourcePosition& position) {
  for (const KeyRange& range : position.ranges) {
    if (range.last.has_value() == (&range == &position.ranges.back())) return false;
    if (!range.last) continue;
    if (range.last->find_first_not_of("0123456789abcdef+-.:, ") != Key::npos) return false;
    if (std::ranges::count(*range.last, ',') + 1 != std::ssize(position.key_columns)) return false;
  }
  return position.cursor.position.offset <= UINT32_MAX;
}

}  // namespace

std::string SourcePosition::ToJson() const {
  Json json = Write(cursor.position);
  json["version"] = kVersion;
  json["address"] = address;
  json["server_uuid"] = server_uuid;
  json["file_created"] = cursor.file_created;
  cursor.layout.Write(json);
  if (cursor.position < cursor.described_at) {
    json["described_at"] = Write(cursor.described_at);
    json["decoded_rows"] = cursor.decoded_rows;
  }
  if (!ranges.empty()) json["load"] = {{"key", key_columns}, {"rows", loaded_rows}};
  for (const KeyRange& range : ranges) {
    Json entry = Json::object();
    if (range.last) entry["last"] = *range.last;
    if (range.watermark) entry["watermark"] = Write(*range.watermark);
    json["load"]["ranges"].push_back(std::move(entry));
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Result<SourcePosition> SourcePosition::FromJson(std::string_view text) try {
  const Json json = Json::parse(text);
  if (json.at("version") > kVersion) {
    return Status::NotImplemented("the stored MySQL position was written by a newer version of Aglet");
  }
  SourcePosition position{.address = json.at("address"), .server_uuid = json.at("server_uuid")};
  Cursor& cursor = position.cursor;
  cursor.position = ReadPosition(json);
  cursor.file_created = json.at("file_created");
  cursor.layout = Layout::Read(json);
  if (json.contains("described_at")) {
    cursor.described_at = ReadPosition(json.at("described_at"));
    cursor.decoded_rows = json.at("decoded_rows");
  }
  if (json.contains("load")) {
    const Json& load = json.at("load");
    load.at("key").get_to(position.key_columns);
    position.loaded_rows = load.at("rows");
    for (const Json& entry : load.at("ranges")) {
      KeyRange& range = position.ranges.emplace_back();
      if (entry.contains("last")) range.last = entry.at("last").get<Key>();
      if (entry.contains("watermark")) range.watermark = ReadPosition(entry.at("watermark"));
    }
  }
  if (!IsSound(position)) return Status::IOError("the stored MySQL position is damaged. ", kWayOn);
  return position;
} catch (const Json::exception& error) {
  return Status::IOError("the stored MySQL position is damaged (", error.what(), "). ", kWayOn);
}

}  // namespace aglet::mysql
