#include "client/shipped_insert.h"

#include <absl/strings/match.h>

#include <filesystem>
#include <map>
#include <utility>

#include "base/fleet.h"
#include "base/time_zone.h"
#include "connectors/registry.h"
#include "sql/parser.h"

namespace aglet {

// Both ends are the same release, so these need not last as stored forms must.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TablePath, catalog, database, name)
void to_json(nlohmann::json& json, const Column& column);
void from_json(const nlohmann::json& json, Column& column);
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SqlType, kind, precision, scale, nullable, children)
void to_json(nlohmann::json& json, const Column& column) { json = std::pair(column.name, column.type); }
void from_json(const nlohmann::json& json, Column& column) { column = {json.at(0), json.at(1)}; }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ComputedColumn, position, name, expression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MetadataColumn, position, column, key, is_virtual)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WatermarkDefinition, column, expression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ViewDefinition, name, columns, query, query_columns, catalog, database)

// Without the options, which binding does not read.
void to_json(nlohmann::json& json, const TableDefinition& table) {
  json = std::tie(table.name, table.columns, table.primary_key, table.partition_keys, table.computed, table.metadata);
  if (table.watermark) json.push_back(*table.watermark);
}

void from_json(const nlohmann::json& json, TableDefinition& table) {
  table = {json.at(0), json.at(1), json.at(2), json.at(3), {}, json.at(4), json.at(5)};
  if (json.size() > 6) table.watermark = json[6].get<WatermarkDefinition>();
}

namespace {

using Json = nlohmann::json;
using Tables = std::map<TablePath, TableDefinition>;
using Views = std::map<TablePath, ViewDefinition>;

constexpr char kZoneKey[] = "table.local-time-zone";

// Notes the tables that the binder finds in a catalog.
class WatchedCatalog final : public Catalog {
 public:
  WatchedCatalog(std::shared_ptr<Catalog> inner, std::string name, Tables& found)
      : inner_(std::move(inner)), name_(std::move(name)), found_(found) {}

  Result<std::optional<TableDefinition>> FindTable(const std::string& database, const std::string& table) override {
    ARROW_ASSIGN_OR_RAISE(auto definition, inner_->FindTable(database, table));
    if (definition) found_[{name_, database, table}] = *definition;
    return definition;
  }

  std::string default_database() const override { return inner_->default_database(); }
  Result<std::vector<std::string>> ListDatabases() override { return unused_; }
  Result<std::optional<DatabaseDefinition>> FindDatabase(const std::string&) override { return unused_; }
  Status CreateDatabase(const DatabaseDefinition&) override { return unused_; }
  Status DropDatabase(const std::string&, bool) override { return unused_; }
  Result<std::vector<std::string>> ListTables(const std::string&) override { return unused_; }
  Status CreateTable(const std::string&, const TableDefinition&) override { return unused_; }
  Result<bool> Holds(const std::string&, const TableDefinition&) override { return unused_; }
  Status AlterTable(const std::string&, const std::string&, const TableDefinition&) override { return unused_; }
  Status DropTable(const std::string&, const std::string&) override { return unused_; }
  Result<std::vector<std::string>> ListPartitions(const std::string&, const std::string&) override { return unused_; }

 private:
  const Status unused_ = Status::NotImplemented("only tables can be looked up here");
  std::shared_ptr<Catalog> inner_;
  std::string name_;
  Tables& found_;
};

// Nothing if the text is of another statement.
Result<std::optional<sql::Plan>> Bind(std::string_view text, const Catalogs& catalogs, const exec::Settings& settings,
                                      std::optional<TimePoint> start) {
  const sql::Script script(text);
  ARROW_ASSIGN_OR_RAISE(const auto statements, sql::Parse(script));
  const sql::BindContext context{
      script, catalogs, {settings.runtime.time_zone, start, settings.legacy_cast, catalogs.current_database}};
  const auto& body = statements.at(0).body;
  if (const auto* insert = std::get_if<sql::ast::Insert>(&body)) return sql::BindInsert(context, *insert);
  const auto* create = std::get_if<sql::ast::CreateTable>(&body);
  if (create == nullptr) return std::nullopt;
  return sql::BindInsert(context, {.target = {create->name}, .query = *create->query});
}

Result<Json> ShipOptions(const TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(TableDefinition prepared, PrepareTable(table));
  // An executor works in another folder.
  if (const auto path = prepared.options.Find("path");
      path && !path->starts_with("file:") && !absl::StrContains(*path, "://")) {
    std::error_code error;
    prepared.options.Set("path", std::filesystem::absolute(*path, error));
  }
  return Json::array({prepared.options.entries(), prepared.inherited.entries()});
}

void ReceiveOptions(const Json& shipped, TableDefinition& table) {
  table.options = OptionsFromJson(shipped.at(0));
  table.inherited = OptionsFromJson(shipped.at(1));
}

sql::Scan& OnlyScan(sql::PlanNode& node) {
  return node.inputs.empty() ? std::get<sql::Scan>(node.step) : OnlyScan(node.inputs[0]);
}

}  // namespace

Result<Json> ShipInsert(const StatementContext& context, const Task& task) {
  const exec::JobSpec& spec = task.spec;
  const Environment& environment = context.environment;
  const std::string_view text = context.script.TextOf(task.span);
  Catalogs catalogs = environment.catalogs;
  Tables tables;
  for (auto& [name, entry] : catalogs.by_name)
    entry.catalog = std::make_shared<WatchedCatalog>(entry.catalog, name, tables);
  ARROW_ASSIGN_OR_RAISE(const auto plan, Bind(text, catalogs, spec.settings, task.query_start));
  if (!plan) return Json();
  // To an executor all are temporary. One that is so here has hidden any other of its name.
  tables.insert(catalogs.temporary_tables.begin(), catalogs.temporary_tables.end());
  catalogs.temporary_views.merge(catalogs.views);

  Options keys;
  for (const std::string_view key : exec::SettingKeys()) {
    if (const auto value = environment.set_keys.Find(key)) keys.Set(std::string(key), *value);
  }
  if (keys.GetString(kZoneKey, "default") == "default") keys.Set(kZoneKey, LocalZoneName().value_or("default"));
  Json shipped = {{"name", spec.name},
                  {"text", text},
                  {"catalog", catalogs.current_catalog},
                  {"database", catalogs.current_database},
                  {"tables", tables},
                  {"views", catalogs.temporary_views},
                  {"keys", keys.entries()},
                  {"zone", FingerprintOf(spec.settings.runtime.time_zone)}};
  if (task.query_start) shipped["start"] = task.query_start->time_since_epoch().count();
  ARROW_ASSIGN_OR_RAISE(shipped["target"], ShipOptions(spec.plan.target->table));
  if (const auto* scan = spec.plan.query.Find<sql::Scan>()) {
    ARROW_ASSIGN_OR_RAISE(shipped["source"], ShipOptions(scan->table));
  }
  return shipped;
}

Result<exec::JobSpec> ReceiveInsert(const Json& shipped) {
  exec::JobSpec spec{.name = shipped.at("name"), .open_source = OpenSource};
  ARROW_ASSIGN_OR_RAISE(spec.settings, exec::Settings::From(OptionsFromJson(shipped.at("keys"))));
  if (shipped.at("zone") != FingerprintOf(spec.settings.runtime.time_zone)) {
    return Status::Invalid("this executor does not have the driver's time zone; SET '", kZoneKey,
                           "' to one that both know");
  }
  const Catalogs catalogs{.current_catalog = shipped.at("catalog"),
                          .current_database = shipped.at("database"),
                          .temporary_tables = shipped.at("tables").get<Tables>(),
                          .temporary_views = shipped.at("views").get<Views>()};
  std::optional<TimePoint> start;
  if (shipped.contains("start")) start = TimePoint(Duration(shipped["start"].get<int64_t>()));
  ARROW_ASSIGN_OR_RAISE(auto plan, Bind(shipped.at("text").get<std::string>(), catalogs, spec.settings, start));
  spec.plan = std::move(plan).value();
  ReceiveOptions(shipped.at("target"), spec.plan.target->table);
  ReceiveOptions(shipped.at("source"), OnlyScan(spec.plan.query).table);
  return spec;
}

}  // namespace aglet
