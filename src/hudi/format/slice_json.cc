#include "hudi/format/slice_json.h"

#include <nlohmann/json.hpp>

namespace aglet::hudi {

using Json = nlohmann::json;

void to_json(Json& json, const FileSlice& slice) {
  json = {{"partition", slice.partition},
          {"file_id", slice.file_id},
          {"instant", slice.base_instant},
          {"logs", Json::array()}};
  if (slice.base_file) json["base"] = Json::array({slice.base_file->name, slice.base_file->size});
  for (const LogFile& log : slice.log_files) json["logs"].push_back(Json::array({log.name, log.size}));
}

void from_json(const Json& json, FileSlice& slice) {
  slice = {json.at("partition"), json.at("file_id"), json.at("instant")};
  if (json.contains("base")) {
    slice.base_file = ParseBaseFileName(json["base"].at(0).get<std::string>()).value();
    slice.base_file->size = json["base"].at(1);
  }
  for (const Json& log : json.at("logs")) {
    slice.log_files.push_back(ParseLogFileName(log.at(0).get<std::string>()).value());
    slice.log_files.back().size = log.at(1);
  }
}

}  // namespace aglet::hudi
