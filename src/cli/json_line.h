#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace aglet::cli {

// With its newline. Bytes that are not UTF-8 become U+FFFD.
inline std::string JsonLine(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace aglet::cli
