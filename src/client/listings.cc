#include "client/listings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "client/definitions.h"
#include "sql/expression_binder.h"
#include "sql/like_pattern.h"
#include "sql/query/aggregate_functions.h"
#include "sql/secrets.h"
#include "sql/sql_text.h"

namespace aglet {
namespace {

namespace ast = sql::ast;
using Kind = ast::Show::Kind;
using sql::Value;

struct Listing {
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows;
};

Column TextColumn(std::string name) { return {std::move(name), {TypeKind::kVarchar, SqlType::kUnlimited}}; }
Value TextOrNull(std::string text) { return text.empty() ? Value() : Value{std::move(text)}; }

template <typename Names>
Listing ListOf(std::string heading, const Names& names) {
  Listing listing{{TextColumn(std::move(heading))}};
  for (const auto& name : names) listing.rows.push_back({{std::string(name)}});
  return listing;
}

Status Give(const StatementContext& context, const Listing& listing, ResultHeader::Layout layout) {
  arrow::ArrayVector arrays;
  for (const Column& column : listing.columns) {
    std::vector<Value> values;
    values.reserve(listing.rows.size());
    for (const auto& row : listing.rows) values.push_back(row[arrays.size()]);
    ARROW_ASSIGN_OR_RAISE(auto array, sql::ToArray(values, column.type));
    arrays.push_back(std::move(array));
  }
  constexpr int kUncut = 1 << 20;
  ARROW_RETURN_NOT_OK(context.handler.Begin({.columns = listing.columns,
                                             .time_zone = context.environment.settings.runtime.time_zone,
                                             .max_column_width = kUncut,
                                             .layout = layout}));
  ARROW_RETURN_NOT_OK(context.handler.Rows(
      {arrow::RecordBatch::Make(ToArrowSchema(listing.columns), std::ssize(listing.rows), std::move(arrays))}));
  return context.handler.End();
}

bool Matches(const std::string& name, const ast::Show::Pattern& pattern) {
  const auto fold = [&](const std::string& text) { return pattern.ignores_case ? absl::AsciiStrToLower(text) : text; };
  return sql::LikePattern(fold(pattern.text), '\\').Matches(fold(name)) != pattern.negated;
}

Result<Listing> ListDatabases(const StatementContext& context, const ast::Show& show) {
  const std::string& name = show.subject ? show.subject->parts[0] : context.environment.catalogs.current_catalog;
  ARROW_ASSIGN_OR_RAISE(const Catalogs::Entry* entry, sql::BindCatalog(context.binding(), name, context.span));
  auto names = entry->catalog->ListDatabases();
  ARROW_RETURN_NOT_OK(context.script.Locate(context.span, names.status()));
  std::ranges::sort(*names);
  return ListOf("database name", *names);
}

Result<Listing> ListTables(const StatementContext& context, const ast::Show& show) {
  const Catalogs& catalogs = context.environment.catalogs;
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace database,
                        BindDatabase(context, show.subject.value_or(ast::TableName{{catalogs.current_database}})));
  auto names = sql::ListTablesAndViews(catalogs, database);
  ARROW_RETURN_NOT_OK(context.script.Locate(context.span, names.status()));
  if (show.kind == Kind::kTables) return ListOf("table name", *names);
  std::erase_if(*names, [&](const std::string& name) {
    const TablePath path{database.catalog_name, database.database, name};
    return !catalogs.views.contains(path) && !catalogs.temporary_views.contains(path);
  });
  return ListOf("view name", *names);
}

Result<Listing> ListColumns(const StatementContext& context, const ast::TableName& name) {
  ARROW_ASSIGN_OR_RAISE(const sql::BoundTable bound, sql::BindTable(context.binding(), name));
  const TableDefinition& table = bound.definition;
  const auto columns = sql::BindTableColumns(context.binding(), table);
  ARROW_RETURN_NOT_OK(context.script.Locate(name.span, columns.status()));
  Listing listing{{TextColumn("name"), TextColumn("type"), Column{"null", {TypeKind::kBoolean}}, TextColumn("key"),
                   TextColumn("extras"), TextColumn("watermark")}};
  if (!table.column_comments.empty()) listing.columns.push_back(TextColumn("comment"));
  for (const sql::ColumnPlace& place : sql::DeclaredColumns(table)) {
    const auto& [column, time] = (*columns)[listing.rows.size()];
    const auto comment = table.column_comments.find(place.name);
    const char* attribute = !time ? "" : time == sql::TimeKind::kEvent ? " *ROWTIME*" : " *PROCTIME*";
    std::string extras;
    if (place.kind == sql::ColumnPlace::Kind::kComputed) extras = "AS " + table.computed[place.index].expression;
    if (place.kind == sql::ColumnPlace::Kind::kMetadata) extras = sql::MetadataText(table.metadata[place.index]);
    const bool in_key = std::ranges::count(table.primary_key, place.name) > 0;
    listing.rows.push_back(
        {{place.name},
         {sql::TypeText(column.type) + attribute},
         {int64_t{column.type.nullable ? 1 : 0}},
         TextOrNull(in_key ? "PRI(" + absl::StrJoin(table.primary_key, ", ") + ")" : ""),
         TextOrNull(extras),
         TextOrNull(table.watermark && table.watermark->column == place.name ? table.watermark->expression : ""),
         TextOrNull(comment == table.column_comments.end() ? "" : comment->second)});
  }
  return listing;
}

Result<Listing> ListPartitions(const StatementContext& context, const ast::Show& show) {
  const sql::Span span = show.subject->span;
  ARROW_ASSIGN_OR_RAISE(const sql::BoundTable table, sql::BindTable(context.binding(), *show.subject));
  const sql::TablePlace& place = table.place;
  if (place.catalog == nullptr || context.environment.catalogs.by_name.at(place.catalog_name).in_memory)
    return context.script.Unsupported(span, "SHOW PARTITIONS outside a Hudi or DLF catalog");
  auto partitions = place.catalog->ListPartitions(place.database, place.table);
  ARROW_RETURN_NOT_OK(context.script.Locate(span, partitions.status()));
  for (const auto& [column, value] : show.partition) {
    if (std::ranges::count(table.definition.partition_keys, column.text) == 0)
      return context.script.Invalid(column.span, "`" + column.text + "` is not a partition column");
    const std::string wanted = fmt::format("/{}={}/", column.text, value);
    std::erase_if(*partitions,
                  [&](const std::string& it) { return ("/" + it + "/").find(wanted) == std::string::npos; });
  }
  std::ranges::sort(*partitions);
  return ListOf("partition name", *partitions);
}

Result<Listing> ListCreation(const StatementContext& context, const ast::Show& show) {
  ARROW_ASSIGN_OR_RAISE(const sql::BoundTable table, sql::BindTable(context.binding(), *show.subject));
  if ((table.view != nullptr) != (show.kind == Kind::kCreateView)) {
    return context.script.Invalid(show.subject->span, table.view ? "this is a view; use SHOW CREATE VIEW"
                                                                 : "this is a table; use SHOW CREATE TABLE");
  }
  const bool temporary = table.place.catalog == nullptr;
  return ListOf("result", std::array{table.view ? sql::CreateText(table.place.path(), table.view->definition, temporary)
                                                : sql::CreateText(table.place.path(), table.definition, temporary)});
}

Listing ListJobs(const StatementContext& context) {
  Listing listing{{TextColumn("job id"), TextColumn("job name"), TextColumn("status"),
                   Column{"start time", {TypeKind::kTimestampLtz, 3}}, Column{"rows committed", {TypeKind::kBigInt}}}};
  for (const JobInfo& job : context.jobs.List()) {
    const char* status = job.failed ? "FAILED" : job.progress.ended ? "FINISHED" : "RUNNING";
    listing.rows.push_back({{std::to_string(job.id)},
                            {job.name},
                            {std::string(status)},
                            {int64_t{job.started.time_since_epoch().count()}},
                            {job.progress.rows_committed}});
  }
  return listing;
}

Listing ListSettings(const Options& keys) {
  Listing listing{{TextColumn("key"), TextColumn("value")}};
  for (const auto& [key, value] : keys.entries()) listing.rows.push_back({{key}, {sql::MaskOption(key, value)}});
  return listing;
}

Result<Listing> List(const StatementContext& context, const ast::Show& show) {
  const Catalogs& catalogs = context.environment.catalogs;
  const std::vector<std::string> none;
  switch (show.kind) {
    case Kind::kCatalogs: return ListOf("catalog name", std::views::keys(catalogs.by_name));
    case Kind::kCurrentCatalog: return ListOf("current catalog name", std::array{catalogs.current_catalog});
    case Kind::kDatabases: return ListDatabases(context, show);
    case Kind::kCurrentDatabase: return ListOf("current database name", std::array{catalogs.current_database});
    case Kind::kTables:
    case Kind::kViews: return ListTables(context, show);
    case Kind::kColumns: return ListColumns(context, *show.subject);
    case Kind::kPartitions: return ListPartitions(context, show);
    case Kind::kCreateTable:
    case Kind::kCreateView: return ListCreation(context, show);
    case Kind::kFunctions: return ListOf("function name", FunctionNames());
    case Kind::kUserFunctions: return ListOf("function name", none);
    case Kind::kModules: return ListOf("module name", std::array{"core"});
    case Kind::kFullModules:
      return Listing{{TextColumn("module name"), Column{"used", {TypeKind::kBoolean}}},
                     {{Value{std::string("core")}, Value{int64_t{1}}}}};
    case Kind::kJars: return ListOf("jars", none);
    case Kind::kJobs: return ListJobs(context);
    case Kind::kSettings: break;
  }
  return ListSettings(context.environment.set_keys);
}

}  // namespace

std::vector<std::string_view> FunctionNames() {
  std::vector<std::string_view> names = sql::ScalarFunctionNames();
  std::ranges::copy(sql::AggregateFunctionNames(), std::back_inserter(names));
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

Status Run(const StatementContext& context, const ast::Show& show) {
  ARROW_ASSIGN_OR_RAISE(Listing listing, List(context, show));
  if (auto pattern = show.pattern) {
    pattern->ignores_case = pattern->ignores_case || show.kind == Kind::kFunctions;
    std::erase_if(listing.rows, [&](const auto& row) { return !Matches(row[0].bytes(), *pattern); });
  }
  const bool text = show.kind == Kind::kCreateTable || show.kind == Kind::kCreateView;
  return Give(context, listing, text ? ResultHeader::Layout::kText : ResultHeader::Layout::kListing);
}

Status ShowText(const StatementContext& context, std::string_view text) {
  return Give(context, ListOf("result", std::array{absl::StripTrailingAsciiWhitespace(text)}),
              ResultHeader::Layout::kText);
}

}  // namespace aglet
