// A file slice, for an executor that is to read it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "hudi/format/file_slice.h"

namespace aglet::hudi {

// By these names nlohmann::json finds them. Reading throws on what they did not write.
void to_json(nlohmann::json& json, const FileSlice& slice);
void from_json(const nlohmann::json& json, FileSlice& slice);

}  // namespace aglet::hudi
