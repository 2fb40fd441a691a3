// Avro of any schema to and from JSON values, for the timeline's small files. Table data does not come this way.
//
// Records and maps are objects, enums and bytes are strings, and a union is its bare value. A record's null fields
// are left out.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet::hudi {

// A union takes the first branch that fits. A missing field takes its default, or else null; extra ones are ignored.
// Floats, bytes, fixed and enums can only be decoded.
Result<std::string> EncodeAvroDatum(const nlohmann::json& schema, const nlohmann::json& value);
// An array with the value of each datum.
Result<nlohmann::json> DecodeAvroDatums(const nlohmann::json& schema, std::span<const std::string_view> datums);

// Object container files that hold one value, uncompressed, as Hudi writes them.
bool IsAvroContainer(std::string_view bytes);
// Whether Aglet wrote it.
bool IsOwnAvroContainer(std::string_view bytes);
Result<std::string> EncodeAvroContainer(const nlohmann::json& schema, const nlohmann::json& value);
Result<nlohmann::json> DecodeAvroContainer(std::string_view bytes);

}  // namespace aglet::hudi
