#include "pipeline/definition.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/overlay.h"
#include "base/split_list.h"
#include "catalog/hive/sync_target.h"
#include "connectors/declared_options.h"
#include "connectors/hudi/option_names.h"
#include "connectors/registry.h"
#include "exec/settings.h"
#include "pipeline/yaml_section.h"
#include "storage/access_options.h"

namespace aglet::pipeline {
namespace {

using Names = std::initializer_list<std::string_view>;

bool IsAmong(std::string_view name, Names names) { return std::ranges::count(names, name) > 0; }

Result<std::string> Expanded(const Section& section, const std::string& key) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, section.Require(key));
  const Result<Options> expanded = Options{{key, text}}.ExpandReferences();
  ARROW_RETURN_NOT_OK(section.At(key, expanded.status()));
  return *expanded->Find(key);
}

Result<TablePattern> ReadPattern(const Section& section, const std::string& key) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, Expanded(section, key));
  Result<TablePattern> pattern = TablePattern::Make(text);
  ARROW_RETURN_NOT_OK(section.At(key, Annotate(pattern.status(), key)));
  return pattern;
}

Status RequireType(const Section& section, std::string_view type) {
  ARROW_ASSIGN_OR_RAISE(const std::string given, section.Require("type"));
  if (absl::EqualsIgnoreCase(given, type)) return Status::OK();
  return section.At(
      "type", Status::NotImplemented("the ", section.name, " type '", given, "' is not supported; Aglet has ", type));
}

Status ReadSourceOptions(const Section& section, Definition& definition) {
  // New tables are always picked up, and comments are not carried.
  const Names own = {"type",
                     "name",
                     "tables",
                     "tables.exclude",
                     "metadata.list",
                     "schema-change.enabled",
                     "treat-tinyint1-as-boolean.enabled",
                     "scan.binlog.newly-added-table.enabled",
                     "include-comments.enabled"};
  for (const auto& [key, value] : section.values.entries()) {
    if (IsAmong(key, {"connector", "database-name", "table-name"})) {
      return Status::Invalid("a pipeline has no '", key, "'; it names its tables in tables");
    }
    if (!IsAmong(key, own)) definition.source.Set(key, value);
  }
  ARROW_ASSIGN_OR_RAISE(definition.booleans, section.values.GetBool("treat-tinyint1-as-boolean.enabled", true));
  definition.metadata = SplitList(section.values.GetString("metadata.list", ""));
  for (const std::string& name : definition.metadata) {
    if (IsAmong(name, {"op_ts", "table_name", "database_name", "row_kind"})) continue;
    return Status::Invalid("'metadata.list' may name op_ts, table_name, database_name and row_kind, not ", name);
  }
  ARROW_ASSIGN_OR_RAISE(Options options, definition.source.ExpandReferences());
  options.Set("database-name", "any");
  options.Set("table-name", "any");
  ARROW_ASSIGN_OR_RAISE(const mysql::Settings settings, mysql::ParseSettings(options));
  definition.endpoint = settings.endpoint;
  definition.startup = settings.startup;
  return Status::OK();
}

Status ReadSource(const Section& section, Definition& definition) {
  ARROW_RETURN_NOT_OK(RequireType(section, "mysql"));
  ARROW_RETURN_NOT_OK(section.Locate(ReadSourceOptions(section, definition)));
  ARROW_ASSIGN_OR_RAISE(definition.tables, ReadPattern(section, "tables"));
  if (section.values.Find("tables.exclude")) {
    ARROW_ASSIGN_OR_RAISE(definition.excluded_tables, ReadPattern(section, "tables.exclude"));
  }
  return Status::OK();
}

Status SetTableOption(std::string_view key, const std::string& value, Options& options) {
  const std::string name(hudi::UsualName(key));
  if (IsAmong(name, {"connector", "path", "write.operation", "aglet.overwrite-schema",
                     "hoodie.datasource.write.recordkey.field", "hoodie.datasource.write.partitionpath.field"})) {
    return Status::Invalid("'", key, "' is set by the pipeline, from its path, primary-keys and partition-keys");
  }
  if (!hudi::IsKnownOption(name) && !IsAccessOption(name)) {
    std::vector<hudi::OptionNote> notes;
    ARROW_RETURN_NOT_OK(hudi::NormalizeOptions({{name, value}}, notes));
    return Status::Invalid(notes.empty() ? fmt::format("Hudi has no option '{}'", key) : notes[0].message);
  }
  options.Set(name, name == "hive_sync.enable" ? absl::AsciiStrToLower(value) : value);
  return Status::OK();
}

// The options of CREATE CATALOG, as those of a sync to that catalog.
Status SetCatalog(const Options& catalog, Options& sink) {
  ARROW_ASSIGN_OR_RAISE(const int type, catalog.GetChoice("type", {"hudi", "dlf"}));
  ARROW_ASSIGN_OR_RAISE(const int mode, catalog.GetChoice("mode", {"dfs", "hms"}));
  for (const auto& [key, value] : catalog.entries()) {
    const bool of_dlf = type == 1 && IsDlfCatalogOption(key);
    if (of_dlf || (type == 1 && IsAccessOption(key))) sink.Set(std::string(hive::kDlfPrefix) + key, value);
    if (IsAccessOption(key)) {
      sink.Set(key, value);
    } else if (mode == 1 && IsAmong(key, {"hive.conf.dir", "hive_sync.metastore.uris"})) {
      sink.Set(key == "hive.conf.dir" ? "hive_sync.conf.dir" : key, value);
    } else if (!of_dlf && !IsAmong(key, {"type", "mode"})) {
      return Status::Invalid("'", key, "' is not an option of this kind of catalog");
    }
  }
  if (type == 1 || mode == 1) sink.Set("hive_sync.enable", "true");
  return Status::OK();
}

// Their values, on a table that has whichever columns they name.
Status CheckTableOptions(const Definition& definition, const Options& own) {
  TableDefinition table{.name = "any", .columns = {{"id", {TypeKind::kInt}}}, .primary_key = {"id"}};
  table.options = Overlay(definition.sink, own);
  table.options.Set("connector", "hudi");
  table.options.Set("path", definition.warehouse);
  return CheckSink({.table = std::move(table)});
}

Status ReadSinkOptions(const Section& section, Definition& definition) {
  definition.sink = {{"write.precombine.field", "no_precombine"}};
  Options catalog;
  for (const auto& [full_key, value] : section.values.entries()) {
    std::string_view key = full_key;
    if (absl::ConsumePrefix(&key, "catalog.properties.")) {
      catalog.Set(std::string(key), value);
    } else if (absl::ConsumePrefix(&key, "table.properties.") || IsAmong(key, {"hoodie.table.type", "index.type"})) {
      if (IsAmong(hudi::UsualName(key), {"hive_sync.table", "hoodie.table.name"})) {
        return Status::Invalid("'", key, "' would give every table one name; rename tables by a route");
      }
      ARROW_RETURN_NOT_OK(SetTableOption(key, value, definition.sink));
    } else if (!IsAmong(key, {"type", "name", "path", "include.schema.changes", "exclude.schema.changes"})) {
      return Status::Invalid("sink has no key '", key, "'; Hudi's options start with table.properties.");
    }
  }
  ARROW_RETURN_NOT_OK(SetCatalog(catalog, definition.sink));
  return CheckTableOptions(definition, {});
}

Status ReadSink(const Section& section, Definition& definition) {
  ARROW_RETURN_NOT_OK(RequireType(section, "hudi"));
  ARROW_ASSIGN_OR_RAISE(definition.warehouse, section.Require("path"));
  ARROW_ASSIGN_OR_RAISE(const std::string path, Expanded(section, "path"));
  if (path.empty()) return section.At("path", Status::Invalid("'path' is empty"));
  return section.Locate(ReadSinkOptions(section, definition));
}

// A word stands for every kind of change that has it in its name.
Result<std::set<std::string_view>> ReadChangeKinds(const Section& sink, std::string_view key) {
  const Names kinds = {"add.column",    "alter.column.type", "create.table",   "drop.column",
                       "rename.column", "drop.table",        "truncate.table", "alter.table.comment"};
  std::set<std::string_view> chosen;
  for (const std::string& word : SplitList(sink.values.GetString(key, ""))) {
    const auto is_meant = [&](std::string_view kind) {
      return word == "all" || absl::StrContains(fmt::format(".{}.", kind), fmt::format(".{}.", word));
    };
    if (std::ranges::none_of(kinds, is_meant)) {
      return sink.At(key, Status::Invalid("'", word, "' is not a kind of schema change, such as add.column"));
    }
    std::ranges::copy_if(kinds, std::inserter(chosen, chosen.end()), is_meant);
  }
  return chosen;
}

Result<SchemaRules> ReadRules(const Section& source, const Section& sink, const Section& pipeline) {
  enum Behavior { kLenient, kEvolve, kTryEvolve, kIgnore, kException };
  const Result<int> behavior =
      pipeline.values.GetChoice("schema.change.behavior", {"lenient", "evolve", "try_evolve", "ignore", "exception"});
  ARROW_RETURN_NOT_OK(pipeline.Locate(behavior.status()));
  const Result<bool> enabled = source.values.GetBool("schema-change.enabled", true);
  ARROW_RETURN_NOT_OK(source.Locate(enabled.status()));
  ARROW_ASSIGN_OR_RAISE(const auto included, ReadChangeKinds(sink, "include.schema.changes"));
  ARROW_ASSIGN_OR_RAISE(const auto excluded, ReadChangeKinds(sink, "exclude.schema.changes"));
  if (excluded.contains("create.table")) {
    return sink.At("exclude.schema.changes", Status::NotImplemented("excluding create.table is not supported"));
  }
  const auto carries = [&](std::string_view kind) {
    return *enabled && *behavior != kIgnore && !excluded.contains(kind) &&
           (included.empty() || included.contains(kind));
  };
  SchemaRules rules{.forbids_changes = *behavior == kException,
                    .adds_columns = carries("add.column"),
                    .changes_types = carries("alter.column.type"),
                    .drops_columns = *behavior != kLenient && carries("drop.column") && carries("rename.column")};
  if (!carries("truncate.table")) {
    rules.removal = SchemaRules::Removal::kKeepRows;
  } else if (*behavior == kEvolve || *behavior == kTryEvolve ||
             (*behavior == kLenient && included.contains("truncate.table"))) {
    rules.removal = SchemaRules::Removal::kFollow;
  }
  return rules;
}

Status ReadSettings(const Section& section, Definition& definition) {
  // These name or tune Flink's job.
  const Names idle = {"name",
                      "parallelism",
                      "schema.operator.uid",
                      "operator.uid.prefix",
                      "schema-operator.rpc-timeout",
                      "sink.partitioning.strategy",
                      "schema.change.behavior",
                      "route-mode"};
  for (const auto& [full_key, value] : section.values.entries()) {
    std::string_view key = full_key;
    if (IsAmong(key, idle)) continue;
    if (key.starts_with("user-defined-function") || key.starts_with("model") || key.starts_with("transform.")) {
      return Status::NotImplemented("'", key, "' is not supported");
    }
    if (key == "local-time-zone") key = "table.local-time-zone";
    if (!absl::ConsumePrefix(&key, "flink-conf.") &&
        !IsAmong(key, {"table.local-time-zone", "execution.runtime-mode", "execution.checkpointing.interval",
                       "aglet.memory", "aglet.threads"})) {
      return Status::Invalid("pipeline has no key '", key, "'");
    }
    const Status valid = exec::Settings::From({{std::string(key), value}}).status();
    if (!valid.ok()) return Annotate(valid, fmt::format("'{}'", full_key));
    definition.settings.Set(std::string(key), value);
  }
  ARROW_ASSIGN_OR_RAISE(const int mode, section.values.GetChoice("route-mode", {"ALL_MATCH", "FIRST_MATCH"}));
  definition.first_route_only = mode == 1;
  return Status::OK();
}

Result<Route> ReadRoute(const Section& section) {
  ARROW_RETURN_NOT_OK(section.AllowOnly({"source-table", "sink-table", "replace-symbol", "description"}));
  ARROW_ASSIGN_OR_RAISE(TablePattern source, ReadPattern(section, "source-table"));
  ARROW_ASSIGN_OR_RAISE(const std::string sink, Expanded(section, "sink-table"));
  const std::vector<std::string> parts = absl::StrSplit(sink, '.');
  if (parts.size() > 2 || std::ranges::count(parts, "") > 0) {
    return section.At("sink-table", Status::Invalid("'sink-table' must be database.table"));
  }
  return Route{std::move(source),
               {parts.size() == 2 ? parts[0] : "", parts.back()},
               section.values.GetString("replace-symbol", "")};
}

Status ReadTableOptions(const Options& values, const Definition& definition, Options& options) {
  const std::string delimiter = values.GetString("table-options.delimiter", ",");
  for (const std::string& pair : SplitList(values.GetString("table-options", ""), delimiter)) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) return Status::Invalid("table-options must be key=value", delimiter, "key=value");
    const std::string_view key = absl::StripAsciiWhitespace(std::string_view(pair).substr(0, equals));
    const std::string value(absl::StripAsciiWhitespace(std::string_view(pair).substr(equals + 1)));
    if (key != "comment") ARROW_RETURN_NOT_OK(SetTableOption(key, value, options));
  }
  return CheckTableOptions(definition, options);
}

Result<TransformRule> ReadTransform(const Section& section, const Definition& definition) {
  const Options& values = section.values;
  if (values.Find("converter-after-transform")) {
    return section.Locate(Status::NotImplemented("'converter-after-transform' is not supported"));
  }
  ARROW_RETURN_NOT_OK(section.AllowOnly({"source-table", "projection", "filter", "primary-keys", "partition-keys",
                                         "table-options", "table-options.delimiter", "description"}));
  ARROW_ASSIGN_OR_RAISE(TablePattern source, ReadPattern(section, "source-table"));
  Transform transform{.place = section.place,
                      .primary_key = SplitList(values.GetString("primary-keys", "")),
                      .partition_keys = SplitList(values.GetString("partition-keys", ""))};
  if (const std::string text = values.GetString("projection", ""); !text.empty()) {
    ARROW_RETURN_NOT_OK(section.At("projection", Annotate(transform.SetProjection(text), "projection")));
  }
  if (const std::string text = values.GetString("filter", ""); !text.empty()) {
    ARROW_RETURN_NOT_OK(section.At("filter", Annotate(transform.SetFilter(text), "filter")));
  }
  ARROW_RETURN_NOT_OK(section.At("table-options", ReadTableOptions(values, definition, transform.table_options)));
  return TransformRule{std::move(source), std::move(transform)};
}

}  // namespace

Result<Definition> ParseDefinition(std::string_view yaml, const std::string& file) {
  ARROW_ASSIGN_OR_RAISE(Sections sections, ReadSections(yaml, file));
  for (const auto& [name, list] : sections) {
    if (IsAmong(name, {"route", "transform"}) || list.empty()) continue;
    if (!IsAmong(name, {"source", "sink", "pipeline"})) {
      return Status::Invalid(list[0].place, ": there is no section '", name,
                             "'; a pipeline has source, sink, route, transform and pipeline");
    }
    if (list.size() > 1) return Status::NotImplemented(list[1].place, ": a pipeline has one ", name);
  }
  for (const char* name : {"source", "sink"}) {
    if (sections[name].empty()) return Status::Invalid(file, ": the section '", name, "' is missing");
  }
  sections["pipeline"].resize(1);
  const Section& source = sections["source"][0];
  const Section& sink = sections["sink"][0];
  const Section& pipeline = sections["pipeline"][0];

  Definition definition;
  ARROW_RETURN_NOT_OK(ReadSource(source, definition));
  ARROW_RETURN_NOT_OK(ReadSink(sink, definition));
  ARROW_RETURN_NOT_OK(pipeline.Locate(ReadSettings(pipeline, definition)));
  ARROW_ASSIGN_OR_RAISE(definition.rules, ReadRules(source, sink, pipeline));
  for (const Section& section : sections["route"]) {
    if (section.places.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(Route route, ReadRoute(section));
    definition.routes.push_back(std::move(route));
  }
  for (const Section& section : sections["transform"]) {
    if (section.places.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(TransformRule rule, ReadTransform(section, definition));
    definition.transforms.push_back(std::move(rule));
  }
  return definition;
}

}  // namespace aglet::pipeline
