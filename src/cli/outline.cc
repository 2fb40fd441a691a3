#include "cli/outline.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "base/quantity_text.h"

namespace aglet::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string Inline(std::string_view name, const Json& value) {
  if (value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty()) return "none";
  if (value.is_string()) return value;
  if (value.is_number_integer() && name.ends_with("bytes")) return BytesText(value);
  if (value.is_number_integer() && name == "files") return CountText(value, "file");
  if (value.is_primitive()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items()) parts.push_back(Inline(item.key(), item.value()));
  return absl::StrJoin(parts, value.is_array() ? ", " : "  ");
}

void Append(const Json& object, size_t indent, std::string& text) {
  for (const auto& [name, value] : object.items()) {
    text += fmt::format("{:{}}{}:", "", indent, name);
    if (value.is_object() && !value.empty()) {
      Append(value, indent + 2, text += '\n');
    } else if (value.is_array() && !value.empty() && value[0].is_structured()) {
      for (const Json& item : value) text += fmt::format("\n{:{}}{}", "", indent + 2, Inline(name, item));
      text += '\n';
    } else {
      text += fmt::format(" {}\n", Inline(name, value));
    }
  }
}

}  // namespace

std::string Outline(const Json& object) {
  std::string text;
  Append(object, 0, text);
  return text;
}

}  // namespace aglet::cli
