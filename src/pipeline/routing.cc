// RouteTables.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pipeline/definition.h"

namespace aglet::pipeline {
namespace {

std::string Substitute(std::string_view text, const Route& route, const TableName& source,
                       const std::vector<std::string>& groups) {
  if (!route.replace_symbol.empty()) return absl::StrReplaceAll(text, {{route.replace_symbol, source.table}});
  std::string name;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t group = text[i] == '$' && i + 1 < text.size() ? text[i + 1] - '0' : groups.size();
    const bool refers = group < std::min<size_t>(groups.size(), 10);
    name += refers ? std::string_view(groups[group]) : text.substr(i, 1);
    i += refers ? 1 : 0;
  }
  return name;
}

std::set<TableName> SinksOf(const Definition& definition, const TableName& source) {
  std::set<TableName> sinks;
  for (const Route& route : definition.routes) {
    const auto groups = route.source.Match(source);
    if (!groups) continue;
    const auto& [database, table] = route.sink;
    sinks.insert({database.empty() ? source.database : Substitute(database, route, source, *groups),
                  Substitute(table, route, source, *groups)});
    if (definition.first_route_only) break;
  }
  if (sinks.empty()) sinks.insert(source);
  return sinks;
}

// A name is one folder under the warehouse, in a path that may be a URI and has its ${...} expanded.
bool IsFolderName(std::string_view name) {
  const auto is_special = [](char c) { return absl::ascii_iscntrl(c) || absl::StrContains("/\\?#%*{}:", c); };
  return !name.empty() && !name.starts_with('.') && std::ranges::none_of(name, is_special);
}

}  // namespace

std::map<TableName, Target> RouteTables(const Definition& definition, const std::vector<TableName>& tables) {
  static const Transform kCopy;
  std::map<TableName, Target> targets;
  for (const TableName& source : std::set(tables.begin(), tables.end())) {
    if (!definition.tables->Matches(source)) continue;
    if (definition.excluded_tables && definition.excluded_tables->Matches(source)) continue;
    const auto rule =
        std::ranges::find_if(definition.transforms, [&](const TransformRule& it) { return it.source.Matches(source); });
    for (const TableName& sink : SinksOf(definition, source)) {
      Target& target = targets[sink];
      target.id = sink;
      target.inputs.push_back({source, rule == definition.transforms.end() ? &kCopy : &rule->transform});
      if (absl::StrContains(source.Name(), "${")) {
        target.problem =
            fmt::format("{:?} would be taken for a reference; leave it out by tables.exclude", source.Name());
      }
    }
  }
  std::map<std::string, int> spellings;
  for (const auto& [id, target] : targets) ++spellings[absl::AsciiStrToLower(id.Name())];
  const bool is_synced = definition.sink.Find("hive_sync.enable") == "true";
  for (auto& [id, target] : targets) {
    if (!IsFolderName(id.database) || !IsFolderName(id.table)) {
      target.problem = "that cannot be a folder's name; give it another by a route";
    } else if (is_synced && spellings[absl::AsciiStrToLower(id.Name())] > 1) {
      target.problem = "Hive cannot tell it from another that differs only in letter case; rename one by a route";
    }
  }
  return targets;
}

}  // namespace aglet::pipeline
