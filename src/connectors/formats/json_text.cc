#include "connectors/formats/json_text.h"

#include "base/json_string.h"

namespace aglet::formats {
namespace {

// Of a value that is kept as text. What is passed over costs no stack, however deep.
constexpr int kMaxJsonDepth = 500;

Status AppendMembers(ondemand::value& value, std::string& out, int depth) {
  ondemand::object object;
  AGLET_JSON_GET(value.get_object(), object);
  for (auto entry : object) {
    ondemand::field pair;
    AGLET_JSON_GET(std::move(entry), pair);
    std::string_view key;
    ARROW_RETURN_NOT_OK(ReadKey(pair, /*may_have_escapes=*/true, key));
    AppendJsonString(out, key);
    out += ':';
    ARROW_RETURN_NOT_OK(AppendCompact(pair.value(), out, depth));
    out += ',';
  }
  return Status::OK();
}

Status AppendElements(ondemand::value& value, std::string& out, int depth) {
  ondemand::array array;
  AGLET_JSON_GET(value.get_array(), array);
  for (auto entry : array) {
    ondemand::value element;
    AGLET_JSON_GET(entry, element);
    ARROW_RETURN_NOT_OK(AppendCompact(element, out, depth));
    out += ',';
  }
  return Status::OK();
}

}  // namespace

Status AppendCompact(ondemand::value& value, std::string& out, int depth) {
  const std::string_view token = TrimEnd(value.raw_json_token());
  if (token.starts_with('"')) {
    std::string_view text;
    ARROW_RETURN_NOT_OK(ReadString(value, token, /*may_have_escapes=*/true, text));
    AppendJsonString(out, text);
    return Status::OK();
  }
  out += token;
  if (token != "{" && token != "[") return IsLiteral(token) ? Status::OK() : Malformed(simdjson::TAPE_ERROR);
  if (depth == kMaxJsonDepth) return Status::Invalid("the JSON is nested more than ", kMaxJsonDepth, " deep");
  ARROW_RETURN_NOT_OK(token == "{" ? AppendMembers(value, out, depth + 1) : AppendElements(value, out, depth + 1));
  if (out.back() == ',') out.pop_back();
  out += token == "{" ? '}' : ']';
  return Status::OK();
}

std::string EscapeControls(std::string_view json) {
  std::string out;
  bool quoted = false;
  bool escaped = false;
  for (const char letter : json) {
    if (quoted && !escaped && static_cast<uint8_t>(letter) < ' ') {
      AppendJsonEscape(out, letter);
      continue;
    }
    out += letter;
    if (letter == '"' && !escaped) quoted = !quoted;
    escaped = letter == '\\' && !escaped;
  }
  return out;
}

}  // namespace aglet::formats
