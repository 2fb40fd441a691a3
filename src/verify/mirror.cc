#include "verify/mirror.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/overlay.h"
#include "client/rehearsal.h"
#include "client/task_check.h"
#include "connectors/hudi/option_names.h"
#include "connectors/hudi/settings.h"
#include "sql/parser.h"
#include "sql/plan_walk.h"

namespace aglet::verify {
namespace {

using sql::PlanNode;

Status Refuse(std::string_view what) { return Status::NotImplemented("it cannot be compared, because ", what); }

std::string_view StepName(const PlanNode& node) {
  if (node.As<sql::Join>()) return "a join or subquery";
  if (node.As<sql::Aggregate>()) return "GROUP BY, DISTINCT or an aggregate";
  if (node.As<sql::SetOperation>()) return "UNION, INTERSECT or EXCEPT";
  if (node.As<sql::Unnest>()) return "UNNEST";
  if (node.As<sql::Values>()) return "VALUES";
  if (node.As<sql::Sort>() || node.As<sql::Limit>()) return "ORDER BY or LIMIT";
  return node.As<sql::TopRows>() || node.As<sql::Over>() ? "OVER" : "a time window";
}

// For each of the node's columns, whether computing it again from the same source row may give another value.
Result<std::vector<bool>> FindVolatile(const PlanNode& node) {
  std::vector<bool> columns;
  if (const auto* scan = node.As<sql::Scan>()) {
    const std::string connector = scan->table.options.GetString("connector", "");
    if (connector != "mysql-cdc" && connector != "jdbc") return Refuse("it reads '" + connector + "', not MySQL");
    for (const int column : scan->columns) {
      const int64_t metadata = column - std::ssize(scan->table.columns);
      columns.push_back(metadata >= 0 && !scan->table.metadata[metadata].key.ends_with("_name"));
    }
    return columns;
  }
  if (!node.As<sql::Project>() && !node.As<sql::Filter>()) return Refuse("it has " + std::string(StepName(node)));
  ARROW_ASSIGN_OR_RAISE(std::vector<bool> input, FindVolatile(node.inputs[0]));
  for (const sql::Expression& expression : sql::ExpressionsOf(node)) {
    if (sql::HasSubquery(expression)) return Refuse("it has a subquery");
    columns.push_back(!sql::IsDeterministic(expression) ||
                      !sql::ReadsOnly(expression, [&](int column) { return !input[column]; }));
  }
  if (node.As<sql::Project>()) return columns;
  if (columns[0]) return Refuse("its WHERE depends on the time, on chance or on the kind of change");
  return input;
}

bool IsSameFolder(const Storage& one, const Storage& other) {
  std::error_code ignored;
  return one.location() == other.location() ||
         (!one.traits().remote && std::filesystem::equivalent(one.location(), other.location(), ignored));
}

// Nothing if the task writes elsewhere.
Result<std::optional<Mirror>> AsMirror(const Request& request, const Task& task) {
  const std::optional<sql::InsertTarget>& target = task.spec.plan.target;
  if (!target) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const TableDefinition table, PrepareTable(target->table));
  if (table.options.Find("connector") != "hudi") return std::nullopt;
  std::vector<hudi::OptionNote> unheeded;
  ARROW_ASSIGN_OR_RAISE(const Options options, hudi::NormalizeOptions(table.options, unheeded));
  ARROW_ASSIGN_OR_RAISE(const std::string path, options.Require("path"));
  Mirror mirror{.plan = task.spec.plan};
  ARROW_ASSIGN_OR_RAISE(mirror.storage, OpenStorage(path, options));
  ARROW_ASSIGN_OR_RAISE(const auto wanted, OpenStorage(request.path, options));
  if (!IsSameFolder(*wanted, *mirror.storage)) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(mirror.declared, hudi::ParseDeclaration(table, options));
  ARROW_ASSIGN_OR_RAISE(const hudi::ServiceOptions services, hudi::ParseServiceOptions(options));
  mirror.files = services.files;
  return mirror;
}

Status CheckComparable(Mirror& mirror) {
  if (mirror.plan.target->static_partition) return Refuse("it fills only one PARTITION");
  ARROW_ASSIGN_OR_RAISE(const std::vector<bool> is_volatile, FindVolatile(mirror.plan.query));
  for (size_t column = 0; column < is_volatile.size(); ++column) {
    if (is_volatile[column]) mirror.volatile_columns.push_back(mirror.plan.target->table.columns[column].name);
  }
  for (const std::string& name : SinkKey(mirror.plan.target->table)) {
    if (std::ranges::count(mirror.volatile_columns, name) == 0) continue;
    return Refuse("the key column `" + name + "` depends on the time or on chance");
  }
  return Status::OK();
}

}  // namespace

Result<exec::Settings> SettingsOf(const Request& request, const Options& keys) {
  return exec::Settings::From(Overlay(keys, request.overrides));
}

Result<Mirror> FindMirror(const Request& request) {
  Environment environment{.default_keys = request.settings};
  ARROW_RETURN_NOT_OK(environment.Apply(request.settings));
  std::vector<Mirror> found;
  Status unknown;  // why some INSERT's table could not be told
  Rehearsal rehearsal(environment, [&](const sql::Script& script, const Task& task) {
    Result<std::optional<Mirror>> mirror = AsMirror(request, task);
    const std::string place = PlaceOf(script, task.span, task.spec.name);
    unknown &= Annotate(mirror.status(), place);
    if (!mirror.ok() || !*mirror) return Status::OK();
    found.push_back(**std::move(mirror));
    found.back().place = place;
    return SettingsOf(request, rehearsal.environment().set_keys).Value(&found.back().settings);
  });
  for (const std::string& text : request.scripts) {
    const sql::Script script(text);
    ARROW_ASSIGN_OR_RAISE(const auto statements, sql::Parse(script));
    for (const sql::ast::Statement& statement : statements) {
      if (std::holds_alternative<sql::ast::Quit>(statement.body)) break;
      ARROW_RETURN_NOT_OK(rehearsal.Play(script, statement));
    }
  }
  if (found.empty()) return unknown.ok() ? Status::Invalid("the script has no INSERT into ", request.path) : unknown;
  if (found.size() > 1) {
    const auto place = [](std::string* out, const Mirror& mirror) { *out += mirror.place; };
    return Status::NotImplemented("a table that several statements write cannot be compared: ",
                                  absl::StrJoin(found, "; ", place));
  }
  ARROW_RETURN_NOT_OK(Annotate(CheckComparable(found[0]), found[0].place));
  return std::move(found[0]);
}

}  // namespace aglet::verify
