#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace aglet::cli {

// An object as indented "name: value" lines. Each object in a list takes one line.
std::string Outline(const nlohmann::ordered_json& object);

}  // namespace aglet::cli
