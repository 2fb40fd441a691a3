#include "pipeline/draft.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/overlay.h"
#include "base/secrets.h"
#include "connectors/hudi/option_names.h"
#include "connectors/mysql/binlog/status.h"
#include "connectors/mysql/schema/describe.h"
#include "connectors/registry.h"
#include "hudi/write/committer.h"
#include "pipeline/branch.h"
#include "pipeline/inventory.h"
#include "pipeline/table_plan.h"
#include "sql/sql_text.h"

namespace aglet::pipeline {
namespace {

Status CheckRequest(const DraftRequest& request) {
  Options printed = request.options;
  printed.Set("path", request.path);
  for (const auto& [key, value] : printed.entries()) {
    if (!HoldsSecret(key, value)) continue;
    return Status::Invalid("'", key, "' holds a secret, which would be printed; write ${env:NAME} or ${file:PATH}");
  }
  if (request.options.GetString("hostname", "").find_first_of("@/") != std::string::npos) {
    return Status::Invalid("the host must be a name or an IP address, not a URL");
  }
  for (const std::string& name : {request.database, request.table}) {
    if (absl::StrContains(name, "${")) return Status::Invalid(fmt::format("{:?} would be taken for a reference", name));
  }
  return Status::OK();
}

// So that the job finds its table from any working folder.
std::string Anchored(const std::string& path) {
  const bool is_local = !path.empty() && !absl::StrContains(path, ':');
  return is_local ? std::filesystem::absolute(path).lexically_normal().string() : path;
}

std::string PipelineText(const DraftRequest& request, const std::string& tables, const std::string& excluded) {
  YAML::Node source;
  YAML::Node sink;
  source["type"] = "mysql";
  sink["type"] = "hudi";
  sink["path"] = Anchored(request.path);
  // A TINYINT(1) may hold more than 0 and 1.
  const Options options = Overlay({{"treat-tinyint1-as-boolean.enabled", "false"}}, request.options);
  for (const auto& [key, value] : options.entries()) {
    (hudi::IsKnownOption(key) ? sink["table.properties." + key] : source[key]) = value;
  }
  source["tables"] = tables;
  if (!excluded.empty()) source["tables.exclude"] = excluded;
  YAML::Node file;
  file["source"] = source;
  file["sink"] = sink;
  return YAML::Dump(file) + "\n";
}

// Errors lose their place, which is in a file that the user has not seen.
Result<Definition> Parse(const std::string& yaml) {
  Result<Definition> definition = ParseDefinition(yaml, "");
  if (definition.ok()) return definition;
  const std::string& message = definition.status().message();
  return definition.status().WithMessage(message.substr(message.find(' ') + 1));
}

// Opening the source checks the server's settings, the user's privileges and the table.
Status CheckTables(const TableDefinition& source, const TableDefinition& sink) {
  ARROW_RETURN_NOT_OK(CheckSink({.table = sink}));
  ARROW_RETURN_NOT_OK(OpenSource({.table = source}));
  ARROW_ASSIGN_OR_RAISE(const TableDefinition prepared, PrepareTable(sink));
  const Result<hudi::Table> stored = hudi::OpenTable(prepared);
  if (stored.status().IsKeyError()) return Status::OK();
  ARROW_RETURN_NOT_OK(stored);
  ARROW_ASSIGN_OR_RAISE(const hudi::Ledger ledger, ReadLedger(*stored));
  if (ledger.positions.empty()) {
    Log(LogLevel::kWarning,
        fmt::format("{} exists, and stores no position. To take it over, see docs/guides/from-flink.md",
                    sink.options.GetString("path", "")));
  }
  return Status::OK();
}

// Hudi's names are of ASCII letters, digits and _, and begin with no digit.
std::string StorableName(const std::string& name, const std::vector<Column>& taken) {
  std::string plain = name;
  std::ranges::replace_if(plain, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  if (plain == name && !absl::ascii_isdigit(name[0])) return name;
  if (!absl::ascii_isalpha(plain[0]))
    plain = "column_" + plain.substr(std::min(plain.find_first_not_of('_'), plain.size()));
  std::string unique = plain;
  for (int number = 2; FindAnyCase(taken, unique) != nullptr; ++number) unique = fmt::format("{}{}", plain, number);
  Log(LogLevel::kNotice, fmt::format("Hudi cannot name a column {:?}, so it is stored as {}", name, unique));
  return unique;
}

void CopyColumns(const TableDefinition& source, TableDefinition& sink) {
  sink.columns = source.columns;
  for (Column& column : sink.columns) {
    const bool in_key = std::ranges::count(source.primary_key, column.name) > 0;
    column.name = StorableName(column.name, sink.columns);
    if (in_key) sink.primary_key.push_back(column.name);
  }
}

Result<std::string> DraftScript(const DraftRequest& request, const Definition& definition,
                                mysql::Connection& connection) {
  const Transform copy;
  const TableName id{request.database, request.table};
  const Target target{id, {{id, &copy}}};
  ARROW_ASSIGN_OR_RAISE(const mysql::Shape shape,
                        mysql::DescribeShape(definition.endpoint, id.database, id.table, connection));
  ARROW_ASSIGN_OR_RAISE(Branch branch, Branch::Make(definition, target.inputs[0], shape, {}));
  TableDefinition& source = branch.source;
  source.name = id.table + "_in_mysql";
  TableDefinition sink = DeclareSink(definition, target);
  sink.name = id.table;
  sink.options = Overlay({{"table.type", "MERGE_ON_READ"}}, sink.options);
  sink.options.Set("path", definition.warehouse);
  CopyColumns(source, sink);
  ARROW_RETURN_NOT_OK(CheckTables(source, sink));
  return fmt::format("-- Run this with: aglet -f FILE\n{};\n\n{};\n\nINSERT INTO {} SELECT * FROM {};\n",
                     sql::CreateText(source), sql::CreateText(sink), sql::QuoteName(sink.name),
                     sql::QuoteName(source.name));
}

Status CheckTarget(const Definition& definition, const Target& target) {
  ARROW_ASSIGN_OR_RAISE(const DescribedTarget now, DescribeTarget(definition, target));
  if (now.shapes.empty()) return Status::OK();  // it has just been dropped
  ARROW_ASSIGN_OR_RAISE(const TablePlan plan, PlanTable(definition, now.target, now.shapes, {}, {}));
  return CheckTables(plan.inputs[0].table, plan.sink);
}

Result<std::string> DraftPipeline(const DraftRequest& request, const Definition& definition) {
  ARROW_ASSIGN_OR_RAISE(auto targets, Inventory(definition).ListTargets());
  std::set<std::string> folded;
  for (const auto& [id, target] : targets) folded.insert(absl::AsciiStrToLower(id.Name()));
  const size_t matched = targets.size();
  std::erase_if(targets, [&](const auto& it) { return it.first.database != request.database; });
  if (targets.empty()) {
    return Status::Invalid(fmt::format("the MySQL user sees no table in a database {:?}", request.database));
  }
  const std::string_view mode = folded.size() < targets.size() || targets.size() < matched ? "(?-i)" : "";
  const auto exactly = [&](const std::string& name) { return fmt::format("{}{}", mode, TablePattern::Quote(name)); };

  std::vector<std::string> excluded;
  std::vector<Status> faults;
  for (const auto& [id, target] : targets) {
    const Status fault = Annotate(CheckTarget(definition, target), id.Name());
    if (fault.IsIOError()) return fault;
    if (fault.ok()) continue;
    faults.push_back(fault);
    excluded.push_back(exactly(id.database) + "." + exactly(id.table));
  }
  if (faults.size() == targets.size()) return faults[0];
  for (const Status& fault : faults) Log(LogLevel::kWarning, "left out " + fault.message());
  return "# Run this with: aglet pipeline FILE\n" +
         PipelineText(request, exactly(request.database) + ".\\.*", absl::StrJoin(excluded, ", "));
}

}  // namespace

Result<std::string> DraftJob(const DraftRequest& request) {
  ARROW_RETURN_NOT_OK(CheckRequest(request));
  ARROW_ASSIGN_OR_RAISE(const Definition definition,
                        Parse(PipelineText(request, TablePattern::Quote(request.database) + ".\\.*", "")));
  // So that what is wrong with the server or the user is not laid at some table's door.
  ARROW_ASSIGN_OR_RAISE(const auto connection, mysql::Connection::Open(definition.endpoint));
  if (!ReadsOnce(definition)) {
    ARROW_RETURN_NOT_OK(mysql::CheckBinlogSettings(definition.endpoint, *connection));
    ARROW_RETURN_NOT_OK(mysql::CheckIsLogged(definition.endpoint, {request.database}, *connection));
  }
  return request.table.empty() ? DraftPipeline(request, definition) : DraftScript(request, definition, *connection);
}

}  // namespace aglet::pipeline
