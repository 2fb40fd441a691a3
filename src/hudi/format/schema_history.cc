#include "hudi/format/schema_history.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "hudi/format/json_fields.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kSchemaFolder = ".hoodie/.schema";

using Names = std::map<int64_t, std::string>;  // dotted paths, by column number

Names NamesIn(const Json& schema) {
  Names names;
  for (std::vector<std::pair<const Json*, std::string>> types{{&schema, ""}}; !types.empty();) {
    const auto [type, prefix] = std::move(types.back());
    types.pop_back();
    for (const Json& field : Member(*type, "fields")) {
      const std::string& name = names[field.at("id")] = prefix + Field(field, "name");
      types.emplace_back(&field.at("type"), name + ".");
    }
    for (const char* part : {"element", "value"}) {
      if (type->contains(part)) types.emplace_back(&type->at(part), prefix);
    }
  }
  return names;
}

Status CheckHistory(const Json& versions) {
  if (versions.empty()) return Status::OK();
  const auto latest =
      std::ranges::max_element(versions, {}, [](const Json& v) { return Field<int64_t>(v, "version_id"); });
  const Names current = NamesIn(*latest);
  std::map<std::string, int64_t> numbers;
  for (const auto& [number, name] : current) numbers[name] = number;
  for (const Json& version : versions) {
    for (const auto& [number, name] : NamesIn(version)) {
      const auto now = current.find(number);
      if (now == current.end() ? !numbers.contains(name) : now->second == name) continue;
      return Status::NotImplemented(
          "the column '", name, "' was ",
          now == current.end() ? "dropped and added again" : "renamed to '" + now->second + "'",
          " with hoodie.schema.on.read.enable, which is not supported");
    }
  }
  return Status::OK();
}

}  // namespace

Status CheckColumnsKeptTheirNames(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(const auto files, storage.List(kSchemaFolder));
  for (const FileEntry& file : files | std::views::reverse) {
    if (!file.name.ends_with(".schemacommit") || file.size == 0) continue;
    const std::string path = JoinPath(kSchemaFolder, file.name);
    ARROW_ASSIGN_OR_RAISE(const std::string text, storage.Read(path));
    return Annotate(CatchDamage([&] { return CheckHistory(Json::parse(text).at("schemas")); }), storage.Describe(path));
  }
  return Status::OK();
}

}  // namespace aglet::hudi
