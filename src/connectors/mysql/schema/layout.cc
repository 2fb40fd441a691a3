#include "connectors/mysql/schema/layout.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace aglet::mysql {
namespace {

using Json = nlohmann::json;

// Each is stored only if it is set.
constexpr std::pair<const char*, std::string LayoutColumn::*> kTexts[] = {{"type", &LayoutColumn::type},
                                                                          {"collation", &LayoutColumn::collation},
                                                                          {"feeds", &LayoutColumn::feeds},
                                                                          {"origin", &LayoutColumn::origin}};
constexpr std::pair<const char*, bool LayoutColumn::*> kFlags[] = {{"nullable", &LayoutColumn::nullable},
                                                                   {"key", &LayoutColumn::in_key},
                                                                   {"auto_increment", &LayoutColumn::auto_increment},
                                                                   {"filled", &LayoutColumn::filled}};

Json WriteColumns(const std::vector<LayoutColumn>& columns) {
  Json list = Json::array();
  for (const LayoutColumn& column : columns) {
    Json& entry = list.emplace_back(Json{{"name", column.name}});
    for (const auto& [key, text] : kTexts) {
      if (!(column.*text).empty()) entry[key] = column.*text;
    }
    for (const auto& [key, flag] : kFlags) {
      if (column.*flag) entry[key] = true;
    }
  }
  return list;
}

// Aglet 0.2 stored a name and "varchar(9) latin1_bin".
LayoutColumn ReadPair(const Json& pair) {
  LayoutColumn column{.name = pair.at(0), .type = pair.at(1)};
  const size_t space = column.type.find_last_of(" )");
  if (const std::string last = column.type.substr(space + 1);
      space != std::string::npos && (absl::StrContains(last, '_') || last == "binary")) {
    column.collation = last;
    column.type.resize(space);
  }
  return column;
}

LayoutColumn ReadColumn(const Json& entry) {
  LayoutColumn column{.name = entry.at("name")};
  for (const auto& [key, text] : kTexts) column.*text = entry.value(key, "");
  for (const auto& [key, flag] : kFlags) column.*flag = entry.value(key, false);
  return column;
}

std::vector<LayoutColumn> ReadColumns(const Json& list) {
  std::vector<LayoutColumn> columns;
  for (const Json& entry : list) columns.push_back(entry.is_array() ? ReadPair(entry) : ReadColumn(entry));
  return columns;
}

template <typename Columns>
auto* FindBy(Columns& columns, std::string LayoutColumn::* field, std::string_view name) {
  const auto found = std::ranges::find_if(columns, [&](const LayoutColumn& column) {
    return !name.empty() && absl::EqualsIgnoreCase(column.*field, name);
  });
  return found == columns.end() ? nullptr : &*found;
}

}  // namespace

const LayoutColumn* Shape::Find(std::string_view name) const { return FindBy(columns, &LayoutColumn::name, name); }
LayoutColumn* Shape::Find(std::string_view name) { return FindBy(columns, &LayoutColumn::name, name); }

const LayoutColumn* Shape::FindFeeding(std::string_view declared) const {
  return FindBy(columns, &LayoutColumn::feeds, declared);
}

std::string Shape::Fingerprint() const {
  std::string text;
  for (const LayoutColumn& column : columns) {
    text += fmt::format("{:?} {} {} {};", column.name, column.type, column.collation, column.in_key);
  }
  return text;
}

void Layout::Write(Json& position) const {
  position["columns"] = WriteColumns(columns);
  Json& schema = position["schema"] = {{"collation", collation}};
  if (!retired.empty()) schema["retired"] = retired;
  if (absent) schema["absent"] = true;
  if (seen_created) schema["seen_created"] = true;
  for (const auto& [name, shape, mirrored] : shadows) {
    schema["shadows"].push_back({{"name", name},
                                 {"columns", WriteColumns(shape.columns)},
                                 {"collation", shape.collation},
                                 {"rekeyed", shape.rekeyed},
                                 {"drops_duplicates", shape.drops_duplicates},
                                 {"mirrored", mirrored}});
  }
}

Layout Layout::Read(const Json& position) {
  Layout layout;
  layout.columns = ReadColumns(position.at("columns"));
  const Json schema = position.value("schema", Json::object());
  layout.collation = schema.value("collation", "");
  layout.retired = schema.value("retired", std::vector<std::string>());
  layout.absent = schema.value("absent", false);
  layout.seen_created = schema.value("seen_created", false);
  for (const Json& shadow : schema.value("shadows", Json::array())) {
    layout.shadows.push_back({shadow.at("name"),
                              {ReadColumns(shadow.at("columns")), shadow.at("collation"), shadow.at("rekeyed"),
                               shadow.at("drops_duplicates")},
                              shadow.at("mirrored")});
  }
  return layout;
}

}  // namespace aglet::mysql
