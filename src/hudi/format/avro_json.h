// Avro of any schema to and from JSON values, for the timeline's small files. Table data does not come this way.
//
// Records and maps are objects, enums are their symbols, bytes are binary values, and a union is its bare value.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet::hudi {

// A union takes the first branch that fits. A missing field takes its default, or else null; extra ones are ignored.
Result<std::string> EncodeAvroDatum(const nlohmann::json& schema, const nlohmann::json& value);
Result<nlohmann::json> DecodeAvroDatum(const nlohmann::json& schema, std::string_view bytes);

// Object container files that hold one value, uncompressed, as Hudi writes them.
bool IsAvroContainer(std::string_view bytes);
Result<std::string> EncodeAvroContainer(const nlohmann::json& schema, const nlohmann::json& value);
Result<nlohmann::json> DecodeAvroContainer(std::string_view bytes);

}  // namespace aglet::hudi
