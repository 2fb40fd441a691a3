#include "pipeline/record.h"

#include <nlohmann/json.hpp>

namespace aglet::pipeline {
namespace {

using Json = nlohmann::json;

constexpr auto kName = "pipeline/mysql";
constexpr int kVersion = 1;

}  // namespace

Result<std::optional<Record>> Record::Find(const Positions& positions) try {
  const auto found = positions.find(kName);
  if (found == positions.end()) return std::nullopt;
  const Json json = Json::parse(found->second);
  if (json.at("version") != kVersion) return Status::NotImplemented("the stored position needs a newer Aglet");
  Record record{.partial = json.at("partial")};
  for (const Json& source : json.at("sources")) {
    record.sources[{source.at("database"), source.at("table")}] = {source.at("transform"), source.at("name"),
                                                                   source.at("position")};
  }
  return record;
} catch (const Json::exception& error) {
  return Status::Invalid("the stored position is damaged: ", error.what());
}

NamedPosition Record::ToPosition() const {
  Json json{{"version", kVersion}, {"partial", partial}, {"sources", Json::array()}};
  for (const auto& [id, source] : sources) {
    json["sources"].push_back({{"database", id.database},
                               {"table", id.table},
                               {"transform", source.transform},
                               {"name", source.name},
                               {"position", source.position}});
  }
  return {kName, json.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace aglet::pipeline
