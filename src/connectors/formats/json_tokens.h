// Single values and errors of simdjson's.
#pragma once

#include <absl/strings/ascii.h>
#include <simdjson.h>

#include <string_view>

#include "base/result.h"
#include "base/value_parser.h"
#include "connectors/formats/text_values.h"
#include "connectors/formats/utf8.h"

// ARROW_ASSIGN_OR_RAISE for simdjson's results.
#define AGLET_JSON_GET(result, target)                                        \
  if (const simdjson::error_code error = (result).get(target)) [[unlikely]] { \
    return Malformed(error);                                                  \
  }

namespace aglet::formats {

namespace ondemand = simdjson::ondemand;

[[gnu::cold]] inline Status Malformed(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR: return NotUtf8();
    case simdjson::MEMALLOC: return Status::OutOfMemory("no memory is left for parsing JSON");
    case simdjson::UNCLOSED_STRING: return Status::Invalid("not valid JSON: a string has no closing quote");
    case simdjson::STRING_ERROR: return Status::Invalid("not valid JSON: a string has a bad escape");
    case simdjson::TRAILING_CONTENT: return Status::Invalid("not valid JSON: more follows the first value");
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT: return Status::Invalid("not valid JSON: it is cut off, or text follows");
    default:
      return Status::Invalid("not valid JSON: a comma, colon, bracket or double quote is missing or out of place");
  }
}

inline std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

// Python writes NaN and Infinity without quotes.
inline bool IsLiteral(std::string_view token) {
  if (token == "true" || token == "false" || token == "null" || token == "NaN") return true;
  return !token.empty() && (absl::ascii_isdigit(token.back()) || token.ends_with("Infinity")) && ParseReal(token);
}

// In both, text without escapes is used where it lies, and is not even searched unless it `may_have_escapes`.
inline Status ReadKey(ondemand::field& pair, bool may_have_escapes, std::string_view& key) {
  key = pair.escaped_key();
  if (!may_have_escapes || key.find('\\') == std::string_view::npos) return Status::OK();
  AGLET_JSON_GET(pair.unescaped_key(/*allow_replacement=*/true), key);
  return Status::OK();
}

inline Status ReadString(ondemand::value& value, std::string_view token, bool may_have_escapes,
                         std::string_view& text) {
  text = token.substr(1, token.size() - 2);
  if (may_have_escapes && text.find('\\') != std::string_view::npos) {
    AGLET_JSON_GET(value.get_string(/*allow_replacement=*/true), text);
  } else {
    // Left unread, it would be taken for a key if a colon followed it.
    ondemand::raw_json_string unused;
    AGLET_JSON_GET(value.get_raw_json_string(), unused);
  }
  return Status::OK();
}

}  // namespace aglet::formats
